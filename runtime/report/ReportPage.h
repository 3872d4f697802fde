// report.html: one page that needs no other file, and no network.
#pragma once

#include "runtime/report/History.h"
#include "runtime/report/RunFacts.h"
#include "runtime/run/Record.h"
#include "runtime/support/File.h"

namespace eve::runtime {

inline Path getReportPath(const Path &folder) { return folder / "report.html"; }

/// `state` is "running", "finished", "stopped", "interrupted" or "failed".
void writeReportPage(const Path &folder, const RunFacts &facts, const Progress &progress,
                     const History &history, std::string_view state);

} // namespace eve::runtime

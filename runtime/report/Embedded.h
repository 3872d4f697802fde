// Files of this folder, which the build puts into the executable as they are.
#pragma once

#include <string_view>

namespace eve::runtime {

/// report.html, report.js and follow.py.
extern const std::string_view kReportPage, kReportScript, kFollowerScript;

} // namespace eve::runtime

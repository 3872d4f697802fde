// `--report`: what each rank of a launch would hold and send.
#pragma once

#include "runtime/program/program.pb.h"

#include "llvm/Support/raw_ostream.h"

namespace eve {

/// `ranks` is a multiple of the program's mesh.
void printReport(const program::Program &program, int64_t ranks, llvm::raw_ostream &out);
void printJsonReport(const program::Program &program, int64_t ranks, llvm::raw_ostream &out);

} // namespace eve

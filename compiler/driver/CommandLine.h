// eve-compile's command line.
#pragma once

#include "compiler/driver/Pipeline.h"
#include "frontends/dsl/Frontend.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace eve {

/// What the user asked for. A string with no default is empty if its flag was not given.
struct CommandLine {
  std::string model;
  /// Set unless only a report is wanted. "-" is standard output.
  std::string output;
  std::vector<dsl::Define> defines;
  std::string config;
  TargetKind target = TargetKind::Cpu;
  std::string arch = "native";
  /// Unset if the target is left to choose.
  std::optional<Precision> precision;
  MeshOptions mesh;
  bool report = false;
  bool json = false;
  /// Of the launch that the report assumes.
  int64_t ranks = 0;
  std::string emitStage;
  std::string dumpFolder;
  bool omitSelfTest = false;
  bool help = false;
  bool version = false;
};

/// `words` does not include the program's name. An error says how to put the command right.
llvm::Expected<CommandLine> parseCommandLine(llvm::ArrayRef<const char *> words);

void printHelp(llvm::raw_ostream &out);

} // namespace eve

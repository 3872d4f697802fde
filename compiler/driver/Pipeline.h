// The stages that turn an imported model into a program and its machine code.
#pragma once

#include "compiler/analysis/Recomputation.h"
#include "compiler/cpu/ObjectFile.h"
#include "dialects/eve/EveDialect.h"
#include "runtime/program/program.pb.h"

#include "mlir/IR/BuiltinOps.h"

#include <functional>

namespace eve {

/// The dialects that the IR of any stage may hold.
void registerDialects(mlir::DialectRegistry &registry);

enum class TargetKind : uint8_t { Cpu, Cuda };

/// In the order in which they run. The first, "import", is the frontend's and changes nothing.
llvm::SmallVector<llvm::StringRef> getStageNames(TargetKind target);

/// How a program is spread over ranks. Those that a launch has beyond `ep` × `tp` make up `dp`.
struct MeshOptions {
  int64_t ep = 1;
  int64_t tp = 1;
  int zero = 0;
  bool offloadsOptimizer = false;
  bool offloadsParameters = false;
};

struct CompileOptions {
  TargetKind target = TargetKind::Cpu;
  std::string arch = "native";
  Precision precision = Precision::FP32;
  /// The size above which `-eve-chunk-loss` cuts a tensor up, or 0 for its default.
  int64_t chunkBytes = 0;
  std::function<void(llvm::StringRef stage, mlir::ModuleOp module)> afterStage;
  cpu::Exports exports;
  MeshOptions mesh;
  /// The most that a collective of several tensors sends, or 0 to suit the model.
  int64_t bucketBytes = 0;
  /// What the backward pass may spend on not saving values.
  Prices prices;
};

/// `chunkBytes`, or else the target's default.
int64_t getChunkBytes(const CompileOptions &options);

/// Runs the stages up to and including `lastStage`. Failures are reported as diagnostics.
mlir::LogicalResult runStages(mlir::ModuleOp module, const CompileOptions &options,
                              llvm::StringRef lastStage);

struct CompiledModel {
  program::Program program;
  /// Defines the symbols of `abi::symbol`.
  llvm::SmallVector<char, 0> object;
};

/// The program without its machine code, which is enough to tell its memory. As `compile` does, it
/// leaves the plan in `module`.
mlir::FailureOr<program::Program> planProgram(mlir::ModuleOp module, const CompileOptions &options);

/// Runs every stage on `module`.
mlir::FailureOr<CompiledModel> compile(mlir::ModuleOp module, const CompileOptions &options);

} // namespace eve

#pragma once

#include "compiler/codegen/TensorRef.h"
#include "compiler/cpu/Target.h"
#include "dialects/plan/PlanOps.h"

namespace eve::cpu {

using namespace codegen;

inline constexpr int64_t kWordBytes = 4;
inline constexpr int64_t kLineWords = 16;

/// The generated functions of a program.
class Library {
public:
  Library(mlir::ModuleOp module, const Target &target) : target(target), symbols(module) {}

  /// Calls a function that kernels share, and defines it first if it is new. Its parameters are
  /// pointers and i64s, as the arguments are.
  void call(Emitter &e, const llvm::Twine &name, llvm::ArrayRef<Expr> arguments,
            llvm::function_ref<void(Emitter &, Exprs)> body);
  mlir::LLVM::LLVMFuncOp define(llvm::StringRef name, mlir::Location loc,
                                llvm::ArrayRef<mlir::Type> parameters,
                                llvm::function_ref<void(Emitter &, Exprs)> body);
  /// The address of some cache lines of zeros.
  Expr getZeros(Emitter &e);

  const Target target;

private:
  mlir::SymbolTable symbols;
};

/// What the code of one task can see.
struct Task {
  Emitter &e;
  Expr index, count, workspace, scratch;
  /// The kernel's operands and results.
  llvm::DenseMap<mlir::Value, TensorRef> tensors = decltype(tensors)();

  TensorRef operator[](mlir::Value tensor) const { return tensors.at(tensor); }
  /// Visits this task's share of `items`, which lie together.
  void forShare(Expr items, llvm::function_ref<void(Expr)> body) const;
};

/// Gives a `plan.kernel` its phases and its memory.
class KernelBuilder {
public:
  KernelBuilder(plan::KernelOp kernel, Library &library)
      : library(library), target(library.target), kernel(kernel) {}

  /// Each returns the words that lie before the new ones.
  int64_t reserveScratch(int64_t words);
  int64_t reserveWorkspace(int64_t words);

  /// `countTasks` maps a number of threads to a number of tasks.
  void addPhase(llvm::function_ref<int64_t(int64_t)> countTasks,
                llvm::function_ref<void(Task &)> body);
  void addPhase(int64_t tasks, llvm::function_ref<void(Task &)> body) {
    addPhase([&](int64_t) { return tasks; }, body);
  }

  /// The numbers of threads that have a task count of their own.
  static constexpr std::array<int64_t, 8> kThreadCounts{1, 2, 4, 8, 16, 32, 64, 128};

  Library &library;
  const Target &target;

private:
  plan::KernelOp kernel;
};

/// How many tasks to make of `items` that together cost `work` additions: enough to even out the
/// threads, but none so small that handing it over costs more than it saves.
int64_t countTasks(int64_t items, int64_t work, int64_t threads);

} // namespace eve::cpu

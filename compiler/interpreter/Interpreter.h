// Runs the eve dialect slowly and plainly, in fp64. It defines what the passes must preserve.
#pragma once

#include "compiler/interpreter/Tensor.h"
#include "dialects/eve/EveOps.h"

namespace eve::interpreter {

enum class Rounding : uint8_t {
  None,
  /// Rounds each op's results to fp32. Set beside an exact run, this shows how much rounding
  /// matters to a program.
  AfterEachOp,
};

/// Holds the variables of a module, which start as zeros, and runs its entries.
class Interpreter {
public:
  explicit Interpreter(mlir::ModuleOp module, Rounding rounding = Rounding::None);

  /// The elements of a variable, in the order of its memory.
  Elements &operator[](llvm::StringRef variable);

  /// Fails with a diagnostic, and changes no variable, if there is no such entry or it still has an
  /// `eve.backward`.
  mlir::LogicalResult run(llvm::StringRef entry);

private:
  friend class MeshInterpreter;

  mlir::FailureOr<EntryOp> findEntry(llvm::StringRef name);
  mlir::LogicalResult step(mlir::Operation *op, Values &values) const;
  void store(EntryOp entry, const Values &values);
  mlir::LogicalResult runBlock(mlir::Block &block, Values &values) const;
  mlir::FailureOr<llvm::SmallVector<Tensor>> runOp(mlir::Operation *op, Values &values) const;

  mlir::ModuleOp module;
  Rounding rounding;
  llvm::StringMap<Tensor> variables;
};

} // namespace eve::interpreter

#pragma once

#include "compiler/interpreter/Interpreter.h"
#include "runtime/program/Mesh.h"

namespace eve::interpreter {

/// Runs a module on all the ranks of its mesh, one op at a time on each.
class MeshInterpreter {
public:
  /// `ep` and `tp` are the module's. Each rank is told where it stands.
  explicit MeshInterpreter(mlir::ModuleOp module, int64_t dp = 1);

  int64_t size() const { return std::ssize(ranks); }
  Interpreter &operator[](int64_t rank) { return ranks[rank]; }
  runtime::Place getPlace(int64_t rank) const { return {mesh.dp, mesh.ep, mesh.tp, rank}; }

  /// As `Interpreter::run`.
  mlir::LogicalResult run(llvm::StringRef entry);

private:
  runtime::Place mesh;
  std::vector<Interpreter> ranks;
};

} // namespace eve::interpreter

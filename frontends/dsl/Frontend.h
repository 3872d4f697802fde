// Reads a model in the language of docs/language.md into the eve dialect.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace eve::dsl {

/// `-D name=value`: sets a const, or an option's default.
struct Define {
  std::string name;
  std::string value;
  /// Whether it is what a const came to in an earlier run. It then gives way to any other define,
  /// and the model need not have the const.
  bool isSaved = false;
};

/// What a command line gives a model.
struct Settings {
  llvm::ArrayRef<Define> defines = {};
  /// A config.json or its folder, if not empty.
  llvm::StringRef config = {};
};

/// The module's serialized `program::Exchange`.
inline constexpr llvm::StringLiteral kExchangeAttribute = "eve.weights_exchange";

/// Gives null after writing the model's first mistake to `errors`. Warnings go there too.
mlir::OwningOpRef<mlir::ModuleOp> importModel(llvm::StringRef path, const Settings &settings,
                                              mlir::MLIRContext &context,
                                              llvm::raw_ostream &errors);

} // namespace eve::dsl

// The functions that the language cannot express in itself.
#pragma once

#include "frontends/dsl/evaluate/Emitter.h"

namespace eve::dsl {

/// One call of a built-in function.
struct Invocation {
  /// An input that the call left out is none.
  const Operand &operator[](size_t index) const { return arguments[index]; }

  /// The tensor of an argument, which must have `axes`.
  Tensor along(size_t index, AxesRef axes) const;
  Tensor floatsAlong(size_t index, AxesRef axes) const;

  StringRef name;
  Emitter &emitter;
  Trace &trace;
  std::vector<Operand> arguments;
};

struct Builtin {
  llvm::StringLiteral name;
  /// The names of its inputs. A `?` ends an optional one, and `...` takes any further arguments.
  llvm::StringLiteral inputs;
  Value (*run)(const Invocation &);
  /// Whether the dots that are computed within its arguments stay fp32.
  bool isPrecise = false;
};

/// On the op of an `overlay` that has an `along`, until `init` rules have been read: those axes.
inline constexpr llvm::StringLiteral kGrowthAttribute = "along";

/// Those that work element by element, or on values that are not tensors.
ArrayRef<Builtin> getElementBuiltins();
/// Those that work along axes.
ArrayRef<Builtin> getAxisBuiltins();

Value attention(const Invocation &call);

/// `base[axis = position]`.
Tensor pick(Emitter &emitter, const Operand &base, const Operand &axis, const Operand &position);

} // namespace eve::dsl

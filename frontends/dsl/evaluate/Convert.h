// Reads an operand as the kind of value that its place needs, or says why it is not one.
#pragma once

#include "frontends/dsl/evaluate/Trace.h"

namespace eve::dsl {

[[noreturn]] void failKind(const Trace &trace, const Operand &operand, const std::string &wanted);

/// Also takes a whole number, of which 0 is false.
bool toCondition(const Trace &trace, const Operand &operand);
/// Also takes a real with no fraction. `what` names the number in errors.
int64_t toInteger(const Trace &trace, const Operand &operand, const std::string &what);
double toReal(const Trace &trace, const Operand &operand);
/// An axis, or a group of distinct axes.
Axes toAxes(const Trace &trace, const Operand &operand);
/// Like `toAxes`, but not the empty group.
Axes toSomeAxes(const Trace &trace, const Operand &operand);
Arrow toArrow(const Trace &trace, const Operand &operand);
/// The dimensions of `[(a, b), 1, c]`.
std::vector<Axes> toShape(const Trace &trace, const Operand &operand);
Selector toSelector(const Trace &trace, const Operand &operand);
/// A string, or a list of them.
std::vector<std::string> toNames(const Trace &trace, const Operand &operand);

/// An axis of a size that an index can reach.
AxisAttr makeAxis(const Trace &trace, Span span, mlir::MLIRContext *context, StringRef name,
                  int64_t size);
/// Fails if no memory could hold so many elements.
void checkVolume(const Trace &trace, Span span, AxesRef axes);

/// `embd'` for `embd`.
AxisAttr prime(AxisAttr axis);
/// `embd` for `embd''`.
AxisAttr unprime(AxisAttr axis);

} // namespace eve::dsl

#include "frontends/dsl/evaluate/Emitter.h"

#include "dialects/eve/Scan.h"
#include "runtime/program/Abi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace eve::dsl {

Emitter::Emitter(mlir::MLIRContext *context, Trace &trace)
    : trace(trace), entry(), builder(context) {
  f32 = builder.getF32Type();
  i32 = builder.getI32Type();
  i64 = builder.getI64Type();
  i1 = builder.getI1Type();
  beginEntry(&declarations, Phase::Declaring);
}

void Emitter::beginEntry(mlir::Block *block, Phase phase) {
  entry = {block, phase};
  builder.setInsertionPointToEnd(block);
}

void Emitter::checkResults(mlir::Operation *op) {
  trace.spend(trace.here, 1 + op->getNumResults());
  if (op->getNumResults() > 0)
    checkVolume(trace, trace.here, axesOf(op->getResult(0)));
  if (step)
    followState(op);
}

void Emitter::followState(mlir::Operation *op) {
  if (llvm::none_of(op->getOperands(), [&](Tensor each) { return step->stateful.contains(each); }))
    return;
  if (!canRunInScan(op))
    trace.fail(trace.here,
               "a scan cannot apply " + quote(op->getName().stripDialect()) +
                   " to a value that depends on its state",
               {{"yield the value, and apply it after the scan"}});
  step->stateful.insert_range(op->getResults());
}

Tensor Emitter::constant(double value) {
  return create<ConstantOp>(builder.getFloatAttr(f32, value));
}

Tensor Emitter::integer(int64_t value) {
  if (!llvm::isInt<32>(value))
    return constant(static_cast<double>(value));
  return create<ConstantOp>(builder.getIntegerAttr(i32, value));
}

Tensor Emitter::load(StringRef variable, mlir::Type element, AxesRef axes) {
  Tensor &loaded = entry.loads[variable];
  if (!loaded)
    loaded = create<LoadOp>(TensorType::get(element, axes), variable);
  return loaded;
}

void Emitter::store(StringRef variable, Tensor value) { create<StoreOp>(value, variable); }

Tensor Emitter::map(Function function, ArrayRef<Tensor> inputs) {
  return create<MapOp>(function, mlir::ValueRange(inputs));
}

Tensor Emitter::sum(Tensor input, AxesRef axes) {
  return axes.empty() ? input : create<ReduceOp>(Reduction::Sum, input, axes);
}

Tensor Emitter::regroup(Tensor input, AxesRef from, AxesRef to) {
  return from == to ? input : create<RegroupOp>(input, from, to);
}

Tensor Emitter::gather(Tensor input, AxisAttr axis, Tensor indices) {
  return create<GatherOp>(input, indices, axis);
}

Tensor Emitter::broadcast(Tensor input, AxesRef axes) {
  Axes missing = subtract(axes, axesOf(input));
  return missing.empty() ? input : create<BroadcastOp>(input, missing);
}

Tensor Emitter::random(Distribution distribution, AxesRef axes) {
  if (entry.phase == Phase::Declaring)
    trace.fail(trace.here, "random numbers belong in a method or in a starting value",
               {{"a 'buffer' keeps numbers that are drawn once"}});
  std::string place = trace.getPath().str() + '#' + std::to_string(entry.draws[trace.getPath()]++);
  Tensor key = load(abi::variable::kKey, i64);
  Tensor stream = create<ConstantOp>(
      builder.getIntegerAttr(i64, static_cast<int64_t>(llvm::xxh3_64bits(place))));
  return create<RandomOp>(distribution, key, stream, unite(ambient, axes), mlir::ValueRange());
}

bool Emitter::meetsPadding(Tensor input, AxesRef axes) const {
  return entry.isReal && hasAny(axes, axesOf(entry.isReal)) &&
         hasAll(axesOf(input), axesOf(entry.isReal));
}

Tensor Emitter::hidePadding(Tensor input, AxesRef axes, double filler) {
  if (!meetsPadding(input, axes))
    return input;
  return map(Function::Select, {entry.isReal, input, constant(filler)});
}

AxisAttr Emitter::merge(AxesRef group) {
  if (group.size() == 1)
    return group.front();
  return makeAxis(trace, trace.here, getContext(), nameAxes(group), volume(group));
}

Tensor Emitter::copyIntoEntry(Tensor tensor) {
  auto isHere = [&](Tensor value) {
    return value.getParentBlock() == entry.block || entry.copies.contains(value);
  };
  for (SmallVector<Tensor> pending = {tensor}; !pending.empty();) {
    if (isHere(pending.back())) {
      pending.pop_back();
      continue;
    }
    mlir::Operation *op = pending.back().getDefiningOp();
    if (llvm::all_of(op->getOperands(), isHere))
      builder.clone(*op, entry.copies);
    else
      llvm::append_range(pending, op->getOperands());
  }
  return entry.copies.lookupOrDefault(tensor);
}

Tensor Emitter::read(const Parameter &parameter) {
  if (Tensor value = entry.assigned.lookup(&parameter))
    return value;
  return load(parameter.variable, f32, parameter.getOrder());
}

Tensor Emitter::readChosen(const Operand &operand) {
  const Parameter &parameter = *operand.value.as<Parameter *>();
  if (entry.phase == Phase::Declaring)
    trace.fail(operand.span, "a parameter has no value while modules are being made",
               {{"compute with it in a method, such as 'name() = ...'"}});
  if (parameter.variable.empty())
    trace.fail(operand.span, "this parameter belongs to no member of the model",
               {{"its module is made here; make it in a module's body, as 'name = ...'",
                 parameter.origin}});
  if (entry.phase == Phase::Starting && !entry.assigned.contains(&parameter))
    trace.fail(operand.span,
               "a starting value can use only parameters that are declared before it");

  Tensor value = read(parameter);
  for (const Stack *stack : parameter.stacks) {
    const Choice *found = nullptr;
    for (const Choice *chain :
         llvm::concat<const Choice *const>(choices, ArrayRef(operand.value.choice)))
      for (const Choice *choice = chain; choice; choice = choice->outer)
        if (choice->stack == stack)
          found = choice;
    if (found && found->index)
      value = gather(value, stack->axis, copyIntoEntry(found->index));
  }
  return value;
}

Tensor Emitter::toTensor(const Operand &operand) {
  const Value &value = operand.value;
  if (value.is<Tensor>())
    return copyIntoEntry(value.as<Tensor>());
  if (value.is<Parameter *>())
    return readChosen(operand);
  if (value.is<bool>())
    return create<ConstantOp>(builder.getBoolAttr(value.as<bool>()));
  if (value.is<int64_t>())
    return integer(value.as<int64_t>());
  if (value.is<Real>())
    return constant(value.toDouble());
  if (value.is<AxisAttr>() && operand.span.isUsers()) {
    std::string text = operand.span.text().str();
    trace.fail(operand.span, "expected a tensor or a number, but this is " + describe(value),
               {{"its length is " + quote("size(" + text + ")") + ", and its positions are " +
                 quote("iota(" + text + ")")}});
  }
  if (!value.is<Option *>())
    failKind(trace, operand, "a tensor or a number");
  const Option &option = *value.as<Option *>();
  Tensor held = load(option.getVariable(), f32);
  return option.initial.is<bool>() ? map(Function::Ne, {held, constant(0)}) : held;
}

Tensor Emitter::toFloats(const Operand &operand) {
  if (operand.value.is<bool, int64_t>())
    return constant(operand.value.toDouble());
  Tensor tensor = toTensor(operand);
  return elementOf(tensor) == f32 ? tensor : map(Function::ToFloat, tensor);
}

Tensor Emitter::toIndices(const Operand &operand) {
  Tensor tensor = toTensor(operand);
  if (elementOf(tensor) != i32)
    trace.fail(operand.span,
               std::string("an index must be an integer, but this holds ") +
                   (elementOf(tensor) == f32 ? "floats" : "booleans"),
               {{"'int(x)' converts"}});
  return tensor;
}

Tensor Emitter::toMask(const Operand &operand) {
  Tensor tensor = toTensor(operand);
  if (elementOf(tensor) != i1)
    trace.fail(operand.span, "expected true or false, but this holds numbers",
               {{"compare them, as in 'x != 0'"}});
  return tensor;
}

SmallVector<Tensor> Emitter::unify(ArrayRef<Operand> operands) {
  // Whole numbers wait for the type, so that `2 * x` gets a float constant and no conversion.
  SmallVector<Tensor> tensors;
  bool hasFloats = false, hasIntegers = false;
  for (const Operand &operand : operands) {
    bool waits = operand.value.is<int64_t>() && llvm::isInt<32>(operand.value.as<int64_t>());
    tensors.push_back(waits ? Tensor() : toTensor(operand));
    hasFloats |= !waits && elementOf(tensors.back()) == f32;
    hasIntegers |= waits || elementOf(tensors.back()) == i32;
  }
  for (auto [tensor, operand] : llvm::zip_equal(tensors, operands)) {
    if (hasFloats)
      tensor = toFloats(tensor ? Operand{{tensor}, operand.span} : operand);
    else if (!tensor)
      tensor = toTensor(operand);
    else if (hasIntegers && elementOf(tensor) == i1)
      tensor = map(Function::ToInt, tensor);
  }
  return tensors;
}

Tensor Emitter::fit(const Operand &operand, const Parameter &parameter) {
  Tensor value = toFloats(operand);
  Axes extra = subtract(axesOf(value), parameter.getOrder());
  if (!extra.empty())
    trace.fail(operand.span,
               "this value has " + citeAxes(extra) + ", which " + quote(parameter.path) + " lacks",
               {{quote(parameter.path) + " has " + describe(parameter.getOwnAxes())}});
  return broadcast(value, parameter.getOrder());
}

void Emitter::requireNested(ArrayRef<Tensor> tensors, ArrayRef<Operand> operands) {
  size_t widest = 0;
  for (auto [index, tensor] : llvm::enumerate(tensors))
    if (getVisibleAxes(tensor).size() > getVisibleAxes(tensors[widest]).size())
      widest = index;
  for (size_t other = 0; other < tensors.size(); ++other) {
    if (hasAll(axesOf(tensors[widest]), getVisibleAxes(tensors[other])))
      continue;
    auto [first, second] = std::minmax(widest, other);
    Axes left = getVisibleAxes(tensors[first]), right = getVisibleAxes(tensors[second]);
    Axes leftOnly = subtract(left, right), rightOnly = subtract(right, left);
    Notes notes = {{quote(operands[first].span.text()) + " has " + describe(left)},
                   {quote(operands[second].span.text()) + " has " + describe(right)},
                   {"to keep all of them, use 'outer(a, b)' or 'broadcast(x, axes)'"}};
    if (volume(leftOnly) == volume(rightOnly))
      notes.push_back({"if they mean the same, 'regroup(x, from -> to)' turns one into the other"});
    trace.fail(trace.here,
               "these axes do not match: one side has " + nameAxes(leftOnly) + ", and the other " +
                   nameAxes(rightOnly),
               notes);
  }
}

void Emitter::requireOwn(AxesRef axes) {
  if (step && hasAll(axes, step->axis))
    trace.fail(trace.here,
               "a scan's body sees one position, so it cannot work along " + citeAxes(step->axis),
               {{"do that before or after the scan"}});
  if (hasAny(axes, ambient))
    trace.fail(trace.here, "an expert must treat each token alone, so it cannot work along " +
                               citeAxes(intersect(axes, ambient)));
}

void Emitter::requireAxes(StringRef user, const Operand &operand, Tensor tensor, AxesRef axes) {
  requireOwn(axes);
  Axes missing = subtract(axes, axesOf(tensor));
  if (missing.empty())
    return;
  Span blamed = operand.span;
  if (const Trace::Frame *call = trace.findLibraryCall(blamed); call && call->callee.source) {
    for (const Operand &argument : call->arguments) {
      if (argument.value.is<Tensor>() && axesOf(argument.value.as<Tensor>()) == axesOf(tensor)) {
        user = call->callee.text();
        blamed = argument.span;
        break;
      }
    }
  }
  trace.fail(blamed,
             user.str() + " takes " + citeAxes(axes) + ", but its argument has no " +
                 citeAxes(missing),
             {{axesOf(tensor).empty() ? "the argument is a scalar"
                                      : "the argument has " + describe(axesOf(tensor))}});
}

void Emitter::requireNew(StringRef user, const Operand &operand, AxesRef kept, AxesRef added) {
  Axes clashing = intersect(added, unite(kept, ambient));
  if (!clashing.empty())
    trace.fail(operand.span,
               user.str() + " adds " + citeAxes(clashing) + ", which its argument already has",
               {{"a second axis like it is written " + prime(clashing.front()).getName().str()}});
}

} // namespace eve::dsl

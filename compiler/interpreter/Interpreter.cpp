#include "compiler/interpreter/Interpreter.h"

#include "compiler/interpreter/Collectives.h"
#include "compiler/interpreter/Evaluate.h"

using namespace mlir;

namespace eve::interpreter {

Interpreter::Interpreter(ModuleOp module, Rounding rounding) : module(module), rounding(rounding) {
  for (VariableOp variable : module.getOps<VariableOp>())
    variables[variable.getSymName()] = {variable.getOrder(), Elements(volume(variable.getOrder()))};
}

Elements &Interpreter::operator[](StringRef variable) {
  assert(variables.contains(variable) && "the module has no such variable");
  return variables[variable].getElements();
}

LogicalResult Interpreter::run(StringRef name) {
  FailureOr<EntryOp> entry = findEntry(name);
  Values values;
  if (failed(entry) || failed(runBlock(*entry->getBody(), values)))
    return failure();
  store(*entry, values);
  return success();
}

FailureOr<EntryOp> Interpreter::findEntry(StringRef name) {
  if (auto entry = module.lookupSymbol<EntryOp>(name))
    return entry;
  return emitError(module.getLoc()) << "there is no entry '" << name << "'";
}

void Interpreter::store(EntryOp entry, const Values &values) {
  for (StoreOp store : entry.getOps<StoreOp>()) {
    Tensor &variable = variables[store.getVariable()];
    variable.getElements() = values.at(store.getValue()).read(variable.getAxes());
  }
}

LogicalResult Interpreter::runBlock(Block &block, Values &values) const {
  return success(llvm::all_of(block, [&](Operation &op) { return succeeded(step(&op, values)); }));
}

LogicalResult Interpreter::step(Operation *op, Values &values) const {
  FailureOr<SmallVector<Tensor>> results = runOp(op, values);
  if (failed(results))
    return failure();
  for (auto [result, tensor] : llvm::zip_equal(op->getResults(), *results)) {
    if (rounding == Rounding::AfterEachOp && elementOf(result).isF32())
      for (double &element : tensor.getElements())
        element = static_cast<float>(element);
    values[result] = std::move(tensor);
  }
  return success();
}

FailureOr<SmallVector<Tensor>> Interpreter::runOp(Operation *op, Values &values) const {
  if (findGroup(op) != Group::None)
    return op->emitOpError("needs the other ranks of its group");
  if (isa<AxisOpInterface>(op))
    return evaluate(op, values);
  if (auto load = dyn_cast<LoadOp>(op))
    return SmallVector<Tensor>{variables.at(load.getVariable())};
  if (isa<StoreOp, YieldOp>(op))
    return SmallVector<Tensor>();

  auto fusion = dyn_cast<FusionOp>(op);
  if (!fusion)
    return op->emitOpError("cannot be interpreted")
           << (isa<BackwardOp>(op) ? "; run -eve-autodiff first" : "");
  Values inner;
  for (auto [argument, input] :
       llvm::zip_equal(fusion.getBody()->getArguments(), fusion.getInputs()))
    inner[argument] = values.at(input);
  if (Value extent = fusion.getExtent())
    for (auto &[argument, tensor] : inner)
      tensor.bound({fusion.getRows().front(), values.at(extent).getElements()[0]},
                   getPoison(argument));
  if (failed(runBlock(*fusion.getBody(), inner)))
    return failure();
  return SmallVector<Tensor>(
      llvm::map_range(fusion.getYielded(), [&](Value value) { return inner.at(value); }));
}

} // namespace eve::interpreter

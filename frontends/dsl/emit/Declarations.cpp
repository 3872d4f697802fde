// The variables that a model's text declares, and the module's attributes.
#include "frontends/dsl/emit/Program.h"
#include "runtime/program/Abi.h"

namespace eve::dsl {

static void declareParameter(Program &program, const Parameter &parameter) {
  mlir::Builder builder(program.module);
  auto declare = [&](StringRef name, Role role) {
    VariableOp variable =
        program.declare(name, role, builder.getF32Type(), parameter.getOrder(), parameter.origin);
    if (!parameter.getStackAxes().empty())
      variable.setStackAttr(builder.getAttr<AxesAttr>(parameter.getStackAxes()));
    return variable;
  };
  VariableOp variable =
      declare(parameter.variable, parameter.isTrained ? Role::Parameter : Role::State);
  if (parameter.learns())
    variable.setGradient(declare(getGradientName(parameter), Role::Gradient).getSymName());
  if (parameter.names.empty())
    return;
  SmallVector<mlir::Attribute> tensors;
  for (const std::vector<std::string> &aliases : parameter.names)
    tensors.push_back(
        builder.getStrArrayAttr(SmallVector<StringRef>(aliases.begin(), aliases.end())));
  variable.setTensorsAttr(builder.getArrayAttr(tensors));
  variable.setShapeAttr(builder.getDenseI64ArrayAttr(parameter.getShape()));
}

static void declareOption(Program &program, const Option &option) {
  mlir::Builder builder(program.module);
  VariableOp variable =
      program.declare(option.getVariable(), Role::Option, builder.getF32Type(), {}, option.origin);
  if (option.initial.is<bool>())
    variable.setInitialAttr(builder.getBoolAttr(option.initial.as<bool>()));
  else if (option.initial.is<int64_t>())
    variable.setInitialAttr(builder.getI64IntegerAttr(option.initial.as<int64_t>()));
  else
    variable.setInitialAttr(builder.getF64FloatAttr(option.initial.toDouble()));
  if (!option.help.empty())
    variable.setHelp(option.help);
}

/// The axis of `rows`, or the shortest that tokens or targets index, or else that of the logits, or
/// `vocab`.
static int64_t findVocabSize(Program &program) {
  if (program.rows)
    return program.rows->symbol.getSize();
  std::optional<int64_t> shortest;
  program.module.walk([&](GatherOp gather) {
    auto load = gather.getIndices().getDefiningOp<LoadOp>();
    if (load && llvm::is_contained<StringRef>({abi::variable::kTokens, abi::variable::kTargets},
                                              load.getVariable()))
      shortest = std::min(shortest.value_or(INT64_MAX), gather.getAxis().getSize());
  });
  if (shortest)
    return *shortest;
  if (auto logits = program.module.lookupSymbol<VariableOp>(StringRef(abi::variable::kLogits)))
    return volume(logits.getOrder());
  Evaluator &evaluator = program.evaluator;
  Value vocab = evaluator.find("vocab", *evaluator.declarations.trainScope).value_or(Value());
  if (!vocab.is<AxisAttr>())
    fail(program.model.definition->name,
         "cannot tell how many token ids this model takes; declare 'axis vocab = ...'");
  return vocab.as<AxisAttr>().getSize();
}

static void describeModel(Program &program) {
  const Declarations &declarations = program.evaluator.declarations;
  mlir::ModuleOp module = program.module;
  mlir::Builder builder(module);
  SmallVector<mlir::Attribute> consts;
  for (const auto &[name, value] : declarations.consts)
    consts.push_back(builder.getStrArrayAttr({name, toText(value)}));
  module->setAttr(module_attr::kName, builder.getStringAttr(program.model.definition->name.text()));
  module->setAttr(module_attr::kDescription, builder.getStringAttr(declarations.description));
  module->setAttr(module_attr::kConsts, builder.getArrayAttr(consts));
  module->setAttr(module_attr::kVocabSize, builder.getI64IntegerAttr(findVocabSize(program)));
}

static void declareShards(Program &program) {
  auto builder = mlir::OpBuilder::atBlockBegin(program.module.getBody());
  for (const ShardRule &rule : program.evaluator.declarations.shardRules) {
    program.trace.here = rule.span;
    ShardOp::create(builder, program.trace.getLocation(builder.getContext()), rule.factors,
                    rule.group);
  }
}

void emitDeclarations(Program &program) {
  for (const Option *option : program.evaluator.declarations.options.values())
    declareOption(program, *option);
  for (const Parameter *parameter :
       llvm::concat<Parameter *>(program.parameters, program.optimizerState))
    declareParameter(program, *parameter);
  describeModel(program);
  declareShards(program);
}

} // namespace eve::dsl

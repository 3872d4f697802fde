// Tells the runtime how records become rows, once the entries show how their ids are used.
#include "frontends/dsl/emit/Program.h"
#include "runtime/program/Abi.h"

#include <cmath>

namespace eve::dsl {

/// An index that is too large would count as the axis's end, in silence.
static void checkIndexedAxes(Program &program, StringRef variable, AxisAttr ids) {
  program.module.walk([&](GatherOp gather) {
    auto load = gather.getIndices().getDefiningOp<LoadOp>();
    if (load && load.getVariable() == variable && gather.getAxis().getSize() < ids.getSize())
      fail(program.evaluator.declarations.rows->axis->span,
           "the " + variable.rsplit('.').second.str() + " of these rows count along " +
               describe(ids) + ", but the model uses them to index " + describe(gather.getAxis()));
  });
}

void emitRows(Program &program, const Training &training) {
  if (!program.rows)
    return;
  checkIndexedAxes(program, abi::variable::kTokens, program.rows->symbol);
  checkIndexedAxes(program, abi::variable::kTargets, program.rows->classes);
  double epochs = 0;
  if (auto setting = training.settings.find("epochs"); setting != training.settings.end()) {
    epochs = toReal(program.trace, setting->second);
    if (!(epochs >= 0) || std::isinf(epochs))
      fail(setting->second.span, "a number of epochs is finite and not negative");
  }
  program.module->setAttr(module_attr::kRows, program.rows->describe(epochs));
}

} // namespace eve::dsl

// The entry that folds wrappers into their bases.
#include "frontends/dsl/emit/Program.h"
#include "runtime/program/Abi.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace eve::dsl {

/// Gives false, and changes nothing, if the wrapper cannot be folded away.
static bool tryMerge(Program &program, const Wrapping &wrapping) {
  Value merge = wrapping.wrapper->members.lookup("merge").value;
  if (!merge.is<Closure>() || !merge.as<Closure>().definition->inputs.empty())
    return false;
  auto &assigned = program.emitter.entry.assigned;
  auto before = assigned;
  llvm::SaveAndRestore ambient(program.emitter.ambient, wrapping.stackAxes);
  Span span = wrapping.wrapper->origin;
  program.evaluator.call({merge, span}, {}, span);

  // The other users of a tied weight would change with it.
  bool changesTied = llvm::any_of(assigned.keys(), [](const Parameter *parameter) {
    return parameter->names.front().size() > 1;
  });
  if (changesTied)
    assigned = before;
  return !changesTied;
}

void emitMerge(Program &program) {
  std::vector<Wrapping> &wrappings = program.evaluator.declarations.wrappings;
  if (wrappings.empty())
    return;
  EntryOp entry = program.beginEntry(abi::entry::kMerge, Phase::Merging);
  llvm::DenseSet<const Instance *> folded;
  for (Wrapping &wrapping : wrappings) {
    wrapping.merges =
        (!wrapping.inner || folded.contains(wrapping.inner)) && tryMerge(program, wrapping);
    if (wrapping.merges)
      folded.insert(wrapping.wrapper);
  }
  for (auto [parameter, value] : program.emitter.entry.assigned)
    program.emitter.store(parameter->variable, value);
  if (program.emitter.entry.assigned.empty())
    entry.erase();
}

} // namespace eve::dsl

#include "runtime/program/Queries.h"

#include "runtime/program/Abi.h"
#include "runtime/program/Commands.h"
#include "runtime/program/Rounded.h"
#include "runtime/program/Shares.h"
#include "runtime/program/program.pb.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace eve::runtime {
namespace {

using program::Variable;

int64_t getElementBytes(const Variable &variable) {
  return variable.element() == Variable::I64 ? 8 : 4;
}

const program::Entry *findEntry(const program::Program &program, std::string_view name) {
  for (const program::Entry &entry : program.entries())
    if (entry.name() == name)
      return &entry;
  return nullptr;
}

/// Those that `entries` read or write.
std::set<const Variable *> getUsedVariables(const program::Program &program,
                                            std::span<const std::string_view> entries) {
  std::set<const Variable *> used;
  for (const program::Entry &entry : program.entries())
    if (std::ranges::count(entries, entry.name()) > 0)
      std::ranges::copy(getVariables(program, entry), std::inserter(used, used.end()));
  return used;
}

bool isUnsavedState(const Variable &variable) {
  return variable.role() == Variable::STATE && variable.tensors().empty();
}

std::optional<Part> findPart(const Variable &variable, const Place &place) {
  Sharding sharding = getSharding(variable);
  if (place.getSize(sharding.getSplits() | sharding.sharedOutOver) == 1)
    return std::nullopt;
  return Part(sharding, place);
}

} // namespace

std::string getTitle(const program::Program &program) {
  return program.name() + (program.description().empty() ? "" : ": " + program.description());
}

std::string getDtype(const Variable &variable) {
  return Variable::Element_Name(variable.element());
}

int64_t getDtypeBytes(std::string_view dtype) {
  if (dtype == "F16" || dtype == "BF16")
    return 2;
  if (dtype == "F32" || dtype == "I32")
    return 4;
  return dtype == "F64" || dtype == "I64" ? 8 : 0;
}

Sharding getSharding(const Variable &variable) {
  Sharding sharding{.sharedOutOver = variable.shared_out_over()};
  for (const program::Dimension &dimension : variable.dimensions())
    sharding.dimensions.push_back({dimension.size(), dimension.split_over()});
  if (sharding.dimensions.empty())
    sharding.dimensions.push_back({variable.bytes() / getElementBytes(variable)});
  return sharding;
}

std::vector<TensorSlot> getTensorSlots(const Variable &variable, const Place &place) {
  std::vector<TensorSlot> slots;
  for (const program::Tensor &tensor : variable.tensors())
    slots.push_back({{tensor.names().begin(), tensor.names().end()},
                     getDtype(variable),
                     {tensor.shape().begin(), tensor.shape().end()},
                     variable.name(),
                     tensor.offset(),
                     std::accumulate(tensor.shape().begin(), tensor.shape().end(),
                                     getElementBytes(variable), std::multiplies<>()),
                     findPart(variable, place)});
  return slots;
}

std::vector<TensorSlot> getWeightSlots(const program::Program &program, const Place &place) {
  std::vector<TensorSlot> slots;
  for (const Variable &variable : program.variables())
    std::ranges::move(getTensorSlots(variable, place), std::back_inserter(slots));
  return slots;
}

std::vector<TensorSlot> getStateSlots(const program::Program &program, const Place &place) {
  std::vector<TensorSlot> slots;
  for (const Variable &variable : program.variables()) {
    if (!isUnsavedState(variable))
      continue;
    int64_t elements = getSharding(variable).countElements();
    slots.push_back({{variable.name()},
                     getDtype(variable),
                     {elements},
                     variable.name(),
                     0,
                     elements * getElementBytes(variable),
                     findPart(variable, place)});
  }
  return slots;
}

bool holdsAllWeights(const program::Program &program, const Place &place) {
  return std::ranges::none_of(program.variables(), [&](const Variable &variable) {
    return !variable.tensors().empty() && findPart(variable, place);
  });
}

int64_t getTotalBytes(std::span<const TensorSlot> slots) {
  int64_t bytes = 0;
  for (const TensorSlot &slot : slots)
    bytes += slot.bytes;
  return bytes;
}

ParameterCount countParameters(const program::Program &program) {
  ParameterCount count;
  for (const Variable &variable : program.variables()) {
    if (variable.role() != Variable::PARAMETER)
      continue;
    int64_t elements = getSharding(variable).countElements();
    count.all += elements;
    count.trained += variable.trained() ? elements : 0;
  }
  return count;
}

std::vector<std::string> getMetricNames(const program::Program &program) {
  std::vector<std::string> names;
  for (const Variable &variable : program.variables())
    if (variable.name().starts_with(abi::variable::kMetricPrefix))
      names.push_back(variable.name().substr(abi::variable::kMetricPrefix.size()));
  return names;
}

bool isForCuda(const program::Program &program) { return program.target().kind() == "cuda"; }

bool hasEntry(const program::Program &program, std::string_view entry) {
  return findEntry(program, entry) != nullptr;
}

std::vector<std::string_view> addCopies(const program::Program &program,
                                        std::span<const std::string_view> entries) {
  std::vector<std::string_view> all;
  for (const program::Entry &entry : program.entries())
    if (std::ranges::count(entries, abi::entry::getOriginal(entry.name())) > 0)
      all.emplace_back(entry.name());
  return all;
}

bool hasLossScale(const program::Program &program) {
  return std::ranges::any_of(program.variables(), [](const Variable &variable) {
    return variable.name() == abi::variable::kScale;
  });
}

bool usesVariable(const program::Program &program, std::span<const std::string_view> entries,
                  std::string_view variable) {
  return std::ranges::any_of(getUsedVariables(program, entries),
                             [&](const Variable *used) { return used->name() == variable; });
}

bool usesState(const program::Program &program, std::string_view entry) {
  return std::ranges::any_of(getUsedVariables(program, {&entry, 1}), [](const Variable *variable) {
    return variable->role() == Variable::STATE && variable->name() != abi::variable::kScale;
  });
}

bool usesUnsavedState(const program::Program &program, std::string_view entry) {
  return std::ranges::any_of(getUsedVariables(program, {&entry, 1}),
                             [](const Variable *variable) { return isUnsavedState(*variable); });
}

double getFlops(const program::Program &program, std::string_view entry) {
  const program::Entry *found = findEntry(program, entry);
  return found ? found->flops() : 0;
}

MemoryUse getMemoryUse(const program::Program &program, std::span<const std::string_view> entries,
                       int threads, const Place &place) {
  int64_t arena = 0;
  int64_t workspace = 0;
  int64_t scratch = 0;
  for (std::string_view name : addCopies(program, entries)) {
    const program::Entry *entry = findEntry(program, name);
    arena = std::max(arena, entry->arena_bytes());
    for (const program::Command &command : entry->commands()) {
      if (!command.has_launch())
        continue;
      const program::Kernel &kernel = program.kernels(static_cast<int>(command.launch().kernel()));
      int64_t instances = std::max<int64_t>(command.launch().instances(), 1);
      workspace = std::max(workspace, instances * kernel.workspace_bytes());
      scratch = std::max(scratch, kernel.scratch_bytes());
    }
  }

  MemoryUse use{.working = arena + workspace + threads * scratch};
  RoundedWeights rounded(program);
  bool rounds = rounded.areUsedBy(entries);
  // All are loaded, and rounded, used or not.
  for (const Variable &variable : program.variables())
    if (variable.role() == Variable::PARAMETER || (rounds && isRoundedWeight(variable)))
      (rounded.liesOnHost(variable, entries) ? use.onHost : use.parameters) +=
          getHeldBytes(variable, place);
  for (const Variable *variable : getUsedVariables(program, entries)) {
    if (variable->role() == Variable::GRADIENT)
      use.gradients += getHeldBytes(*variable, place);
    else if (variable->role() == Variable::STATE)
      (variable->on_host() ? use.onHost : use.state) += getHeldBytes(*variable, place);
    else if (variable->role() != Variable::PARAMETER && !isRoundedWeight(*variable))
      use.working += getHeldBytes(*variable, place);
  }
  return use;
}

MemoryUse getTrainingMemory(const program::Program &program, const Place &place) {
  using namespace abi::entry;
  return getMemoryUse(program, std::array{kInit, kInitState, kMicroStep, kUpdate, kEval}, 1, place);
}

} // namespace eve::runtime

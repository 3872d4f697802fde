#include "runtime/cli/FrozenWeights.h"

#include "runtime/cli/Weights.h"
#include "runtime/hub/Hub.h"
#include "runtime/program/program.pb.h"
#include "runtime/run/CheckpointFolder.h"
#include "runtime/run/RunFolder.h"
#include "runtime/support/Checksum.h"
#include "runtime/support/Text.h"

#include <cstring>
#include <sstream>

namespace eve::runtime {
namespace {

using Checksums = std::map<std::string, std::string>;

std::vector<TensorSlot> getSlots(const program::Program &program, const TensorNames &names) {
  std::vector<TensorSlot> slots = getWeightSlots(program);
  std::erase_if(slots, [&](const TensorSlot &slot) { return !names.contains(slot.names.front()); });
  return slots;
}

/// Fails unless `start` has all of `slots`. What else it has does not matter.
void checkHolds(const TensorReader &start, std::span<const TensorSlot> slots) {
  std::vector<std::string_view> all;
  for (const auto &[name, tensor] : start.getTensors())
    all.push_back(name);
  checkMatch(start, slots, all);
}

std::string checksumSlot(const TensorReader &start, const TensorSlot &slot) {
  Checksum checksum;
  std::vector<uint32_t> chunk;
  for (int64_t offset = 0; offset < slot.bytes; offset += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, slot.bytes - offset) / sizeof(uint32_t));
    readSlot(start, slot, offset, chunk);
    checksum.add(std::as_bytes(std::span(chunk)));
  }
  return checksum.finish();
}

/// Each rank reads its share of the tensors.
Checksums checksumTensors(Invocation &call, const Path &weights, const TensorNames &names) {
  std::vector<TensorSlot> slots = getSlots(call.program, names);
  auto ranks = static_cast<size_t>(call.team.getSize());
  std::vector<std::string> shares = call.team.gather([&] {
    Import start = openImport(call, weights, /*appliesInitRules=*/false);
    checkHolds(start, slots);
    std::string share;
    for (size_t index = call.team.getPlace().rank; index < slots.size(); index += ranks)
      share += checksumSlot(start, slots[index]) + ' ';
    return share;
  });
  Checksums checksums;
  for (size_t rank = 0; rank < ranks; ++rank) {
    std::istringstream words(shares[rank]);
    for (size_t index = rank; index < slots.size(); index += ranks)
      words >> checksums[slots[index].names.front()];
  }
  return checksums;
}

/// The frozen variables that hold what `start` has, and nothing else.
TensorNames listUnchanged(const program::Program &program, const Import &start,
                          bool appliesInitRules) {
  std::set<std::string> changed;
  program::Exchange exchange = getExchange(program);
  for (const program::Start &rule : exchange.starts())
    if (appliesInitRules && !rule.keeps_values())
      changed.insert(rule.variable());
  TensorNames lacking(start.absent.begin(), start.absent.end());
  lacking.insert(start.grown.begin(), start.grown.end());
  for (const TensorSlot &slot : start.getSlots())
    if (std::ranges::any_of(slot.names, [&](const auto &name) { return lacking.contains(name); }))
      changed.insert(slot.variable);

  TensorNames names;
  for (const program::Variable &variable : program.variables())
    if (variable.role() == program::Variable::PARAMETER && !variable.trained() &&
        !changed.contains(variable.name()))
      for (const program::Tensor &tensor : variable.tensors())
        names.insert(tensor.names(0));
  return names;
}

/// The starting weights, which the hub may have to send again.
Path locateStart(const Invocation &call, const Path &weights, const Frozen &frozen) {
  Path start = frozen.weights;
  if (!exists(start) && (isHubId(frozen.source) || exists(Path(frozen.source)))) {
    Team alone;
    Path source = fetchModel(frozen.source, ModelPart::Weights, call.console);
    start = findWeights(source, call.console, alone).file;
  }
  if (!exists(start) || isSamePlace(start, weights))
    fail("{} holds only the trained tensors, and the frozen ones were in {}, which is gone. Put "
         "it back, or a link to it. A resume also takes its new place from --init-from",
         weights.string(), frozen.weights.string());
  return start;
}

class WholeWeights final : public TensorReader {
public:
  WholeWeights(std::unique_ptr<TensorReader> trained, Import starting,
               std::vector<TensorSlot> frozenSlots)
      : saved(std::move(trained)), start(std::move(starting)), tensors(saved->getTensors()) {
    checkHolds(start, frozenSlots);
    for (TensorSlot &slot : frozenSlots)
      if (tensors.emplace(slot.names.front(), StoredTensor{slot.dtype, slot.shape}).second)
        frozen[slot.names.front()] = slot;
  }

  std::string getName() const override { return saved->getName(); }
  const std::map<std::string, StoredTensor> &getTensors() const override { return tensors; }
  void read(const std::string &tensor, int64_t offset, std::span<std::byte> data) const override {
    if (!frozen.contains(tensor))
      return saved->read(tensor, offset, data);
    std::vector<uint32_t> values(data.size() / sizeof(uint32_t));
    readSlot(start, frozen.at(tensor), offset, values);
    std::memcpy(data.data(), values.data(), data.size());
  }

private:
  std::unique_ptr<TensorReader> saved;
  Import start;
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, TensorSlot> frozen;
};

} // namespace

Frozen chooseFrozen(Invocation &call, const Path &weights, bool appliesInitRules) {
  TensorNames names;
  call.team.together([&] {
    names =
        listUnchanged(call.program, openImport(call, weights, appliesInitRules), appliesInitRules);
  });
  Frozen frozen{absolute(weights)};
  if (appliesInitRules)
    frozen.source = call.arguments.getRemembered().at("init-from").front();
  frozen.checksums = checksumTensors(call, weights, names);
  return frozen;
}

std::optional<Frozen> findFrozen(Invocation &call, const Path &weights,
                                 const std::function<Path()> &findMoved) {
  std::optional<Frozen> frozen;
  call.team.together([&] { frozen = readFrozen(weights); });
  if (!frozen)
    return frozen;
  if (findMoved && call.team.decide([&] { return !exists(frozen->weights); }))
    frozen->weights = absolute(findMoved());
  call.team.together([&] { frozen->weights = absolute(locateStart(call, weights, *frozen)); });

  std::vector<std::string> changed;
  for (const auto &[name, checksum] : checksumTensors(call, frozen->weights, frozen->getNames()))
    if (checksum != frozen->checksums.at(name))
      changed.push_back(name);
  if (!changed.empty())
    call.team.lead([&] {
      fail("{} holds only the trained tensors, and the frozen ones in {} are not those that it "
           "was trained with ({}). Put the run's starting weights back",
           weights.string(), frozen->weights.string(), formatList(changed, 3));
    });
  return frozen;
}

std::unique_ptr<TensorReader> openWholeWeights(const Invocation &call, const Path &weights,
                                               std::optional<Frozen> frozen) {
  if (!frozen)
    frozen = readFrozen(weights);
  if (!frozen)
    return openWeights(weights);
  return std::make_unique<WholeWeights>(
      openWeights(weights),
      openImport(call, locateStart(call, weights, *frozen), /*appliesInitRules=*/false),
      getSlots(call.program, frozen->getNames()));
}

} // namespace eve::runtime

#include "runtime/exchange/Sources.h"

#include "runtime/program/Selector.h"

#include <algorithm>

namespace eve::runtime {
namespace {

using Sources = std::map<std::string, std::vector<Source>>;

/// A tensor of the model that a rule has given a new name.
struct Renamed {
  /// Its place among those that get the same name.
  std::vector<std::pair<size_t, std::string>> order;
  const TensorSlot *slot;
  const std::string *modelName;
  Source source;
};

std::optional<Renamed> rename(const program::LoadRule &rule, const Source &known) {
  size_t used = program::countWildcards(rule.source());
  for (int index = 0; index < rule.patterns_size(); ++index) {
    std::optional<program::Captures> captures = program::capture(rule.patterns(index), known.name);
    if (!captures)
      continue;
    Renamed renamed{.source = known};
    renamed.source.name = program::substitute(rule.source(), *captures);
    for (const std::string &text : std::span(captures->texts).subspan(used))
      renamed.order.emplace_back(text.size(), text); // So that 9 comes before 10.
    renamed.order.emplace_back(index, "");
    return renamed;
  }
  return std::nullopt;
}

/// Gives each of the tensors that share a name its part of the file's.
void layOut(std::vector<Renamed> &group) {
  std::ranges::sort(group, {}, &Renamed::order);
  if (group.front().order == group.back().order)
    return;
  int64_t total = 0;
  for (size_t index = 0; index < group.size(); ++index) {
    const TensorSlot &slot = *group[index].slot;
    bool isRepeat = index > 0 && group[index].order == group[index - 1].order;
    group[index].source.first = isRepeat ? group[index - 1].source.first : total;
    total += isRepeat ? 0 : slot.bytes / getDtypeBytes(slot.dtype);
  }
  for (Renamed &renamed : group)
    renamed.source.elements = total;
}

/// A rule also applies to the names that earlier ones made.
void apply(const program::LoadRule &rule, std::span<const TensorSlot> slots, Sources &sources) {
  std::map<std::string, std::vector<Renamed>> groups;
  for (const TensorSlot &slot : slots) {
    for (const std::string &name : slot.names) {
      for (const Source &known : sources[name]) {
        if (std::optional<Renamed> renamed = rename(rule, known)) {
          renamed->slot = &slot;
          renamed->modelName = &name;
          groups[renamed->source.name].push_back(*renamed);
        }
      }
    }
  }
  for (auto &[fileName, group] : groups) {
    layOut(group);
    for (const Renamed &renamed : group)
      if (std::vector<Source> &known = sources[*renamed.modelName];
          std::ranges::count(known, fileName, &Source::name) == 0)
        known.insert(known.begin() + 1, renamed.source);
  }
}

} // namespace

Sources listSources(const program::Exchange &exchange, std::span<const TensorSlot> slots) {
  Sources sources;
  for (const TensorSlot &slot : slots)
    for (const std::string &name : slot.names)
      sources[name].push_back({name});
  for (const program::LoadRule &rule : exchange.load_rules())
    apply(rule, slots, sources);
  return sources;
}

std::string unwrapName(std::string name) {
  constexpr std::string_view kDataParallel = "module.";
  name.insert(0, ".");
  for (std::string_view inner :
       {"._orig_mod.", "._checkpoint_wrapped_module.", "._fsdp_wrapped_module."})
    for (size_t place = name.find(inner); place != std::string::npos; place = name.find(inner))
      name.replace(place, inner.size(), ".");
  name.erase(0, 1);
  while (name.starts_with(kDataParallel))
    name.erase(0, kDataParallel.size());
  return name;
}

} // namespace eve::runtime

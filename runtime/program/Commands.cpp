#include "runtime/program/Commands.h"

#include <array>

namespace eve::runtime {

std::vector<const program::Address *> getAddresses(const program::Command &command) {
  std::vector<const program::Address *> addresses;
  for (const program::Address &argument : command.launch().arguments())
    addresses.push_back(&argument);
  for (const program::Transfer &transfer : command.collective().transfers())
    addresses.insert(addresses.end(), {&transfer.input(), &transfer.output()});
  if (command.collective().has_ends())
    addresses.push_back(&command.collective().ends());
  if (command.has_copy())
    addresses.insert(addresses.end(), {&command.copy().from(), &command.copy().to()});
  return addresses;
}

std::vector<const program::Variable *> getVariables(const program::Program &program,
                                                    const program::Entry &entry) {
  std::vector<const program::Variable *> variables;
  for (const program::Command &command : entry.commands())
    for (const program::Address *address : getAddresses(command))
      if (address->has_variable())
        variables.push_back(&program.variables(static_cast<int>(address->variable())));
  return variables;
}

/// In a group of one, where a share starts with the whole.
static bool isInPlace(const program::Transfer &transfer) {
  const program::Address &a = transfer.input(), &b = transfer.output();
  return a.base_case() == b.base_case() && a.variable() == b.variable() &&
         a.buffer() == b.buffer() && a.offset() == b.offset();
}

bool isIdle(const program::Entry &entry, const program::Command &command, const Place &place) {
  if (command.has_wait())
    return isIdle(entry, entry.commands(static_cast<int>(command.wait())), place);
  return command.has_collective() && place.getSize(command.collective().group()) == 1 &&
         std::ranges::all_of(command.collective().transfers(), isInPlace);
}

std::string describeCollective(const program::Collective &collective) {
  constexpr std::array kNames{"all_reduce", "all_gather", "reduce_scatter", "all_to_all"};
  return kNames.at(collective.kind()) + (" over " + describeGroup(collective.group()));
}

} // namespace eve::runtime

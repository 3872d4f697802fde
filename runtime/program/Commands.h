// What any device asks of a command.
#pragma once

#include "runtime/program/Mesh.h"
#include "runtime/program/program.pb.h"

namespace eve::runtime {

/// All that it reads or writes.
std::vector<const program::Address *> getAddresses(const program::Command &command);

/// All that its commands read or write, with repeats.
std::vector<const program::Variable *> getVariables(const program::Program &program,
                                                    const program::Entry &entry);

/// Whether it would change nothing: a collective that works in place in a group of one, or the wait
/// for that. So one rank pays nothing for data parallelism.
bool isIdle(const program::Entry &entry, const program::Command &command, const Place &place);

/// Such as "all_reduce over dp".
std::string describeCollective(const program::Collective &collective);

} // namespace eve::runtime

#include "tools/sim/driver/nccl/Group.h"

#include "tools/sim/driver/core/Violation.h"

#include <algorithm>
#include <sstream>

namespace eve::sim::nccl {

using enum Call::Kind;

void Group::add(const Call &call) {
  Range input = call.getInput(), output = call.getOutput();
  require(!input.overlaps(output) || call.isInPlace(),
          "the buffers overlap, and not as they must to work in place");
  for (const Call &other : calls)
    require(!other.getOutput().overlaps(input) && !other.getOutput().overlaps(output) &&
                !other.getInput().overlaps(output),
            "a buffer overlaps one of an earlier {} of the group, whose calls run at once",
            getSymbol(other.kind));
  calls.push_back(call);
}

std::vector<const Call *> Group::select(Call::Kind kind, int member) const {
  std::vector<const Call *> selected;
  for (const Call &call : calls)
    if (call.kind == kind && call.peer == member)
      selected.push_back(&call);
  return selected;
}

std::vector<const Call *> Group::getCallsWith(int member) const {
  std::vector<const Call *> ordered;
  for (const Call &call : calls)
    if (call.isCollective())
      ordered.push_back(&call);
  bool sendsFirst = communicator->rank < member;
  for (Call::Kind kind : {sendsFirst ? Send : Receive, sendsFirst ? Receive : Send})
    std::ranges::copy(select(kind, member), std::back_inserter(ordered));
  return ordered;
}

std::string Group::describe(const std::vector<const Call *> &some) const {
  std::string lines;
  for (const Call *call : some)
    lines += fmt::format("{} on communicator {}{}\n", call->describe(), communicator->name,
                         isCaptured ? " in a graph" : "");
  return lines;
}

void Group::requireMatch(int member, const std::string &ours, const std::string &theirs) const {
  std::istringstream ourLines(ours), theirLines(theirs);
  while (ours != theirs) {
    std::string our, their;
    std::getline(ourLines, our);
    std::getline(theirLines, their);
    require(our == their, "the ranks do not match: rank {} has {} where rank {} has {}",
            communicator->rank, our.empty() ? "nothing" : our, member,
            their.empty() ? "nothing" : their);
  }
}

static std::string read(Memory &memory, Range range) {
  std::string bytes(range.bytes, '\0');
  memory.read(range.start, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void Group::run(Memory &memory, Network &network) const {
  int rank = communicator->rank;
  std::vector<const Call *> toSelf = select(Send, rank), fromSelf = select(Receive, rank);
  requireMatch(rank, describe(toSelf), describe(fromSelf));

  // A message is the calls' description, and then each one's contribution.
  std::map<int, Message> messages;
  for (int member = 0; member < communicator->getSize(); ++member) {
    std::vector<const Call *> shared = getCallsWith(member);
    if (member == rank || shared.empty())
      continue;
    messages[member].push_back(describe(shared));
    for (const Call *call : shared)
      messages[member].push_back(read(memory, call->getContribution(member)));
  }
  std::map<int, Message> replies = network.exchange(*communicator, messages);

  std::map<const Call *, std::vector<std::string>> contributions;
  for (const Call &call : calls) {
    contributions[&call].resize(communicator->getSize());
    if (call.isCollective())
      contributions[&call][rank] = read(memory, call.getContribution(rank));
  }
  for (size_t index = 0; index < toSelf.size(); ++index)
    contributions[fromSelf[index]][rank] = read(memory, toSelf[index]->getInput());
  for (auto &[member, reply] : replies) {
    requireMatch(member, messages[member].front(), reply.front());
    auto part = reply.begin();
    for (const Call *call : getCallsWith(member))
      contributions[call][member] = std::move(*++part);
  }
  for (const Call &call : calls) {
    std::string result = call.combine(contributions[&call]);
    memory.write(call.getOutput().start, std::as_bytes(std::span(result)));
  }
}

} // namespace eve::sim::nccl

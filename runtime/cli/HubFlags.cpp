#include "runtime/cli/HubFlags.h"

#include "runtime/hub/Cache.h"
#include "runtime/hub/Hub.h"
#include "runtime/tokenizer/Tokenizer.h"

#include <algorithm>

namespace eve::runtime {
namespace {

using hub::Kind;

constexpr std::pair<std::string_view, Kind> kFlags[] = {{"init-from", Kind::Model},
                                                        {"tokenizer", Kind::Model},
                                                        {"data", Kind::Dataset},
                                                        {"val-data", Kind::Dataset}};

bool isBuiltIn(std::string_view value) { return value == kByteTokenizer || value == "random"; }

/// So that machines that share no cache need not each list the files.
void shareListing(Invocation &call, const hub::Id &id) {
  hub::Cache cache(id);
  std::string tree = call.team.tell([&] {
    hub::listFiles(id, call.console);
    std::string text = cache.readTree();
    return std::ssize(text) < Cluster::kMostBytes / 2 ? text : "";
  });
  if (!tree.empty() && !call.team.isLeader() && cache.readTree().empty())
    cache.writeTree(tree);
}

/// `known` are ids that have been pinned before.
std::string pinValue(Invocation &call, const std::string &value, Kind kind,
                     std::span<const std::string> known) {
  for (const std::string &other : known)
    if (std::optional<std::string> pinned = pinLike(value, other))
      return *pinned;
  std::string pinned = call.team.tell(
      [&] { return (kind == Kind::Model ? pinModel : pinDataset)(value, call.console); });
  if (call.team.getSize() > 1 && pinned != value)
    shareListing(call, hub::Id::read(pinned, kind));
  return pinned;
}

} // namespace

void pinHubIds(Invocation &call, const Arguments::Values &remembered) {
  std::map<Kind, std::vector<std::string>> pinned;
  for (const auto &[key, kind] : kFlags) {
    if (!call.arguments.accepts(key))
      continue;
    std::vector<std::string> values = call.arguments.getAll(key);
    // One answer for all, since machines may differ in the files that they have.
    std::string marks = call.team.tell([&] {
      std::string found;
      for (const std::string &value : values)
        found += !isBuiltIn(value) && isHubId(value) ? 'y' : 'n';
      return found;
    });
    auto before = remembered.find(std::string(key));
    for (size_t index = 0; index < values.size(); ++index) {
      if (marks.at(index) != 'y')
        continue;
      std::vector<std::string> known = pinned[kind];
      if (before != remembered.end())
        known.insert(known.begin(), before->second.begin(), before->second.end());
      values[index] = pinned[kind].emplace_back(pinValue(call, values[index], kind, known));
    }
    if (values != call.arguments.getAll(key))
      call.arguments.setAll(key, std::move(values));
  }
}

} // namespace eve::runtime

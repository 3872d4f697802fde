#include "runtime/transport/HostTransport.h"

#include "runtime/transport/GlooNetwork.h"
#include "runtime/transport/Rounds.h"
#include "runtime/transport/SharedMemoryLink.h"

#include <fmt/format.h>

#include <map>
#include <optional>
#include <set>

namespace eve::runtime {
namespace {

class HostTransport final : public Transport {
public:
  HostTransport(Cluster &cluster, const Place &place, HostRoute route) {
    bool isOnOneMachine = std::ssize(cluster.getNeighbours()) == cluster.getSize();
    if (route == HostRoute::SharedMemory && !isOnOneMachine)
      failUsage("the ranks are on several machines, which share no memory. Leave out --transport");
    if (cluster.getSize() > 1 && (route == HostRoute::Gloo || !isOnOneMachine))
      gloo.emplace(cluster);

    for (Group axis : {kDp, kEp, kTp})
      if (place.getSize(axis) > 1)
        longAxes |= axis;
    for (Group group = 0; group <= kWorld; ++group) {
      if ((group & ~longAxes) != 0)
        continue;
      Circle &circle = circles[group] = {place.getMembers(group), place.getIndex(group)};
      if (group == 0)
        continue;
      bool shares =
          route != HostRoute::Gloo && std::ranges::includes(cluster.getNeighbours(), circle.ranks);
      circle.link = createSharedMemoryLink(cluster, shares ? circle.ranks : std::vector<int64_t>());
      if (!shares)
        circle.link = gloo->createLink(circle.ranks, group);
    }
  }

  std::string describe() const override {
    std::set<std::string_view> media;
    for (const auto &[group, circle] : circles)
      if (circle.link)
        media.insert(circle.link->getMedium());
    return media.empty() ? "its own memory" : fmt::to_string(fmt::join(media, " and "));
  }

  void perform(const Collective &collective) override {
    const Circle &circle = circles.at(collective.group & longAxes);
    performInRounds(collective, circle.link.get(), circle.ranks, circle.self);
  }

private:
  /// This rank's group along some axes.
  struct Circle {
    std::vector<int64_t> ranks;
    int64_t self = 0;
    std::unique_ptr<Link> link;
  };

  std::optional<GlooNetwork> gloo;
  /// Those with more than one position. The others make no difference to a group.
  Group longAxes = 0;
  std::map<Group, Circle> circles;
};

} // namespace

std::unique_ptr<Transport> createHostTransport(Cluster &cluster, const Place &place,
                                               HostRoute route) {
  return std::make_unique<HostTransport>(cluster, place, route);
}

} // namespace eve::runtime

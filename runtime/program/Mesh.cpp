#include "runtime/program/Mesh.h"

#include <array>

namespace eve::runtime {
namespace {

struct MeshAxis {
  Group bit;
  const char *name;
  int64_t size;
  int64_t stride;
};

/// Slowest first.
std::array<MeshAxis, 3> getAxes(const Place &place) {
  return {{{kDp, "dp", place.dp, place.ep * place.tp},
           {kEp, "ep", place.ep, place.tp},
           {kTp, "tp", place.tp, 1}}};
}

} // namespace

std::string describeGroup(Group group) {
  std::string text;
  for (const MeshAxis &axis : getAxes({}))
    if ((group & axis.bit) != 0)
      text.append(text.empty() ? "" : "|").append(axis.name);
  return text;
}

int64_t Place::getSize(Group group) const {
  int64_t size = 1;
  for (const MeshAxis &axis : getAxes(*this))
    if ((group & axis.bit) != 0)
      size *= axis.size;
  return size;
}

int64_t Place::getIndex(Group group) const {
  int64_t index = 0;
  for (const MeshAxis &axis : getAxes(*this))
    if ((group & axis.bit) != 0)
      index = index * axis.size + rank / axis.stride % axis.size;
  return index;
}

std::vector<int64_t> Place::getMembers(Group group) const {
  std::vector<int64_t> members;
  for (Place other{dp, ep, tp, 0}; other.rank < getSize(kWorld); ++other.rank)
    if (other.getIndex(kWorld & ~group) == getIndex(kWorld & ~group))
      members.push_back(other.rank);
  return members;
}

} // namespace eve::runtime

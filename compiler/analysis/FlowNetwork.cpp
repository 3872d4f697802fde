// Dinitz's algorithm.
#include "compiler/analysis/FlowNetwork.h"

namespace eve {

constexpr int kUnreached = -1;

FlowNetwork::Node FlowNetwork::addNode() {
  leaving.emplace_back();
  return leaving.size() - 1;
}

void FlowNetwork::addEdge(Node from, Node to, int64_t capacity) {
  leaving[from].push_back(edges.size());
  edges.push_back({to, capacity});
  leaving[to].push_back(edges.size());
  edges.push_back({from, 0});
}

bool FlowNetwork::measureDistances() {
  distances.assign(leaving.size(), kUnreached);
  distances[kSink] = 0;
  std::vector<Node> reached{kSink};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (unsigned edge : leaving[reached[next]]) {
      Node neighbour = edges[edge].to;
      if (edges[edge ^ 1].room > 0 && distances[neighbour] == kUnreached) {
        distances[neighbour] = distances[reached[next]] + 1;
        reached.push_back(neighbour);
      }
    }
  }
  return distances[kSource] != kUnreached;
}

void FlowNetwork::saturateShortestPaths() {
  // Of each node's edges, those that have led nowhere.
  std::vector<unsigned> spent(leaving.size());
  std::vector<unsigned> path;
  while (spent[kSource] < leaving[kSource].size()) {
    Node node = path.empty() ? kSource : edges[path.back()].to;
    if (node == kSink) {
      int64_t flow = *llvm::min_element(
          llvm::map_range(path, [&](unsigned edge) { return edges[edge].room; }));
      for (unsigned edge : std::exchange(path, {})) {
        edges[edge].room -= flow;
        edges[edge ^ 1].room += flow;
      }
    } else if (spent[node] == leaving[node].size()) {
      distances[node] = kUnreached;
      path.pop_back();
    } else if (unsigned edge = leaving[node][spent[node]];
               edges[edge].room > 0 && distances[edges[edge].to] == distances[node] - 1) {
      path.push_back(edge);
    } else {
      ++spent[node];
    }
  }
}

llvm::BitVector FlowNetwork::cut() {
  while (measureDistances())
    saturateShortestPaths();
  llvm::BitVector isWithSink(leaving.size());
  for (auto [node, distance] : llvm::enumerate(distances))
    isWithSink[node] = distance != kUnreached;
  return isWithSink;
}

} // namespace eve

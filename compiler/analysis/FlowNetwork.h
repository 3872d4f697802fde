#pragma once

#include "llvm/ADT/BitVector.h"

#include <cstdint>
#include <vector>

namespace eve {

/// A directed graph whose edges have capacities, for finding its cheapest cut.
class FlowNetwork {
public:
  using Node = unsigned;
  static constexpr Node kSource = 0, kSink = 1;
  /// No path from the source to the sink may have only such edges.
  static constexpr int64_t kUnlimited = INT64_MAX / 2;

  Node addNode();
  void addEdge(Node from, Node to, int64_t capacity);

  /// The nodes on the sink's side of the cheapest cut that leaves the fewest there. It uses the
  /// network up.
  llvm::BitVector cut();

private:
  /// Edge `i ^ 1` is the reverse of edge `i`.
  struct Edge {
    Node to;
    int64_t room;
  };

  /// Finds each node's distance to the sink over edges with room, and whether the source has one.
  bool measureDistances();
  void saturateShortestPaths();

  std::vector<Edge> edges;
  std::vector<llvm::SmallVector<unsigned, 4>> leaving{2};
  std::vector<int> distances;
};

} // namespace eve

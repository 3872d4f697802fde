#pragma once

#include "runtime/data/BatchSource.h"
#include "runtime/program/Queries.h"

namespace eve::runtime {

/// An entry and its copies for shorter rows. All ranks must run the same one, so each votes for the
/// shortest that holds its batch, and the longest that has a vote is run.
class EntryCopies {
public:
  EntryCopies(const program::Program &program, std::string_view original);

  /// The number of votes for one batch.
  size_t size() const { return copies.size(); }
  void vote(const Batch &batch, std::span<double> votes) const;
  /// `votes` have been summed over the ranks.
  std::string_view elect(std::span<const double> votes) const;

private:
  /// The length and the name of each, shortest first.
  std::vector<std::pair<int64_t, std::string_view>> copies;
};

} // namespace eve::runtime

#include "runtime/train/EntryCopies.h"

#include "runtime/program/Abi.h"
#include "runtime/program/program.pb.h"

namespace eve::runtime {

EntryCopies::EntryCopies(const program::Program &program, std::string_view original)
    : copies{{program.block_size(), original}} {
  for (const program::Entry &entry : program.entries())
    if (const std::string &name = entry.name();
        name != original && abi::entry::getOriginal(name) == original)
      copies.emplace_back(std::stoll(name.substr(original.size() + 1)), name);
  std::ranges::sort(copies);
}

void EntryCopies::vote(const Batch &batch, std::span<double> votes) const {
  size_t index = 0;
  for (int32_t length : batch.lengths)
    while (copies[index].first < length)
      ++index;
  votes[index] = 1;
}

std::string_view EntryCopies::elect(std::span<const double> votes) const {
  size_t index = copies.size() - 1;
  while (index > 0 && votes[index] == 0)
    --index;
  return copies[index].second;
}

} // namespace eve::runtime

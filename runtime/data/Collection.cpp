#include "runtime/data/Collection.h"

#include <utility>

namespace eve::runtime {

/// A corpus may have thousands of files with one fault.
static constexpr size_t kMostWarnings = 20;

void Warnings::add(std::string warning) {
  std::scoped_lock lock(mutex);
  if (seen.size() == kMostWarnings || !seen.insert(warning).second)
    return;
  waiting.push_back(std::move(warning));
  if (seen.size() == kMostWarnings)
    waiting.emplace_back("further warnings about this data are left out");
}

void Warnings::print(Console &console) {
  std::unique_lock lock(mutex);
  std::vector<std::string> taken = std::exchange(waiting, {});
  lock.unlock();
  for (const std::string &warning : taken)
    console.warn(warning);
}

} // namespace eve::runtime

#include "runtime/data/Prefetcher.h"

#include "runtime/support/Error.h"

#include <gtest/gtest.h>

#include <set>

namespace eve::runtime {
namespace {

TEST(Prefetcher, ManyProducersShareFewThreadsAndEachKeepsItsOrderAndItsError) {
  constexpr int kProducers = 16, kItems = 50, kFailing = 3, kThreads = 2;
  using Item = std::pair<int, std::thread::id>;
  Prefetcher<Item>::Producers producers;
  for (int key = 0; key < kProducers; ++key)
    producers[key] = [key, count = 0]() mutable {
      if (key == kFailing && count == 1)
        fail("it broke");
      return Item(count++, std::this_thread::get_id());
    };
  Prefetcher<Item> prefetcher(producers, /*depth=*/2, kThreads);

  std::set<std::thread::id> threads;
  for (int index = 0; index < kItems; ++index)
    for (int key = 0; key < kProducers; ++key) {
      if (key == kFailing && index > 0) {
        ASSERT_THROW(prefetcher.take(key), Error);
        continue;
      }
      Item item = prefetcher.take(key);
      ASSERT_EQ(item.first, index);
      threads.insert(item.second);
    }
  EXPECT_LE(threads.size(), kThreads);
}

} // namespace
} // namespace eve::runtime

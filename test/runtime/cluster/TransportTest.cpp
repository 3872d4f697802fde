// What every host transport must do. Each rank works out alone what it should end with.
#include "runtime/support/Random.h"
#include "runtime/transport/HostTransport.h"
#include "test/runtime/support/Ranks.h"

#include <gmock/gmock.h>

#include <array>

namespace eve::test {
namespace {

using namespace runtime;
using enum Collective::Kind;
using testing::HasSubstr;
using Floats = std::vector<float>;

constexpr float kUntouched = -77;
/// Empty, fewer than the members, ragged, and many rounds long.
const std::vector<int64_t> kBucket{0, 1, 2, 63, 64, 1000, 7, 4097};
constexpr int64_t kLarge = 1'300'003;

/// Of many magnitudes, so that the order of a sum shows in its bits.
float draw(int64_t rank, int64_t tensor, int64_t index) {
  uint64_t bits = mixBits((rank * 100 + tensor) * 10'000'019 + index);
  return static_cast<float>(static_cast<int16_t>(bits)) * 1.1F *
         static_cast<float>(1 << (bits >> 60));
}

Floats drawRun(int64_t rank, int64_t tensor, Run run) {
  Floats values(run.count);
  for (int64_t i = 0; i < run.count; ++i)
    values.data()[i] = draw(rank, tensor, run.first + i);
  return values;
}

template <typename T>
std::byte *bytes(std::vector<T> &values, int64_t first = 0) {
  return reinterpret_cast<std::byte *>(values.data() + first);
}

/// One rank's view of one group.
struct Member {
  Transport &transport;
  Place place;
  Group group;
  std::vector<int64_t> ranks = place.getMembers(group);
  int64_t size = place.getSize(group), self = place.getIndex(group);

  Floats sum(int64_t tensor, Run run) const {
    Floats total = drawRun(ranks[0], tensor, run);
    for (int64_t member = 1; member < size; ++member)
      for (int64_t i = 0, rank = ranks[member]; i < run.count; ++i)
        total.data()[i] += draw(rank, tensor, run.first + i);
    return total;
  }

  /// Of an all-reduce or a reduce-scatter.
  void checkSums(Collective::Kind kind, const std::vector<int64_t> &sizes, int64_t unit,
                 bool inPlace) const {
    Collective collective{kind, group};
    std::vector<Floats> inputs, outputs, expected;
    for (int64_t tensor = 0; tensor < std::ssize(sizes); ++tensor) {
      Run whole{0, sizes[tensor]};
      Run own = kind == AllReduce ? whole : getShare(whole.count, size, unit, self);
      Floats &input = inputs.emplace_back(drawRun(place.rank, tensor, whole));
      Floats &output = outputs.emplace_back(inPlace ? input : Floats(whole.count, kUntouched));
      std::ranges::copy(sum(tensor, own), expected.emplace_back(output).begin() + own.first);
      collective.transfers.push_back({bytes(inPlace ? output : input), bytes(output, own.first),
                                      Element::F32, whole.count, unit});
    }
    transport.perform(collective);
    EXPECT_TRUE(outputs == expected) << "rank " << place.rank << ", " << describeGroup(group);
  }

  /// Of two-byte elements, whose shares end between words.
  void checkAllGather(const std::vector<int64_t> &sizes, int64_t unit, bool inPlace) const {
    using Halves = std::vector<uint16_t>;
    Collective collective{AllGather, group};
    std::vector<Halves> inputs, outputs, expected;
    for (int64_t elements : sizes) {
      Halves &whole = expected.emplace_back(elements);
      for (int64_t i = 0; i < elements; ++i)
        whole.data()[i] = mixBits(i + elements * (ranks[0] + 1));
      Run own = getShare(elements, size, unit, self);
      Halves &input =
          inputs.emplace_back(whole.begin() + own.first, whole.begin() + own.first + own.count);
      Halves &output = outputs.emplace_back(elements);
      if (inPlace)
        std::ranges::copy(input, output.begin() + own.first);
      collective.transfers.push_back({inPlace ? bytes(output, own.first) : bytes(input),
                                      bytes(output), Element::BF16, elements, unit});
    }
    transport.perform(collective);
    EXPECT_TRUE(outputs == expected) << "rank " << place.rank << ", " << describeGroup(group);
  }

  /// `count` gives the length of a run from its sender, receiver and number.
  void checkAllToAll(const std::function<int64_t(int64_t, int64_t, int64_t)> &count) const {
    Transfer transfer;
    transfer.sends.resize(size);
    transfer.receives.resize(size);
    Floats input, expected;
    auto add = [](Floats &tensor, std::vector<Run> &runs, const Floats &values) {
      runs.push_back({std::ssize(tensor), std::ssize(values)});
      tensor.insert(tensor.end(), values.begin(), values.end());
      tensor.push_back(kUntouched);
    };
    for (int64_t run = 0; run < 3; ++run)
      for (int64_t other = 0; other < size; ++other) {
        add(input, transfer.sends[other],
            drawRun(place.rank, other, {run, count(self, other, run)}));
        add(expected, transfer.receives[other],
            drawRun(ranks[other], self, {run, count(other, self, run)}));
      }
    Floats output(expected.size(), kUntouched);
    transfer.input = bytes(input);
    transfer.output = bytes(output);
    transport.perform({AllToAll, group, {transfer}});
    EXPECT_TRUE(output == expected) << "rank " << place.rank << ", " << describeGroup(group);
  }

  void checkSmallCollectives() const {
    for (bool inPlace : {false, true})
      for (int64_t unit : {1, 64}) {
        checkSums(AllReduce, kBucket, unit, inPlace);
        checkSums(ReduceScatter, kBucket, unit, inPlace);
        checkAllGather(kBucket, unit, inPlace);
      }
    checkSums(AllReduce, {}, 1, true);
    checkAllToAll([](int64_t from, int64_t to, int64_t run) { return (from + 2 * to + run) % 3; });
    checkAllToAll([](int64_t, int64_t, int64_t) { return 0; });
  }
};

class Transports : public testing::TestWithParam<HostRoute> {
protected:
  static void run(Place mesh, const std::function<void(Transport &, const Place &)> &body) {
    runRanks(mesh.getSize(kWorld), [&](Cluster &cluster) {
      Place place{mesh.dp, mesh.ep, mesh.tp, cluster.getRank()};
      std::unique_ptr<Transport> transport = createHostTransport(cluster, place, GetParam());
      body(*transport, place);
    });
  }

  /// The errors of two ranks that each perform what `make` gives them.
  static std::vector<std::string> mismatch(const std::function<Collective(int64_t rank)> &make) {
    std::vector<std::string> errors(2);
    run({.dp = 2}, [&](Transport &transport, const Place &place) {
      try {
        transport.perform(make(place.rank));
      } catch (const Error &error) {
        errors[place.rank] = error.what();
      }
    });
    return errors;
  }
};

TEST_P(Transports, ServeEveryGroupOfAMesh) {
  for (Place mesh : {Place{1, 1, 1}, Place{2, 1, 1}, Place{1, 3, 1}, Place{2, 2, 2}})
    run(mesh, [](Transport &transport, const Place &place) {
      for (Group group = 0; group <= kWorld; ++group)
        Member{transport, place, group}.checkSmallCollectives();
    });
}

TEST_P(Transports, CarryLargeTensorsInManyRounds) {
  for (int64_t ranks : {2, 3})
    run({.dp = ranks}, [](Transport &transport, const Place &place) {
      Member member{transport, place, kDp};
      member.checkSums(AllReduce, {5, kLarge, 100}, 1, /*inPlace=*/true);
      member.checkSums(ReduceScatter, {5, kLarge, 100}, 64, /*inPlace=*/true);
      member.checkAllGather({5, 2 * kLarge, 100}, 1, /*inPlace=*/true);
      // Only one pair needs more than a round, and the others must go along.
      member.checkAllToAll([](int64_t from, int64_t to, int64_t run) {
        return from == 1 && to == 0 && run == 1 ? kLarge : run;
      });
    });
}

TEST_P(Transports, FindMembersThatDisagree) {
  std::array<Floats, 2> tensors{Floats(256), Floats(256)};
  auto make = [&](int64_t rank, Collective::Kind kind, int64_t elements, Element element) {
    return Collective{kind, kDp, {{bytes(tensors[rank]), bytes(tensors[rank]), element, elements}}};
  };
  EXPECT_THAT(
      mismatch([&](int64_t rank) {
        return make(rank, rank == 0 ? AllReduce : AllGather, 64, Element::F32);
      }),
      testing::ElementsAre(HasSubstr("rank 0 is in an all-reduce, and rank 1 in an all-ga"),
                           HasSubstr("rank 1 is in an all-gather, and rank 0 in an all-r")));
  auto disagree = testing::Each(HasSubstr("disagree on the elements or sizes"));
  EXPECT_THAT(
      mismatch([&](int64_t rank) { return make(rank, AllReduce, 64 + rank, Element::F32); }),
      disagree);
  EXPECT_THAT(mismatch([&](int64_t rank) {
                return make(rank, AllGather, 64, rank == 0 ? Element::BF16 : Element::F16);
              }),
              disagree);
  EXPECT_THAT(mismatch([&](int64_t rank) {
                Collective collective = make(rank, AllToAll, 0, Element::F32);
                Transfer &transfer = collective.transfers.front();
                transfer.sends = transfer.receives = {{}, {}};
                transfer.sends[1 - rank] = {{0, 5}};
                transfer.receives[1 - rank] = {{100, 6}};
                return collective;
              }),
              disagree);
}

/// Puts ranks 0 to 2 on one machine, and the rest on another.
class TwoMachines final : public Cluster {
public:
  explicit TwoMachines(Cluster &real) : real(real) {
    for (int64_t rank = 0; rank < getSize(); ++rank)
      if ((rank < 3) == (getRank() < 3))
        neighbours.push_back(rank);
  }

  int64_t getRank() const override { return real.getRank(); }
  int64_t getSize() const override { return real.getSize(); }
  const std::vector<int64_t> &getNeighbours() const override { return neighbours; }
  std::vector<std::string> exchange(std::string_view text) override { return real.exchange(text); }
  void abort(const Error &error) override { real.abort(error); }

private:
  Cluster &real;
  std::vector<int64_t> neighbours;
};

TEST(HostTransport, SharesMemoryInTheGroupsThatLieWithinAMachine) {
  runRanks(4, [](Cluster &real) {
    TwoMachines cluster(real);
    Place place{.dp = 2, .tp = 2, .rank = cluster.getRank()};
    EXPECT_THROW(createHostTransport(cluster, place, HostRoute::SharedMemory), Error);
    std::unique_ptr<Transport> transport = createHostTransport(cluster, place);
    EXPECT_EQ(transport->describe(), place.rank == 3 ? "Gloo" : "Gloo and shared memory");
    for (Group group : {kDp, kTp, kWorld})
      Member{*transport, place, group}.checkSmallCollectives();
  });
}

TEST(HostTransport, DoesNotWaitForAMemberThatHasFinished) {
  runRanks(2, [](Cluster &cluster) {
    std::unique_ptr<Transport> transport =
        createHostTransport(cluster, {.dp = 2, .rank = cluster.getRank()});
    if (cluster.getRank() == 0)
      EXPECT_THROW(transport->perform({AllReduce, kDp}), Error);
  });
}

INSTANTIATE_TEST_SUITE_P(Host, Transports,
                         testing::Values(HostRoute::SharedMemory, HostRoute::Gloo),
                         [](const auto &info) {
                           return info.param == HostRoute::Gloo ? "Gloo" : "SharedMemory";
                         });

} // namespace
} // namespace eve::test

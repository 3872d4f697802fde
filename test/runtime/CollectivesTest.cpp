// The CPU device's commands other than launches.
#include "runtime/device/CpuDevice.h"
#include "runtime/program/Queries.h"
#include "runtime/support/Error.h"
#include "runtime/transport/HostTransport.h"
#include "test/runtime/support/Ranks.h"

#include <gtest/gtest.h>

#include <future>
#include <numeric>

namespace eve::test {
namespace {

using namespace runtime;
using Floats = std::vector<float>;
using Kind = program::Collective;

class Scripted final : public Transport {
public:
  explicit Scripted(std::function<void(const Collective &)> action) : action(std::move(action)) {}

  std::string describe() const override { return "a script"; }
  void perform(const Collective &collective) override { action(collective); }

private:
  std::function<void(const Collective &)> action;
};

/// Builds a program with one entry.
class Collectives : public testing::Test {
protected:
  Collectives() { program.add_entries()->set_name("main"); }

  program::Address declare(const std::string &name, int64_t elements, Group sharedOutOver = 0) {
    program::Address address;
    address.set_variable(program.variables_size());
    program::Variable &variable = *program.add_variables();
    variable.set_name(name);
    variable.set_bytes(4 * elements);
    variable.set_shared_out_over(sharedOutOver);
    return address;
  }

  program::Command &addCommand() { return *program.mutable_entries(0)->add_commands(); }

  program::Command &add(Kind::Kind kind, Group group, const program::Address &input,
                        const program::Address &output, int64_t elements) {
    program::Command &command = addCommand();
    command.mutable_collective()->set_kind(kind);
    command.mutable_collective()->set_group(group);
    program::Transfer &transfer = *command.mutable_collective()->add_transfers();
    *transfer.mutable_input() = input;
    *transfer.mutable_output() = output;
    transfer.set_elements(elements);
    transfer.set_unit(abi::kShareUnit);
    return command;
  }

  std::unique_ptr<Device> open(const Place &place, Transport *transport,
                               const abi::CpuFunction *functions = nullptr) const {
    return createCpuDevice(
        program, functions,
        {.memoryCheck = MemoryCheck::Guard, .place = place, .transport = transport});
  }

  void onRanks(Place mesh, const std::function<void(Device &, int64_t rank)> &body) const {
    runRanks(mesh.getSize(kWorld), [&](Cluster &cluster) {
      Place place{mesh.dp, mesh.ep, mesh.tp, cluster.getRank()};
      std::unique_ptr<Transport> transport = createHostTransport(cluster, place);
      body(*open(place, transport.get()), place.rank);
      cluster.exchange("");
    });
  }

  static Floats read(Device &device, const std::string &variable, int64_t elements) {
    Floats values(elements);
    device.read(variable, std::as_writable_bytes(std::span(values)), 0);
    return values;
  }

  template <typename T>
  static void write(Device &device, const std::string &variable, const std::vector<T> &values) {
    device.write(variable, std::as_bytes(std::span(values)), 0);
  }

  static Floats count(int64_t elements, float first) {
    Floats values(elements);
    std::iota(values.begin(), values.end(), first);
    return values;
  }

  program::Program program;
};

TEST_F(Collectives, SumOnlyInTheLastMicroStep) {
  program::Address g = declare("g", 1);
  program::Command &sum = add(Kind::ALL_REDUCE, kDp, g, g, 1), &wait = addCommand();
  sum.mutable_collective()->set_in_background(true);
  wait.set_wait(0);
  sum.set_only_when_last(true);
  wait.set_only_when_last(true);
  onRanks({.dp = 3}, [](Device &device, int64_t rank) {
    device.set<float>("g", 1 << rank);
    device.setLastMicroStep(false);
    device.run("main");
    EXPECT_EQ(device.get<float>("g"), 1 << rank);
    device.setLastMicroStep(true);
    device.run("main");
    EXPECT_EQ(device.get<float>("g"), 7);
  });
}

TEST_F(Collectives, HoldCopyAndGatherSharesThatAreShortOrEmpty) {
  program::Address whole = declare("whole", 70), share = declare("share", 70, kDp);
  program::Address gathered = declare("gathered", 70);
  declare("blocks", 1);
  program::ShareLength &length = *program.mutable_variables(3)->mutable_share_length();
  length.set_elements(70);
  length.set_group(kDp);
  length.set_lanes(2);
  whole.set_share_over(kDp);
  whole.set_share_of(70);
  whole.set_element_bytes(4);
  program::Copy &copy = *addCommand().mutable_copy();
  *copy.mutable_from() = whole;
  *copy.mutable_to() = share;
  copy.set_bytes(280);
  copy.set_share_over(kDp);
  add(Kind::ALL_GATHER, kDp, share, gathered, 70);

  onRanks({.dp = 3}, [&](Device &device, int64_t rank) {
    int64_t held = std::array{64, 6, 0}[rank];
    EXPECT_EQ(device.get<int32_t>("blocks"), held / 2);
    EXPECT_EQ(getMemoryUse(program, {}, 1, {.dp = 3, .rank = rank}).parameters, 4 * (141 + held));
    write(device, "whole", count(70, 0));
    device.run("main");
    EXPECT_EQ(read(device, "share", held), count(held, 64 * rank));
    EXPECT_THROW(read(device, "share", held + 1), Error);
    EXPECT_EQ(read(device, "gathered", 70), count(70, 0));
  });
}

TEST_F(Collectives, SendRowsToTheirExpertsAndBack) {
  program::Address rows = declare("rows", 6), arrived = declare("arrived", 12);
  program::Address back = declare("back", 6), ends = declare("ends", 8);
  for (program::Command *command : {&add(Kind::ALL_TO_ALL, kEp, rows, arrived, 2),
                                    &add(Kind::ALL_TO_ALL, kEp, arrived, back, 2)}) {
    *command->mutable_collective()->mutable_ends() = ends;
    command->mutable_collective()->set_experts(4);
  }
  program.mutable_entries(0)->mutable_commands(1)->mutable_collective()->set_returns(true);

  onRanks({.ep = 2}, [](Device &device, int64_t rank) {
    // Rank 0's rows are for experts 0, 1 and 3, and rank 1's for 0, 0 and 1.
    write<int32_t>(device, "ends", {1, 2, 2, 3, 2, 3, 3, 3});
    write(device, "rows", count(6, 10 * rank));
    device.run("main");
    Floats expected = rank == 0 ? Floats{0, 1, 10, 11, 12, 13, 2, 3, 14, 15} : Floats{4, 5};
    EXPECT_EQ(read(device, "arrived", std::ssize(expected)), expected);
    EXPECT_EQ(read(device, "back", 6), count(6, 10 * rank));
  });
}

TEST_F(Collectives, NeedNoTransportOnOneRank) {
  program::Address a = declare("a", 3), b = declare("b", 3);
  add(Kind::ALL_REDUCE, kDp, a, a, 3).mutable_collective()->set_in_background(true);
  addCommand().set_wait(0);
  add(Kind::ALL_GATHER, kDp, a, b, 3);
  std::unique_ptr<Device> device = createCpuDevice(program, nullptr, {.profile = true});
  write(*device, "a", count(3, 5));
  device->run("main");
  EXPECT_EQ(read(*device, "b", 3), count(3, 5));
  ASSERT_EQ(device->getProfile().size(), 1U);
  EXPECT_EQ(device->getProfile().front().kernel, "all_gather over dp");
}

TEST_F(Collectives, TellEachRankWhereItStands) {
  declare(std::string(abi::variable::kTensorRank), 1);
  declare(std::string(abi::variable::kExpertRank), 1);
  std::unique_ptr<Device> device = open({.dp = 2, .ep = 3, .tp = 2, .rank = 11}, nullptr);
  EXPECT_EQ(device->get<int32_t>(abi::variable::kTensorRank), 1);
  EXPECT_EQ(device->get<int32_t>(abi::variable::kExpertRank), 2);
}

TEST_F(Collectives, OverlapLaunchesAndKeepTheirOrder) {
  static std::promise<void> launched;
  launched = {};
  abi::CpuFunction kernel = [](void *const *, int64_t, int64_t, void *, void *) {
    launched.set_value();
  };
  program.add_kernels()->add_phases()->add_tasks(1);
  program::Address a = declare("a", 1), b = declare("b", 2);
  add(Kind::ALL_REDUCE, kDp, a, a, 1).mutable_collective()->set_in_background(true);
  addCommand().mutable_launch();
  add(Kind::ALL_REDUCE, kDp, b, b, 2);
  addCommand().set_wait(0);

  std::vector<int64_t> order;
  Scripted transport([&](const Collective &collective) {
    // The first can end only if the launch after it does not wait for it.
    if (collective.transfers.front().elements == 1)
      ASSERT_EQ(launched.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
    order.push_back(collective.transfers.front().elements);
  });
  open({.dp = 2}, &transport, &kernel)->run("main");
  EXPECT_EQ(order, (std::vector<int64_t>{1, 2}));
}

TEST_F(Collectives, ReportAFailureInTheBackground) {
  program::Address a = declare("a", 1);
  add(Kind::ALL_REDUCE, kDp, a, a, 1).mutable_collective()->set_in_background(true);
  addCommand().set_wait(0);
  Scripted transport([](const Collective &) { fail("the link is down"); });
  EXPECT_THROW(open({.dp = 2}, &transport)->run("main"), Error);
}

} // namespace
} // namespace eve::test

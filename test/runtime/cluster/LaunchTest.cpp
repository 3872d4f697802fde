#include "runtime/cluster/Launch.h"

#include "runtime/support/Error.h"

#include <gmock/gmock.h>

#include <map>
#include <sstream>

namespace eve::test {
namespace {

using namespace runtime;
using testing::HasSubstr;

/// Of "NAME=VALUE NAME=VALUE".
std::optional<Launch> detect(const std::string &assignments) {
  std::map<std::string, std::string> variables;
  std::istringstream words(assignments);
  for (std::string word; words >> word;)
    variables[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  return detectLaunch([&](const std::string &name) { return variables[name]; });
}

std::string describe(const std::string &assignments) {
  try {
    std::optional<Launch> launch = detect(assignments);
    if (!launch)
      return "alone";
    return fmt::format("{} {}/{} {}{}", launch->launcher, launch->rank, launch->size,
                       launch->host.empty() ? "here" : launch->host,
                       launch->hasStore ? " by the store" : "");
  } catch (const Error &error) {
    return error.what();
  }
}

const std::string kTorchrun = "RANK=3 WORLD_SIZE=4 MASTER_ADDR=a MASTER_PORT=29500 "
                              "TORCHELASTIC_RUN_ID=none TORCHELASTIC_USE_AGENT_STORE=True ";
const std::string kDeepspeed = "RANK=1 WORLD_SIZE=4 MASTER_ADDR=a MASTER_PORT=29500 CROSS_SIZE=2 ";
const std::string kMpirun = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 PMIX_NAMESPACE=77 ";
const std::string kBatch = "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=8 ";
const std::string kSrun = kBatch + "SLURM_PROCID=5 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=6 ";

TEST(Launch, ReadsEachLaunchersVariables) {
  EXPECT_EQ(describe(kTorchrun + "LOCAL_WORLD_SIZE=4"), "torchrun 3/4 here");
  EXPECT_EQ(describe(kTorchrun + "LOCAL_WORLD_SIZE=2"), "torchrun 3/4 a by the store");
  EXPECT_EQ(describe(kDeepspeed + "LOCAL_SIZE=2"), "deepspeed 1/4 a");
  EXPECT_EQ(describe(kDeepspeed + "LOCAL_SIZE=4 CROSS_SIZE=1"), "deepspeed 1/4 here");
  EXPECT_EQ(describe(kMpirun + "OMPI_COMM_WORLD_LOCAL_SIZE=3"), "mpirun 2/3 here");
  EXPECT_EQ(describe(kMpirun + "OMPI_COMM_WORLD_LOCAL_SIZE=1 MASTER_ADDR=b"), "mpirun 2/3 b");
  EXPECT_EQ(describe("PMI_RANK=1 PMI_SIZE=2 MPI_LOCALNRANKS=2"), "mpirun 1/2 here");
  EXPECT_EQ(describe(kSrun + "SLURM_STEP_NODELIST=n7"), "srun 5/6 here");
  EXPECT_EQ(describe(kSrun + "SLURM_STEP_NODELIST=n[07,20]"), "srun 5/6 n07");
  EXPECT_EQ(describe(kSrun + "SLURM_STEP_NODELIST=n[7-8] MASTER_ADDR=c"), "srun 5/6 c");
  EXPECT_EQ(describe("RANK=0 WORLD_SIZE=2 MASTER_ADDR=127.0.0.1"), "RANK and WORLD_SIZE 0/2 here");
}

TEST(Launch, TakesTheInnermostLauncher) {
  EXPECT_EQ(describe(kSrun + kMpirun + kTorchrun), "torchrun 3/4 a by the store");
  EXPECT_EQ(describe(kSrun + kMpirun + "OMPI_COMM_WORLD_LOCAL_SIZE=3"), "mpirun 2/3 here");
  // A batch script may export these for srun's tasks.
  EXPECT_EQ(describe(kSrun + "WORLD_SIZE=6 MASTER_ADDR=a"), "srun 5/6 a");
}

TEST(Launch, KnowsALoneProcess) {
  EXPECT_EQ(describe(""), "alone");
  EXPECT_EQ(describe("RANK=captain"), "alone");
  EXPECT_EQ(describe(kBatch), "alone");
  EXPECT_EQ(describe(kBatch + "SLURM_STEP_NUM_TASKS=1 SLURM_STEP_NODELIST=n7"), "alone");
}

TEST(Launch, SaysWhichVariableIsMissingOrWrong) {
  EXPECT_THAT(describe(kMpirun + "OMPI_COMM_WORLD_LOCAL_SIZE=1"),
              HasSubstr("Pass mpirun -x MASTER_ADDR=HOST"));
  EXPECT_THAT(describe("RANK=0 WORLD_SIZE=2"), HasSubstr("Set MASTER_ADDR=HOST"));
  EXPECT_THAT(describe("RANK=2 WORLD_SIZE=2"),
              HasSubstr("RANK is '2', and must be a whole number from 0 to 1"));
  EXPECT_THAT(describe("RANK=0 WORLD_SIZE=2x"), HasSubstr("WORLD_SIZE is '2x'"));
  EXPECT_THAT(describe(kTorchrun + "MASTER_PORT=70000"), HasSubstr("MASTER_PORT is '70000'"));
}

TEST(Launch, TellsJobsApartButNotRanksOrRestarts) {
  auto job = [](const std::string &assignments) { return detect(assignments)->job; };
  EXPECT_EQ(job(kTorchrun), job(kTorchrun + "RANK=0 TORCHELASTIC_RESTART_COUNT=1"));
  for (const char *change : {"MASTER_PORT=29501", "TORCHELASTIC_RUN_ID=x", "EVE_JOB_ID=x"})
    EXPECT_NE(job(kTorchrun), job(kTorchrun + change));
  EXPECT_NE(job(kMpirun + "MASTER_ADDR=a"), job(kMpirun + "MASTER_ADDR=a PMIX_NAMESPACE=78"));

  std::string step = kSrun + "SLURM_STEP_NODELIST=n[1-2] ";
  EXPECT_NE(job(step), job(step + "SLURM_STEP_ID=1"));
  EXPECT_NE(detect(step)->port, detect(step + "SLURM_STEP_ID=1")->port);
  EXPECT_EQ(detect(step)->port, detect(step + "SLURM_PROCID=0")->port);
  EXPECT_EQ(detect(step + "MASTER_PORT=1234")->port, 1234);
}

TEST(Launch, FindsTheFirstHostOfACompressedList) {
  EXPECT_EQ(getFirstHost("node7"), "node7");
  EXPECT_EQ(getFirstHost("gpu-a,gpu-b"), "gpu-a");
  EXPECT_EQ(getFirstHost("n[10,20]"), "n10");
  EXPECT_EQ(getFirstHost("gpu-[008-011,20],m1"), "gpu-008");
  EXPECT_EQ(getFirstHost("rack[2-3]n[5]-ib,x[1-2]"), "rack2n5-ib");
  EXPECT_EQ(getFirstHost("n[1"), "n1");
}

} // namespace
} // namespace eve::test

// Kills, signals and disks that fail.
#include "runtime/run/RunFolder.h"
#include "test/runtime/support/Harness.h"
#include "test/runtime/support/SystemCalls.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

namespace eve::test {
namespace {

namespace fs = std::filesystem;

const std::string kFlags = "--data data.bin --noise 0.1 --grad-accum 2 --max-steps 6 "
                           "--val-split 0.2 --val-every 2 --threads 1 ";

/// The step of the checkpoint that a call publishes, or 0.
int getPublishedStep(std::string_view call, const std::string &path) {
  size_t name = path.find("step-");
  return call == "rename" && name != std::string::npos ? std::stoi(path.substr(name + 5)) : 0;
}

/// What a run in another process has got to. A kill by one of its threads may come just before or
/// just after another's rename.
struct Publishing {
  int begun = 0;
  int ended = 0;
  std::thread::id publisher;
};

class Recovery : public RuntimeTest {
protected:
  Recovery() {
    writeTokens("data.bin", makeTokens(200));
    succeed(kFlags + "--out whole");
  }

  /// Runs once for each call that changes a file, with `fault` in that call's place, and expects a
  /// resume from the newest checkpoint that was ever published to repair it.
  void strikeEachCall(const std::function<int()> &fault,
                      const std::function<void(const Outcome &)> &check) {
    std::string line = kFlags + "--out run --save-every 2 --keep 1 --resume";
    std::atomic<int> allCalls = 0;
    onSystemCall = [&](std::string_view, const std::string &) {
      ++allCalls;
      return 0;
    };
    succeed(line);
    onSystemCall = nullptr;
    auto *published = static_cast<Publishing *>(mmap(
        nullptr, sizeof(Publishing), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

    for (int victim = 0; victim < allCalls; ++victim) {
      SCOPED_TRACE(victim);
      fs::remove_all("run");
      *published = {};
      std::mutex mutex;
      check(runApart(line, [&] {
        onSystemCall = [&, calls = 0](std::string_view call, const std::string &path) mutable {
          std::scoped_lock lock(mutex);
          if (published->publisher == std::this_thread::get_id())
            published->ended = published->begun;
          if (calls++ >= victim)
            return fault();
          if (int step = getPublishedStep(call, path))
            *published = {step, published->ended, std::this_thread::get_id()};
          return 0;
        };
      }));
      std::optional<Checkpoint> newest = RunFolder("run").findNewestCheckpoint(console);
      EXPECT_THAT(newest ? newest->record.progress.step : 0,
                  testing::AnyOf(published->begun, published->ended));
      succeed(line);
      expectSameRun("run", "whole");
      EXPECT_THAT(listFolder("run/checkpoints"), ElementsAre("step-00000006"));
    }
    munmap(published, sizeof(Publishing));
    EXPECT_THAT(printed.str(), IsEmpty()); // No checkpoint was ever seen damaged.
  }

  /// Raises `signal` twice, as launchers do, when `entry` first runs in `step`.
  Outcome interrupt(const std::string &line, int signal, std::string_view entry, int step) {
    return runApart(line, [&] {
      onBigramEntry = [&, sent = 0](std::string_view current, int currentStep) mutable {
        for (; current == entry && currentStep == step && sent < 2; ++sent)
          std::raise(signal);
      };
    });
  }
};

TEST_F(Recovery, SurvivesAKillAtEveryStage) {
  strikeEachCall([] { return std::raise(SIGKILL); },
                 [](const Outcome &outcome) { EXPECT_EQ(outcome.status, -SIGKILL); });
}

TEST_F(Recovery, SurvivesAFullDiskAtEveryStage) {
  strikeEachCall([] { return ENOSPC; },
                 [](const Outcome &outcome) {
                   if (fs::exists("run/DONE"))
                     return; // Only the last sync of the folder failed.
                   EXPECT_EQ(outcome.status, 1);
                   EXPECT_THAT(outcome.errors, HasSubstr("Free some space"));
                 });
}

TEST_F(Recovery, FinalWeightsOutliveAFirstCheckpointThatFails) {
  onSystemCall = [](std::string_view, const std::string &path) {
    return path.ends_with("state.safetensors") ? ENOSPC : 0;
  };
  EXPECT_THAT(refuse(kFlags + "--out run"), HasSubstr("saving step 6"));
  EXPECT_THAT(refuse("--out run --resume --lr 1"), HasSubstr("--lr was 2"));
  EXPECT_THAT(succeed("--out run --resume"), HasSubstr("has finished"));
  EXPECT_TRUE(fs::exists("run/DONE"));
  expectSameRun("run", "whole");
}

TEST_F(Recovery, SyncsEverythingBeforePublishingIt) {
  std::mutex mutex;
  std::set<std::string> unsynced;
  int renames = 0, writtenLines = 0, syncedLines = 0;
  onSystemCall = [&](std::string_view call, const std::string &path) {
    std::scoped_lock lock(mutex);
    bool isLog = path.ends_with("metrics.jsonl");
    if (call == "write") {
      unsynced.insert(path);
      writtenLines += isLog ? 1 : 0;
    } else if (call == "fsync") {
      unsynced.erase(path);
      syncedLines = isLog ? writtenLines : syncedLines;
    } else if (path.find("report.html") == std::string::npos) { // Which a resume writes again.
      ++renames;
      EXPECT_THAT(unsynced,
                  Not(testing::Contains(testing::StartsWith(fs::absolute(path).string()))));
      // Two steps and their validation take three lines.
      EXPECT_GE(syncedLines, getPublishedStep(call, path) / 2 * 3) << path;
    }
    return 0;
  };
  succeed(kFlags + "--out run --save-every 2");
  EXPECT_GT(renames, 3);
}

TEST_F(Recovery, ASignalSavesTheLastWholeStep) {
  struct Case {
    int signal;
    std::string_view entry;
    const char *checkpoint;
  };
  for (auto [signal, entry, checkpoint] :
       {Case{SIGTERM, "micro_step", "step-00000003"}, Case{SIGINT, "update", "step-00000004"},
        Case{SIGTERM, "eval", "step-00000004"}}) {
    SCOPED_TRACE(entry);
    fs::remove_all("run");
    Outcome outcome = interrupt(kFlags + "--out run --save-every 0", signal, entry, 4);
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_THAT(outcome.out, HasSubstr("Continue with --resume"));
    EXPECT_THAT(listFolder("run/checkpoints"), ElementsAre(checkpoint));
    succeed("--out run --resume");
    expectSameRun("run", "whole");
  }
}

TEST_F(Recovery, ASignalInTheLastValidationLeavesItToTheResume) {
  EXPECT_EQ(interrupt(kFlags + "--out run", SIGTERM, "eval", 6).status, 128 + SIGTERM);
  succeed("--out run --resume");
  expectSameRun("run", "whole");
}

TEST_F(Recovery, AStepWhoseMicroStepsChangeStateIsFinishedFirst) {
  const program::Address &state = *program.entries(3).commands(0).launch().arguments().rbegin();
  *program.mutable_entries(2)->mutable_commands(0)->mutable_launch()->add_arguments() = state;
  interrupt(kFlags + "--out run", SIGTERM, "micro_step", 3);
  EXPECT_THAT(listFolder("run/checkpoints"), ElementsAre("step-00000003"));
}

TEST_F(Recovery, ARunThatDiesBeforeSavingKeepsItsFlags) {
  for (int step : {1, 3}) { // With an empty log, and with two lines.
    fs::remove_all("run");
    EXPECT_EQ(interrupt(kFlags + "--out run", SIGKILL, "update", step).status, -SIGKILL);
    EXPECT_THAT(succeed("--resume run"), HasSubstr("starts at step 1"));
    expectSameRun("run", "whole");
  }
}

TEST_F(Recovery, ARunThatDiesBeforeSavingFindsItsStartingWeightsFromAnywhere) {
  succeed(kFlags + "--init-from whole --out tuned");
  interrupt(kFlags + "--init-from whole --out run", SIGKILL, "update", 3);
  fs::current_path("tuned");
  succeed("--resume --out ../run");
  expectSameRun("../run", ".");
}

TEST_F(Recovery, ABranchThatDiesBeforeSavingCanBeStartedAgain) {
  succeed(kFlags + "--out trunk --stop-at-step 2");
  EXPECT_EQ(interrupt("--resume trunk --out run", SIGKILL, "update", 5).status, -SIGKILL);
  fs::copy("run", "copy", fs::copy_options::recursive);
  succeed("--resume trunk --out run");
  succeed("--resume copy");
  EXPECT_EQ(readTable("run/model.safetensors"), readTable("whole/model.safetensors"));
  EXPECT_EQ(getColumn("run", "loss").size(), 4U);
  expectSameRun("copy", "run");
}

TEST_F(Recovery, DataThatFailsMidwayLosesNoStep) {
  onBigramEntry = [](std::string_view entry, int step) {
    if (entry == "update" && step == 3)
      writeTokens("data.bin", std::vector<uint16_t>(200, 99));
  };
  EXPECT_THAT(refuse(kFlags + "--out run"), HasSubstr("has id 99"));
  writeTokens("data.bin", makeTokens(200));
  EXPECT_THAT(succeed("--out run --resume"), HasSubstr("Resuming after step 3"));
  expectSameRun("run", "whole");
}

TEST_F(Recovery, AFileSizeLimitIsAnErrorThatKeepsTheLastCheckpoint) {
  succeed(kFlags + "--out run --keep 1 --stop-at-step 1");
  Outcome outcome = runApart("--out run --resume --save-every 1", [] {
    rlimit limit{1024, 1024}; // Less than the weights.
    setrlimit(RLIMIT_FSIZE, &limit);
  });
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("ulimit -f"));
  EXPECT_THAT(listFolder("run/checkpoints"), ElementsAre("step-00000001"));
  succeed("--out run --resume");
  expectSameRun("run", "whole");
}

TEST_F(Recovery, TooLittleDiskIsFoundBeforeTheFirstStep) {
  EXPECT_THAT(refuse("--data data.bin --out run --max-steps 1e15 --save-every 1 --keep 0"),
              HasSubstr("not enough disk space in run"));
}

TEST_F(Recovery, AnUnwritableFolderIsFoundBeforeTheFirstStep) {
  EXPECT_THAT(refuse(kFlags + "--out data.bin/run"), HasSubstr("cannot create the folder"));
  succeed(kFlags + "--out run --stop-at-step 1");
  fs::create_directory("shut");
  fs::permissions(".", fs::perms::all);
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator("."))
    fs::permissions(entry, fs::perms::all);
  for (const char *folder : {"shut", "run/checkpoints"}) {
    fs::permissions(folder, fs::perms(0555));
    Outcome outcome = runApart(kFlags + "--resume --out " + Path(folder).begin()->string(), [] {
      constexpr uid_t kNobody = 65534;
      if (geteuid() == 0 && setuid(kNobody) != 0) // Root may write anywhere.
        std::abort();
    });
    fs::permissions(folder, fs::perms::all);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("Permission denied"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("loss")));
  }
}

TEST_F(Recovery, TwoRunsCannotShareAFolder) {
  std::string message;
  onBigramEntry = [&, isNested = false](std::string_view entry, int) mutable {
    if (entry == "update" && !std::exchange(isNested, true))
      message = refuse(kFlags + "--out run --resume");
  };
  succeed(kFlags + "--out run");
  EXPECT_THAT(message, HasSubstr("another run is using run"));
  expectSameRun("run", "whole");
}

} // namespace
} // namespace eve::test

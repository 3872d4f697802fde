// Checkpoints that lie elsewhere than under --out.
#include "runtime/run/RunFolder.h"
#include "test/runtime/support/Harness.h"

#include <csignal>

namespace eve::test {
namespace {

namespace fs = std::filesystem;

const std::string kFlags = "--data data.bin --noise 0.1 --save-every 2 ";

class CheckpointFolders : public RuntimeTest {
protected:
  CheckpointFolders() {
    writeTokens("data.bin", makeTokens(200));
    succeed(kFlags + "--out whole");
  }
};

TEST_F(CheckpointFolders, AResumeRemembersItAndPrunesOnlyItsOwn) {
  for (const char *name : {"step-1/a", "step-00000000/a", "step-00000003.old/a", "checkpoint-5/a"})
    writeFile(Path("saves") / name, "mine");
  succeed(kFlags + "--out run --ckpt-dir saves/ --keep 1 --stop-at-step 5");
  EXPECT_THAT(refuse(kFlags + "--out other --ckpt-dir saves"), HasSubstr("saves already holds"));
  EXPECT_THAT(succeed("eval --data data.bin --init-from run"), HasSubstr("saves/step-00000005"));
  EXPECT_TRUE(fs::equivalent(RunFolder::findOwner("saves/step-00000005").value_or(""), "run"));
  fs::current_path("whole");
  EXPECT_THAT(succeed("--resume ../run"), HasSubstr("Resuming after step 5"));
  fs::current_path("..");
  expectSameRun("run", "whole");
  EXPECT_FALSE(fs::exists("run/checkpoints"));
  EXPECT_THAT(listFolder("saves"), ElementsAre(".lock", "checkpoint-5", "step-00000000",
                                               "step-00000003.old", "step-00000010", "step-1"));
}

TEST_F(CheckpointFolders, AnotherProgramsFolderInTheWayIsFoundBeforeTheFirstStep) {
  writeFile("saves/step-00000004/a", "mine");
  EXPECT_THAT(refuse(kFlags + "--out run --ckpt-dir saves"), HasSubstr("has the name of one"));
  EXPECT_THAT(refuse(kFlags + "--out b --ckpt-dir data.bin/x"), HasSubstr("cannot create"));
  EXPECT_FALSE(fs::exists("run/metrics.jsonl"));
}

TEST_F(CheckpointFolders, ItOutlivesTheRunsFolder) {
  succeed(kFlags + "--out run --ckpt-dir checkpoints --stop-at-step 5");
  fs::remove_all("run");
  writeFile("taken/model.safetensors", "precious");
  EXPECT_THAT(refuse("--resume --out taken --ckpt-dir checkpoints"), HasSubstr("of another run"));
  succeed("--resume --out run --ckpt-dir checkpoints");
  EXPECT_EQ(readTable("run/model.safetensors"), readTable("whole/model.safetensors"));
}

TEST_F(CheckpointFolders, ItStandsForItsRun) {
  succeed(kFlags + "--out run --ckpt-dir saves --stop-at-step 5");
  succeed("--resume saves --out branch");
  EXPECT_THAT(listFolder("saves"),
              ElementsAre(".lock", "step-00000002", "step-00000004", "step-00000005"));
  succeed("--resume saves");
  expectSameRun("run", "whole");
  EXPECT_EQ(readTable("branch/model.safetensors"), readTable("whole/model.safetensors"));
}

TEST_F(CheckpointFolders, ItMayBeTheRunsFolderAndMoveWithIt) {
  for (std::string shelf : {"run", "run/deep/saves"}) {
    succeed(fmt::format("{}--out run --stop-at-step 5 --ckpt-dir {}", kFlags, shelf));
    fs::rename("run", "moved");
    Path saved = Path("moved" + shelf.substr(3)) / "step-00000005";
    EXPECT_TRUE(fs::equivalent(RunFolder::findOwner(saved).value_or(""), "moved"));
    succeed("--resume moved");
    expectSameRun("moved", "whole");
    EXPECT_FALSE(fs::exists("run"));
    fs::remove_all("moved");
  }
}

TEST_F(CheckpointFolders, ItMayMoveOrChange) {
  succeed(kFlags + "--out run --ckpt-dir first --stop-at-step 3");
  fs::rename("first", "second");
  EXPECT_THAT(refuse("--resume run"), HasSubstr("pass --ckpt-dir with its new place"));
  succeed("--resume run --ckpt-dir second --stop-at-step 4");
  runApart("--resume run --ckpt-dir third", [] {
    onBigramEntry = [](std::string_view entry, int) {
      if (entry == "update")
        std::raise(SIGKILL);
    };
  });
  EXPECT_THAT(succeed("--resume run"), HasSubstr("second/step-00000004"));
  expectSameRun("run", "whole");
  EXPECT_THAT(listFolder("second"), ElementsAre(".lock"));
}

TEST_F(CheckpointFolders, AnotherRunsCheckpointsAreNotTakenForOurs) {
  succeed(kFlags + "--out run --stop-at-step 2");
  succeed(kFlags + "--out other --ckpt-dir saves --stop-at-step 4");
  EXPECT_THAT(refuse("--resume run --ckpt-dir saves"), HasSubstr("of another run"));
  refuse("--resume run/checkpoints/step-00000002 --out run --ckpt-dir saves");
  EXPECT_THAT(listFolder("saves"), ElementsAre(".lock", "step-00000002", "step-00000004"));
}

TEST_F(CheckpointFolders, TwoRunsCannotShareOne) {
  for (std::string shelf : {"saves", "run/checkpoints"}) {
    std::string message;
    onBigramEntry = [&, isNested = false](std::string_view entry, int step) mutable {
      if (entry == "update" && step == 5 && !std::exchange(isNested, true))
        message = refuse(fmt::format("{}--out other --resume --ckpt-dir {}", kFlags, shelf));
    };
    succeed(fmt::format("{}--out run --ckpt-dir {}", kFlags, shelf));
    EXPECT_THAT(message, HasSubstr("another run is using"));
    fs::remove_all("run");
  }
}

TEST_F(CheckpointFolders, TooLittleDiskThereIsFoundBeforeTheFirstStep) {
  std::string line = kFlags + "--out run --ckpt-dir saves --max-steps 1e15 --keep 0";
  EXPECT_THAT(refuse(line), HasSubstr("not enough disk space in saves"));
}

} // namespace
} // namespace eve::test

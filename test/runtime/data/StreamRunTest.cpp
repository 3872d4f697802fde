// The flags for data, on the command line of a model of bytes.
#include "test/runtime/data/Samples.h"
#include "test/runtime/support/Harness.h"

#include <fmt/core.h>

namespace eve::test {
namespace {

using testing::AllOf;

class StreamRun : public RuntimeTest {
protected:
  /// A step has 32 tokens.
  StreamRun() {
    program = makeBigram(256, 2, 16);
    std::string records, joined;
    for (int index = 0; index < 20; ++index) {
      std::string text(index % 2 == 0 ? 8 : 40, static_cast<char>('a' + index));
      records += fmt::format("{{\"text\": \"{}\", \"body\": \"x\"}}\n", text);
      joined += text + '\0';
    }
    writeFile("a.jsonl", records);
    writeFile("a.jsonl.zst", zstd(records));
    joined.pop_back();
    writeTokens("a.bin", {joined.begin(), joined.end()});
    writeFile("wide.bin", toBytes(std::vector<uint32_t>(joined.begin(), joined.end())));
    writeFile("a.gz", gzip(joined));
  }

  size_t countSteps(const std::string &flags) {
    std::string out = fmt::format("run-{}", ++runs);
    succeed(fmt::format("{} --out {}", flags, out));
    return getColumn(out, "loss").size();
  }

  int runs = 0;
};

TEST_F(StreamRun, InOrderEverySourceTrainsAsItsTokensDo) {
  std::string flags = "--data-order sequential --epochs 2.5 --val-split 0.2 --val-tokens 70";
  succeed(flags + " --data a.bin --out tokens");
  EXPECT_EQ(getColumn("tokens", "loss").size(), 30);
  std::string scoring = "eval --init-from tokens --json --val-split 0.3 --data ";
  for (const char *data : {"a.jsonl", "*.zst", "a.gz", "wide.bin --token-type uint32"}) {
    std::string out = fmt::format("run-{}", ++runs);
    EXPECT_THAT(succeed(fmt::format("{} --data {} --out {}", flags, data, out)),
                HasSubstr("The data repeats in the same order: epoch 2"));
    expectSameRun("tokens", out);
    EXPECT_EQ(succeed(scoring + data), succeed(scoring + "a.bin"));
  }
}

TEST_F(StreamRun, AResumeInAnyEpochIsTheRunThatNeverStopped) {
  for (const char *data : {"a.jsonl.zst a.gz a.bin --shuffle-buffer 3", "random"}) {
    std::string flags =
        fmt::format("--data {} --max-steps 120 --val-split 0.1 --val-tokens 64", data);
    std::string whole = fmt::format("whole-{}", ++runs), parts = fmt::format("parts-{}", runs);
    succeed(fmt::format("{} --out {}", flags, whole));
    succeed(fmt::format("{} --out {} --stop-at-step 4", flags, parts));
    for (int stop : {5, 42, 43, 100, 120})
      succeed(fmt::format("--resume {} --stop-at-step {}", parts, stop));
    expectSameRun(whole, parts);
  }
}

TEST_F(StreamRun, TheLogTellsOfLongDocumentsAndOfRepeats) {
  EXPECT_THAT(succeed("--data a.jsonl --max-steps 20 --out long"),
              AllOf(HasSubstr("Splitting 10 of the 20 documents"),
                    HasSubstr("1.28 passes over the 499 tokens of a.jsonl"),
                    HasSubstr("The data repeats, reshuffled: epoch 2 begins")));
  EXPECT_EQ(getColumn("long", "tokens").back(), 20 * 32);
  EXPECT_THAT(succeed("--data a.jsonl --max-steps 15 --out short"), Not(HasSubstr("repeats")));
}

TEST_F(StreamRun, AResumeNamesTheFileThatChanged) {
  for (const char *other : {"a.jsonl", "a.bin"}) {
    std::string out = fmt::format("run-{}", ++runs);
    writeFile("b.txt", std::string(100, 'b'));
    succeed(fmt::format("--data {} b.txt --max-steps 4 --stop-at-step 2 --out {}", other, out));
    writeFile("b.txt", std::string(99, 'b') + 'c');
    EXPECT_THAT(refuse("--resume " + out), testing::ContainsRegex("read it: [^ ]*/b.txt"));
    writeFile("moved.txt", std::string(100, 'b'));
    succeed(fmt::format("--resume {} --data {} moved.txt --stop-at-step 3", out, other));
    succeed(fmt::format("--resume {} --data wide.bin --token-type uint32 --allow-changes", out));
  }
}

TEST_F(StreamRun, TokensSetTheStepsAndTheirSize) {
  EXPECT_EQ(countSteps("--data a.jsonl --tokens 1e3"), 31);
  EXPECT_EQ(countSteps("--data random --tokens 1K --batch-tokens 1_28"), 7);
  EXPECT_EQ(getColumn("run-2", "tokens").front(), 128);
  succeed("--data a.gz --tokens 640 --batch-tokens 64 --stop-at-step 3 --out parts");
  succeed("--resume parts");
  succeed("--data a.gz --max-steps 10 --grad-accum 2 --out whole");
  expectSameRun("whole", "parts");
  succeed("--resume parts --max-steps 12 --allow-changes");
  EXPECT_EQ(getColumn("parts", "loss").size(), 12);

  std::string start = "--out refused --data ";
  EXPECT_THAT(refuseUsage(start + "a.gz --batch-tokens 100"), HasSubstr("Pass 96 or 128"));
  EXPECT_THAT(refuseUsage(start + "a.gz --batch-tokens 64 --grad-accum 3"),
              HasSubstr("one of them"));
  EXPECT_THAT(refuseUsage(start + "a.gz --tokens 64 --epochs 3"), HasSubstr("one of them"));
  EXPECT_THAT(refuseUsage(start + "random --epochs 3"), HasSubstr("have no end"));
  EXPECT_THAT(refuseUsage(start + "random a.gz"), HasSubstr("cannot be mixed"));
}

TEST_F(StreamRun, AnotherFieldMayHoldTheText) {
  EXPECT_THAT(succeed("--data a.jsonl --text-field body --max-steps 1 --out run"),
              HasSubstr("the 39 tokens"));
  EXPECT_THAT(refuse("--data a.jsonl --text-field no --out other"), HasSubstr("a.jsonl:1"));
}

TEST_F(StreamRun, ABadRecordIsFoundBeforeTheRunOrPassedOver) {
  writeFile("bad.jsonl", readWholeFile("a.jsonl") + "{\"text\": \n");
  std::string flags = "--data bad.jsonl --max-steps 40 --out run";
  EXPECT_THAT(refuse(flags), HasSubstr("bad.jsonl:21"));
  EXPECT_FALSE(exists(Path("run")));
  EXPECT_THAT(run(flags + " --skip-bad-records").errors,
              HasSubstr("skipping a record: bad.jsonl:21"));
  succeed("--data a.jsonl --max-steps 40 --out good");
  expectSameRun("good", "run");
}

} // namespace
} // namespace eve::test

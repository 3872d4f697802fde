#include "runtime/support/Json.h"
#include "test/runtime/support/Harness.h"

namespace eve::test {
namespace {

using testing::ContainsRegex;

class CommandLine : public RuntimeTest {
protected:
  CommandLine() { writeTokens("data.bin", makeTokens(100)); }

  /// The flags that a run records.
  Json getFlags(const std::string &line) {
    std::filesystem::remove_all("run");
    succeed("--data data.bin --out run " + line);
    return Json::parse(readWholeFile("run/run.json"))["flags"];
  }
};

TEST_F(CommandLine, HelpListsTheModelsOptionsWithTheirDefaults) {
  std::string help = succeed("--help");
  EXPECT_THAT(help, ContainsRegex("--nan-from N +Sets nan_from. \\(default: 0\\)"));
  EXPECT_THAT(help, ContainsRegex("--schedule cosine\\|linear +Sets schedule. \\(default: linear"));
  EXPECT_THAT(help, HasSubstr("./bigram generate --init-from"));
  EXPECT_THAT(succeed("eval -h"), testing::AllOf(HasSubstr("--scale"), Not(HasSubstr("--lr"))));
  EXPECT_EQ(succeed("help eval"), succeed("eval --help"));
}

TEST_F(CommandLine, AcceptsEverySpellingOfAFlag) {
  Json flags = getFlags("--max_steps=2e0 --lr 1 --lr=5E-1 --scale -1.5 --seed 1_000 --fancy False");
  EXPECT_EQ(flags["option.max_steps"], "2");
  EXPECT_EQ(flags["option.lr"], "0.5");
  EXPECT_EQ(flags["option.scale"], "-1.5");
  EXPECT_EQ(flags["option.seed"], "1000");
  EXPECT_EQ(flags["option.fancy"], "false");
  EXPECT_EQ(getFlags("--fancy --data=data.bin data.bin")["data"].size(), 3U);
}

TEST_F(CommandLine, SuggestsWhatWasMeant) {
  EXPECT_THAT(refuseUsage("--max-step 3"), HasSubstr("Did you mean --max-steps?"));
  EXPECT_THAT(refuseUsage("--accum 3"), HasSubstr("Did you mean --grad-accum?"));
  EXPECT_THAT(refuseUsage("-lr 3"), HasSubstr("Did you mean --lr?"));
  EXPECT_THAT(refuseUsage("--schedule cosin"), HasSubstr("Did you mean cosine?"));
  EXPECT_THAT(refuseUsage("genrate"), HasSubstr("Did you mean generate?"));
  EXPECT_THAT(refuseUsage("--zzzzzz"), HasSubstr("--help lists the flags"));
}

TEST_F(CommandLine, SaysWhereAFlagBelongs) {
  EXPECT_THAT(refuseUsage("--block-size 8"), HasSubstr("again with -D block_size=VALUE"));
  EXPECT_THAT(refuseUsage("--precision bf16"), HasSubstr("belongs to eve-compile"));
  EXPECT_THAT(refuseUsage("--prompt a"), HasSubstr("a flag of `generate`, not of `train`"));
  EXPECT_THAT(refuseUsage("export --out a"), HasSubstr("--init-from"));
}

TEST_F(CommandLine, RefusesWrongValues) {
  EXPECT_THAT(refuseUsage("--max-steps 1.5"), HasSubstr("--max-steps takes a whole number"));
  EXPECT_THAT(refuseUsage("--grad-accum 0"), HasSubstr("--grad-accum must be at least 1"));
  EXPECT_THAT(refuseUsage("--seed 9007199254740993"), HasSubstr("--seed must be at most"));
  EXPECT_THAT(refuseUsage("--lr -1"), HasSubstr("--lr must be at least 0"));
  EXPECT_THAT(refuseUsage("--lr nan"), HasSubstr("--lr takes a number"));
  EXPECT_THAT(refuseUsage("--lr --out run"), HasSubstr("--lr needs a value"));
  EXPECT_THAT(refuseUsage("--out="), HasSubstr("--out was given an empty value"));
  EXPECT_THAT(refuseUsage("--out my run"), HasSubstr("'run' follows no flag"));
  EXPECT_THAT(refuseUsage("--out run"), HasSubstr("--data is required"));
  EXPECT_THAT(refuseUsage("--data data.bin"), HasSubstr("--out is required"));
  EXPECT_THAT(refuseUsage(""), HasSubstr("./bigram --help"));
  EXPECT_THAT(listFolder("."), ElementsAre("data.bin"));
}

TEST_F(CommandLine, AnOptionGivesWayToABuiltInFlagOfItsName) {
  EXPECT_EQ(getFlags("--temperature 3")["option.temperature"], "3");
  EXPECT_THAT(succeed("generate --help"), HasSubstr("--model-temperature X"));
}

TEST_F(CommandLine, TextNeedsATokenizerThatFits) {
  writeFile("book.txt", "Once upon a time");
  EXPECT_THAT(refuseUsage("--data book.txt --out run"), HasSubstr("Pass --tokenizer bytes"));
  EXPECT_THAT(refuseUsage("--data book.txt --out run --tokenizer ./x"), HasSubstr("is no tok"));
  EXPECT_THAT(refuse("--data book.txt --out run --tokenizer bytes"), HasSubstr("has only 16"));
}

TEST_F(CommandLine, InfoDescribesTheModel) {
  Json info = Json::parse(succeed("info --json"));
  EXPECT_EQ(info["parameters"], kVocab * kVocab);
  EXPECT_EQ(info["bytes"]["state"], 4 * kVocab * kVocab);
  EXPECT_EQ(info["consts"]["block_size"], kBlock);
  EXPECT_EQ(info["options"]["schedule"], "linear");
  EXPECT_EQ(info["options"]["temperature"], 0.25);
  EXPECT_THAT(succeed("info --tensors"), HasSubstr("table.weight = head.weight [16, 16]"));
}

} // namespace
} // namespace eve::test

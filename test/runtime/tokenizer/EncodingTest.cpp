// From text to ids and back. The expected ids are those of the `tokenizers` library.
#include "test/runtime/tokenizer/Samples.h"

#include <future>

namespace eve::test {
namespace {

class Styles : public testing::TestWithParam<const char *> {
protected:
  Sample sample{GetParam()};
  std::unique_ptr<Tokenizer> tokenizer = load(sample.path);
};

INSTANTIATE_TEST_SUITE_P(All, Styles,
                         testing::Values("added-tokens", "whole-words", "digits", "prepend",
                                         "metaspace"));

TEST_P(Styles, EncodeAndDecodeHardText) {
  EXPECT_EQ(tokenizer->encode(sample.text), sample.ids);
  EXPECT_EQ(tokenizer->encode(sample.text), sample.ids) << "from the cache";
  EXPECT_EQ(tokenizer->getPromptStart(), sample.start);
  EXPECT_EQ(decodeAll(*tokenizer, sample.ids), sample.decoded);
}

TEST_P(Styles, GiveTheSameIdsInPiecesOfAnySize) {
  for (size_t bytes : {1, 7, 100}) {
    size_t held = 0;
    EXPECT_EQ(encodeInPieces(*tokenizer, sample.text, bytes, &held), sample.ids) << bytes;
    EXPECT_LT(held, sample.text.size() / 4);
  }
}

TEST_P(Styles, CutTextThatHasNoSpaces) {
  std::string text;
  for (int count = 0; count < 500; ++count)
    text += "中文中文。";
  size_t held = 0;
  EXPECT_EQ(encodeInPieces(*tokenizer, text, 100, &held), tokenizer->encode(text));
  EXPECT_LT(held, 300U);
}

TEST_P(Styles, ServeSeveralThreads) {
  auto countRight = [&] {
    int right = 0;
    for (int round = 0; round < 20; ++round)
      right += tokenizer->encode(sample.text) == sample.ids;
    return right;
  };
  std::future<int> other = std::async(std::launch::async, countRight);
  EXPECT_EQ(countRight() + other.get(), 40);
}

TEST_P(Styles, KeepLongRunsAndBytesThatAreNotUtf8) {
  for (const std::string &text : {std::string(200'000, 'a'), "a" + std::string(200'000, ' ') + "b",
                                  std::string("a\xff b\xe4\xb8 \xc3")}) {
    std::string decoded;
    for (int32_t id : encodeInPieces(*tokenizer, text, 64 << 10))
      decoded += tokenizer->decode(id);
    EXPECT_TRUE(decoded == (tokenizer->addsLeadingSpace() ? " " + text : text)) << text.size();
  }
}

class Encoding : public RuntimeTest {};

TEST_F(Encoding, MergesAMillionEqualLetters) {
  writeWhole("t.json", R"({"model": {"vocab": {"aa": 7, "aaaa": 8}, "merges": ["a a", "aa aa"]}})");
  Ids expected(250'000, 8);
  expected.insert(expected.end(), {7, 0});
  EXPECT_TRUE(load("t.json")->encode(std::string(1'000'003, 'a')) == expected);
  EXPECT_TRUE(load("t.json")->encode(std::string(1'000'000, ' ')) == Ids(1'000'000, 3));
}

TEST_F(Encoding, ASpecialTokensSpellingIsThatTokenAndAMissingByteIsDropped) {
  writeWhole("t.json");
  EXPECT_THAT(load("t.json")->encode("a<|endoftext|>b"), ElementsAre(0, 6, 1));
  EXPECT_THAT(load("t.json")->encode("azb c"), ElementsAre(4, 5));
}

TEST_F(Encoding, KnowsLettersThatAreNewerThanItsLibraries) {
  // After a letter, 's is a word. After any other sign, its apostrophe belongs to that.
  writeWhole("t.json", R"({"model": {"vocab": {"'": 7, "s": 8, "'s": 9}, "merges": ["' s"]}})");
  std::unique_ptr<Tokenizer> tokenizer = load("t.json");
  EXPECT_THAT(tokenizer->encode("\U00031350's"), ElementsAre(9));
  EXPECT_THAT(tokenizer->encode("\U00010d40's"), ElementsAre(9));
  EXPECT_THAT(tokenizer->encode("\U0001fae9's"), ElementsAre(7, 8));
  EXPECT_THAT(tokenizer->encode("\u180e's"), ElementsAre(7, 8));
}

TEST_F(Encoding, DecodesACharacterOnlyOnceItIsWhole) {
  std::unique_ptr<Tokenizer> tokenizer = load(Sample("prepend").path);
  TextDecoder decoder(*tokenizer);
  std::vector<std::string> parts;
  for (int32_t id : tokenizer->encode("\U0001f9ea"))
    parts.push_back(decoder.add(id));
  EXPECT_THAT(parts, ElementsAre("", "", "", "", "\U0001f9ea"));
}

class RealFiles : public testing::Test {
protected:
  void SetUp() override {
    if (findRealData("tokenizers").empty())
      GTEST_SKIP() << "EVE_TEST_DATA is not set";
  }

  static std::unique_ptr<Tokenizer> loadReal(const Path &name) {
    return load(findRealData("tokenizers") / name);
  }
};

TEST_F(RealFiles, GiveThePublishedIds) {
  for (const char *name : {"gpt2", "gpt2/gpt2.tiktoken"}) {
    std::unique_ptr<Tokenizer> tokenizer = loadReal(name);
    EXPECT_THAT(tokenizer->encode("a\n\nb"), ElementsAre(64, 198, 198, 65));
    EXPECT_THAT(tokenizer->encode("a\n\n"), ElementsAre(64, 628));
    EXPECT_TRUE(tokenizer->encode(std::string(1'000'000, 'a')) == Ids(250'000, 24794));
    EXPECT_EQ(tokenizer->getSeparator(), 50256);
  }
  EXPECT_THAT(loadReal("olmo")->encode("a  b"), ElementsAre(66, 50276, 67));
  EXPECT_EQ(loadReal("olmo")->getSize(), 50280);
  EXPECT_EQ(loadReal("olmo")->getSeparator(), 50279);
  EXPECT_THAT(loadReal("rwkv")->encode("\u0080\x80"), ElementsAre(2423, 129));
}

TEST_F(RealFiles, CountShakespeareAlikeInPieces) {
  std::string text = readWholeFile(findRealData("text/tinyshakespeare.txt"));
  for (auto [name, count] : {std::pair("gpt2", 338'025), {"olmo", 340'240}, {"rwkv", 331'658}}) {
    std::unique_ptr<Tokenizer> tokenizer = loadReal(name);
    Ids whole = tokenizer->encode(text);
    EXPECT_EQ(std::ssize(whole), count);
    EXPECT_TRUE(encodeInPieces(*tokenizer, text, 64 << 10) == whole);
    std::string_view part = std::string_view(text).substr(0, 100'000);
    EXPECT_TRUE(encodeInPieces(*tokenizer, part, 7) == tokenizer->encode(part));
  }
}

} // namespace
} // namespace eve::test

#include "runtime/support/Interrupt.h"
#include "test/runtime/documents/Documents.h"

#include <random>

namespace eve::test {
namespace {

constexpr std::string_view kLines = "{\"text\": \"one\"}\n{\"text\": \"two\"}\n{\"text\": \"3\"}\n";
const Texts kTexts{"one", "two", "3"};

std::string leave(std::string_view bytes) { return std::string(bytes); }

/// All 256 values, in no pattern that compresses.
std::string makeNoise(size_t bytes) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): each run has the same.
  std::string noise = "noise";
  while (noise.size() < bytes)
    noise += static_cast<char>(random());
  return noise;
}

TEST(Compression, ALineMayCrossFromOneMemberOrFrameToTheNext) {
  for (auto pack : {gzip, zstd})
    for (size_t cut = 0; cut <= kLines.size(); ++cut)
      EXPECT_EQ(
          readAll(makeFile("a", pack(kLines.substr(0, cut)) + pack("") + pack(kLines.substr(cut)))),
          kTexts);
}

TEST(Compression, PaddingAndSkippableFramesHoldNothing) {
  EXPECT_EQ(readAll(makeFile("a", gzip(kLines) + std::string(100'000, '\0'))), kTexts);
  std::string skippable = "\x5e\x2a\x4d\x18\3\0\0\0xyz"s;
  EXPECT_EQ(readAll(makeFile("a", skippable + zstd(kLines.substr(0, 20)) + skippable +
                                      zstd(kLines.substr(20)) + skippable)),
            kTexts);
}

TEST(Compression, AZstdWindowMayBeTwoGibibytes) {
  // RFC 8878: no stated size, a window of 2^(10 + 21), and one last raw block of two bytes.
  EXPECT_THAT(readAll(makeFile("a", "\x28\xb5\x2f\xfd\0\xa8\x11\0\0hi"s)), ElementsAre("hi"));
}

TEST(Compression, ACutAnywhereIsAnError) {
  for (auto pack : {gzip, zstd}) {
    std::string member = pack(kLines), both = member + member;
    for (size_t size = 4; size < both.size(); ++size)
      EXPECT_THAT(getRefusal(makeFile("a.z", both.substr(0, size))),
                  HasSubstr(size == member.size() ? "no error" : "a.z is cut short"));
    std::string large = pack(makeNoise(600'000));
    EXPECT_THAT(getRefusal(makeFile("a.z", large.substr(0, 500'000))), HasSubstr("cut short"));
  }
}

TEST(Compression, DamageIsAnError) {
  for (auto pack : {gzip, zstd}) {
    std::string packed = pack(makeNoise(50'000));
    EXPECT_THAT(getRefusal(makeFile("a.z", packed + "<html>Bad gateway")),
                AllOf(HasSubstr("a.z: "), HasSubstr("is damaged")));
    packed[30'000] ^= 1;
    EXPECT_THAT(getRefusal(makeFile("a.z", packed)), HasSubstr("is damaged"));
  }
}

TEST(Text, EveryByteButTheMarkIsKept) {
  for (auto pack : {leave, gzip, zstd}) {
    for (size_t size : {5, 65'535, 65'536, 65'537, 700'000}) {
      std::string text = makeNoise(size);
      EXPECT_TRUE(readAll(makeFile("a", pack(text))) == Texts{text}) << size;
      EXPECT_TRUE(readAll(makeFile("a", pack("\xef\xbb\xbf" + text))) == Texts{text}) << size;
    }
    for (const char *nothing : {"", "\xef\xbb\xbf", " \r\n\n"})
      EXPECT_THAT(readAll(makeFile("a", pack(nothing))), IsEmpty());
  }
}

TEST(Text, AnyOffsetCanBeSought) {
  std::string text = makeNoise(700'000);
  for (auto pack : {leave, gzip, zstd}) {
    SourceFile file = makeFile("a", pack("\xef\xbb\xbf" + text));
    expectCursorsHold(file);
    auto reader = open(file);
    for (int64_t offset : {123'457, 0, 699'999, 1, 400'000}) {
      reader->seek({offset});
      EXPECT_TRUE(readRest(*reader) == Texts{text.substr(offset)}) << offset;
    }
    reader->seek({800'000});
    EXPECT_FALSE(reader->next());
    EXPECT_EQ(reader->tell().offset, 700'000);
  }
}

TEST(Compression, ASeekForwardsReadsNothingTwice) {
  int64_t read = 0;
  SourceFile file =
      makeFile("a", zstd(makeNoise(2'000'000)), [&](int64_t, int64_t bytes) { read += bytes; });
  DataKind kind = identifyData(file);
  read = 0;
  auto reader = openDocuments(file, kind, {});
  for (int64_t offset : {500'000, 1'000'000, 2'000'000})
    reader->seek({offset});
  EXPECT_LE(read, file.bytes);
}

TEST(Compression, AnInterruptEndsASeek) {
  InterruptGuard guard;
  int64_t furthest = 0;
  auto reader = open(makeFile("a", gzip(makeNoise(3'000'000)), [&](int64_t offset, int64_t) {
    furthest = offset;
    if (offset > 500'000)
      std::raise(SIGTERM);
  }));
  EXPECT_NE(getError([&] { reader->seek({3'000'000}); }), "no error");
  EXPECT_LT(furthest, 1'000'000);
}

} // namespace
} // namespace eve::test

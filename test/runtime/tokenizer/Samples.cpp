#include "test/runtime/tokenizer/Samples.h"

#include "runtime/support/Json.h"

namespace eve::test {

static constexpr std::string_view kVocabulary =
    R"({"a": 0, "b": 1, "c": 2, "Ġ": 3, "ab": 4, "Ġc": 5, "<|endoftext|>": 6})";

Sample::Sample(const std::string &style) : path(Path(EVE_FIXTURES) / (style + ".json")) {
  Json answers = readJsonObject(Path(path).replace_extension(".answers.json"));
  text = readJsonObject(path.parent_path() / "text.json")["text"];
  answers["ids"].get_to(ids);
  answers["start"].get_to(start);
  decoded = answers["decoded"];
}

Path findRealData(const Path &name) {
  const char *folder = std::getenv("EVE_TEST_DATA");
  return folder && exists(folder / name) ? folder / name : Path();
}

void writeWhole(const Path &path, const std::string &patch) {
  Json file = Json::parse(R"({
    "added_tokens": [{"id": 6, "content": "<|endoftext|>", "special": true}],
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
    "model": {"type": "BPE", "merges": ["a b", "Ġ c"]}})");
  file["model"]["vocab"] = Json::parse(kVocabulary);
  file.merge_patch(Json::parse(patch));
  createFolders(absolute(path).parent_path());
  writeFile(path, file.dump());
}

void writeVocabAndMerges(const Path &folder) {
  createFolders(folder);
  writeFile(folder / "vocab.json", kVocabulary);
  writeFile(folder / "merges.txt", "#version: 0.2\na b\nĠ c\n");
}

void writeRanks(const Path &path) {
  createFolders(absolute(path).parent_path());
  writeFile(path, "YQ== 0\nYg== 1\nYw== 2\nIA== 3\nYWI= 4\nIGM= 5\n");
}

void writeLiterals(const Path &path) {
  createFolders(absolute(path).parent_path());
  writeFile(path, "1 'a' 1\n2 'b' 1\n3 'c' 1\n4 ' ' 1\n5 'ab' 2\n6 ' c' 2\n");
}

std::unique_ptr<Tokenizer> load(const Path &path, const TokenizerOptions &options) {
  return openTokenizer(path.string(), INT32_MAX, options);
}

Ids encodeInPieces(const Tokenizer &tokenizer, std::string_view text, size_t bytes, size_t *held) {
  Ids ids;
  size_t start = 0;
  for (size_t end = bytes; end < text.size(); end += bytes) {
    std::string_view known = text.substr(start, end - start);
    if (held)
      *held = std::max(*held, known.size());
    size_t cut = tokenizer.findCut(known);
    tokenizer.append(known.substr(0, cut), start == 0, ids);
    start += cut;
  }
  tokenizer.append(text.substr(start), start == 0, ids);
  return ids;
}

std::string decodeAll(const Tokenizer &tokenizer, const Ids &ids) {
  TextDecoder decoder(tokenizer);
  std::string text;
  for (int32_t id : ids)
    text += decoder.add(id);
  return text + decoder.finish();
}

} // namespace eve::test

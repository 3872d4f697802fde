#include "runtime/hub/Splits.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace eve::runtime::hub {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

constexpr std::string_view kIgnoredFiles[] = {"README.md",         "config.json",
                                              "dataset_info.json", "dataset_infos.json",
                                              "dataset_dict.json", "dummy_data.zip"};

/// The first word of each is the split's name.
constexpr std::array<std::string_view, 4> kSplitWords[] = {
    {"train", "training"},
    {"validation", "valid", "dev", "val"},
    {"test", "testing", "eval", "evaluation"}};
constexpr std::string_view kWordBreaks = "-._ 0123456789";

struct DataKind {
  std::array<std::string_view, 5> suffixes;
  bool isReadable = true;
};

/// A file is of the first kind that fits, and the first wins a draw.
constexpr DataKind kDataKinds[] = {{{"parquet", "geoparquet", "gpq"}},
                                   {{"jsonl", "json", "ndjson"}},
                                   {{"arrow", "csv", "tsv", "tar", "zip"}, false},
                                   {{"bin"}},
                                   {{"txt", "md"}},
                                   {{"gz", "zst", "zstd"}}};

std::vector<std::string> cutAt(std::string_view text, char mark) {
  std::vector<std::string> parts;
  for (size_t start = 0, end = 0; end != kNowhere; start = end + 1) {
    end = text.find(mark, start);
    parts.emplace_back(text.substr(start, end - start));
  }
  return parts;
}

std::string_view getFileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Null for a file that is no data.
const DataKind *findKind(const RemoteFile &file) {
  std::vector<std::string> parts = cutAt(toLowerCase(getFileName(file.path)), '.');
  for (const DataKind &kind : kDataKinds)
    for (const std::string &suffix : std::span(parts).subspan(1))
      if (!suffix.empty() && std::ranges::count(kind.suffixes, suffix) > 0)
        return &kind;
  return nullptr;
}

bool matchName(const std::string &pattern, const std::string &name, bool isFile) {
  if (pattern == name)
    return true;
  bool isPassedOver = isFile ? std::ranges::count(kIgnoredFiles, name) > 0
                             : name.starts_with("__") && !pattern.starts_with("__");
  return !isPassedOver && fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD | FNM_NOESCAPE) == 0;
}

bool matchParts(std::span<const std::string> pattern, std::span<const std::string> path) {
  if (pattern.empty() || path.empty())
    return pattern.empty() && path.empty();
  bool isDeep = pattern.front() == "**";
  if (isDeep && pattern.size() > 1 && matchParts(pattern.subspan(1), path))
    return true;
  if (!matchName(pattern.front(), path.front(), path.size() == 1))
    return false;
  return matchParts(pattern.subspan(1), path.subspan(1)) ||
         (isDeep && matchParts(pattern, path.subspan(1)));
}

/// Whether `word` stands alone in `text`, which has a slash before each name and after each folder.
bool hasWord(std::string_view text, std::string_view word) {
  auto isBreak = [](char letter) { return letter == '/' || kWordBreaks.find(letter) != kNowhere; };
  for (size_t place = text.find(word); !word.empty() && place != kNowhere;
       place = text.find(word, place + 1))
    if (size_t end = place + word.size();
        isBreak(text[place - 1]) && end < text.size() && isBreak(text[end]))
      return true;
  return false;
}

/// As in data/train-00000-of-00008.parquet.
std::vector<Split> findShardedSplits(const Selection &files, size_t folderLength) {
  constexpr std::string_view kStart = "data/";
  constexpr const char *kShard = "data/*-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9]*.*";
  std::vector<Split> splits;
  for (const RemoteFile *file : files) {
    std::string path = file->path.substr(folderLength);
    if (fnmatch(kShard, path.c_str(), FNM_PATHNAME) != 0)
      continue;
    size_t end = path.rfind('-', path.rfind("-of-") - 1);
    std::string name = path.substr(kStart.size(), end - kStart.size());
    auto split = std::ranges::find(splits, name, &Split::name);
    if (split == splits.end())
      split = splits.insert(split, {name});
    split->files.push_back(file);
  }
  return splits;
}

std::vector<Split> findNamedSplits(const Selection &files, size_t folderLength, bool inFolders) {
  std::vector<Split> splits;
  for (const auto &words : kSplitWords) {
    Split split{std::string(words.front())};
    for (const RemoteFile *file : files) {
      std::string path = "/" + file->path.substr(folderLength);
      size_t slash = path.rfind('/');
      std::string text = inFolders ? path.substr(0, slash + 1) : path.substr(slash);
      if (std::ranges::any_of(words, [&](std::string_view word) { return hasWord(text, word); }))
        split.files.push_back(file);
    }
    if (!split.files.empty())
      splits.push_back(std::move(split));
  }
  return splits;
}

} // namespace

Selection matchPattern(const Listing &files, const std::string &pattern) {
  std::vector<std::string> parts = cutAt(pattern, '/');
  std::erase_if(parts, [](const std::string &part) { return part.empty() || part == "."; });
  std::string plain = fmt::to_string(fmt::join(parts, "/"));
  if (const RemoteFile *file = findFile(files, plain))
    return {file};
  Selection matched;
  for (const RemoteFile &file : findByPrefix(files, plain.substr(0, plain.find_first_of("*?["))))
    if (matchParts(parts, cutAt(file.path, '/')))
      matched.push_back(&file);
  return matched;
}

std::vector<Split> inferSplits(const Selection &files, const std::string &folder) {
  Selection data = files;
  std::erase_if(data, [](const RemoteFile *file) { return !findKind(*file); });
  size_t folderLength = folder.empty() ? 0 : folder.size() + 1;
  std::vector<Split> splits = findShardedSplits(data, folderLength);
  for (bool inFolders : {true, false})
    if (splits.empty())
      splits = findNamedSplits(data, folderLength, inFolders);
  return splits;
}

bool isSameSplit(std::string_view first, std::string_view second) {
  return std::ranges::any_of(kSplitWords, [&](const auto &words) {
    return std::ranges::count(words, first) > 0 && std::ranges::count(words, second) > 0;
  });
}

Selection keepData(const Selection &files) {
  // The datasets library counts files, so that two notes would outvote one file of data.
  std::array<double, std::size(kDataKinds)> bytes{};
  std::array<Selection, std::size(kDataKinds)> byKind;
  for (const RemoteFile *file : files) {
    if (const DataKind *kind = findKind(*file)) {
      byKind[kind - kDataKinds].push_back(file);
      bytes[kind - kDataKinds] += file->bytes + 1.0;
    }
  }
  size_t largest = std::ranges::max_element(bytes) - bytes.begin();
  if (!byKind[largest].empty() && kDataKinds[largest].isReadable)
    return byKind[largest];
  std::vector<std::string> names;
  for (const RemoteFile *file : byKind[largest].empty() ? files : byKind[largest])
    names.push_back(file->path);
  fail("it has {}, and eve reads Parquet, JSONL, text and token files. The hub's own Parquet copy "
       "of a data set, up to 5 GB, is the revision @refs/convert/parquet",
       names.empty() ? "no file" : "only " + formatList(names, 3));
}

} // namespace eve::runtime::hub

#include "runtime/data/Segments.h"

#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace eve::runtime {
namespace {

// Positions count segments, so these are part of their format.
constexpr int64_t kLocalSegmentBytes = 4 << 20;
/// Each one costs a server several requests.
constexpr int64_t kRemoteSegmentBytes = 64 << 20;
constexpr int64_t kSmallestSegmentBytes = 4 << 10;
constexpr int64_t kMostSegmentsInFile = 1024;

/// Only a guess, which saves opening thousands of files. A wrong one leaves some segments empty.
bool seemsCompressed(const SourceFile &file) {
  std::string name = toLowerCase(file.name);
  return name.ends_with(".gz") || name.ends_with(".zst") || name.ends_with(".zstd");
}

int64_t countParts(const SourceFile &file, int64_t bytes, int64_t mostBytes) {
  int64_t size = std::min(isRemote(file) ? kRemoteSegmentBytes : kLocalSegmentBytes, mostBytes);
  return seemsCompressed(file)
             ? 1
             : std::clamp<int64_t>((bytes + size / 2) / size, 1, kMostSegmentsInFile);
}

/// The share of `parts` equal parts of a file that are not empty. It is small for a table with
/// large row groups.
double findUsefulShare(const Collection &collection, int64_t file, int64_t parts) {
  constexpr int64_t kEnoughInARow = 4;
  std::unique_ptr<PassageReader> reader = openPassages(collection, file);
  int64_t useful = 1, last = 0;
  for (int64_t part = 1; part < parts; ++part) {
    double share = static_cast<double>(part) / static_cast<double>(parts);
    int64_t offset = reader->locate(share, /*isRough=*/true).offset;
    useful += offset != last && offset != kNoEnd ? 1 : 0;
    last = offset;
    if (part == kEnoughInARow && useful == part + 1)
      return 1;
  }
  return static_cast<double>(useful) / static_cast<double>(parts);
}

void appendParts(const Segment &whole, int64_t fileBytes, int64_t parts, std::vector<Segment> &to) {
  double step = static_cast<double>(whole.bytes) / static_cast<double>(fileBytes * parts);
  for (int64_t index = 0; index < parts; ++index) {
    Segment &part = to.emplace_back(whole);
    part.bytes = whole.bytes / parts;
    part.fromShare = step * static_cast<double>(index);
    if (index + 1 < parts) {
      part.toShare = step * static_cast<double>(index + 1);
      part.extraTokens = 0;
    }
  }
}

} // namespace

StreamRange StreamRange::getWhole(Sources sources, Reading reading) {
  auto collection = std::make_shared<Collection>();
  bool hasMany = sources.files.size() > 1;
  std::erase_if(sources.files, [&](const SourceFile &file) {
    if (file.bytes == 0 && hasMany)
      collection->warnings.add(fmt::format("{} is empty", file.name));
    return file.bytes == 0;
  });
  collection->sources = std::move(sources);
  collection->reading = std::move(reading);

  StreamRange range{.collection = collection, .name = collection->sources.name};
  const std::vector<SourceFile> &files = collection->sources.files;
  for (int64_t file = 0; file < std::ssize(files); ++file) {
    Segment segment{.file = file, .bytes = files[file].bytes};
    if (range.segments.empty()) {
      std::optional<Passage> first = SegmentReader(*collection, segment).next();
      if (!first)
        continue;
      range.leadingTokens = first->isSeparated ? 1 : 0;
    }
    range.segments.push_back(segment);
  }
  if (range.segments.empty())
    fail("{} is empty, or has only blank documents: 0 tokens. Pass a file that holds the data",
         range.name);
  return range;
}

int64_t StreamRange::countBytes() const {
  int64_t bytes = 0;
  for (const Segment &segment : segments)
    bytes += segment.bytes;
  return bytes;
}

void StreamRange::cutForShuffling(int64_t least) {
  const std::vector<SourceFile> &files = collection->sources.files;
  int64_t mostBytes = std::max(countBytes() / least, kSmallestSegmentBytes);
  auto countWanted = [&](const Segment &segment) {
    return countParts(files[segment.file], segment.bytes, mostBytes);
  };
  // The files of one corpus are alike, so one speaks for those of its extension.
  std::map<Path, double> usefulShares;
  std::vector<Segment> cut;
  for (const Segment &segment : segments) {
    const SourceFile &file = files[segment.file];
    int64_t parts = countWanted(segment);
    if (parts > 1) {
      auto [known, isNew] = usefulShares.try_emplace(Path(file.name).extension());
      if (isNew)
        known->second =
            findUsefulShare(*collection, segment.file, countParts(file, file.bytes, mostBytes));
      parts = std::max<int64_t>(std::llround(known->second * static_cast<double>(parts)), 1);
    }
    appendParts(segment, file.bytes, parts, cut);
  }
  segments = std::move(cut);
}

SegmentReader::SegmentReader(const Collection &collection, const Segment &segment,
                             std::optional<Cursor> start)
    : segment(segment), reader(openPassages(collection, segment.file)),
      begin(segment.fromShare > 0 ? locate(segment.fromShare) : segment.begin),
      end(segment.toShare < 1 ? locate(segment.toShare) : segment.end) {
  isDone = begin.offset >= end.offset && segment.extraTokens == 0;
  if (!isDone)
    reader->seek(start.value_or(begin));
}

Cursor SegmentReader::locate(double share) {
  return std::ranges::min(reader->locate(share, /*isRough=*/true), segment.end, {},
                          &Cursor::offset);
}

std::optional<Passage> SegmentReader::next() {
  if (isDone || (reader->tell().offset >= end.offset && segment.extraTokens == 0))
    return std::nullopt;
  std::optional<Passage> passage = reader->next(end.offset);
  if (!passage || passage->offset >= end.offset) {
    isDone = true;
    if (!passage || segment.extraTokens == 0)
      return std::nullopt;
    passage->endToken = segment.extraTokens;
  }
  if (isFirst(*passage))
    passage->firstToken = segment.lackingTokens;
  return passage;
}

} // namespace eve::runtime

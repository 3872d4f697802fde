#include "runtime/data/JsonLines.h"

#include "runtime/support/Error.h"
#include "runtime/support/Sniff.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <set>

namespace eve::runtime {
namespace {

/// Far more than any row, and a bound on what a file with no line ends can make us hold.
constexpr int64_t kLongestLine = 256 << 20;

/// Data that cannot be read yet counts too, so that it is refused rather than left out in silence.
bool holdsRecords(Path path) {
  auto getExtension = [&] { return toLowerCase(path.extension().string()); };
  if (std::set<std::string>{".gz", ".zst", ".xz", ".bz2"}.contains(getExtension()))
    path.replace_extension();
  return std::set<std::string>{".jsonl", ".ndjson", ".parquet"}.contains(getExtension());
}

/// `visited` keeps links from leading round in a circle.
void collect(const Path &folder, std::set<Path> &visited, std::vector<Path> &paths) {
  std::error_code error;
  if (!visited.insert(std::filesystem::canonical(folder, error)).second)
    return;
  std::set<Path> children;
  for (std::filesystem::directory_iterator child(folder, error), end; !error && child != end;
       child.increment(error))
    if (!child->path().filename().string().starts_with('.'))
      children.insert(child->path());
  if (error)
    failOnPath("read", folder, error.value());
  for (const Path &child : children) {
    if (is_directory(child, error))
      collect(child, visited, paths);
    else if (holdsRecords(child))
      paths.push_back(child);
  }
}

void refuseOtherKinds(const File &file) {
  std::string head = file.readText(0, kHeadBytes), path = file.getPath().string();
  FileKind kind = sniff(head);
  refusePlaceholder(path, kind);
  if (kind == FileKind::Parquet)
    fail("{} is a Parquet file, which this version cannot read. Write its rows as JSON lines",
         path);
  if (std::string_view problem = explainForeign(kind); !problem.empty())
    fail("{} {}", path, problem);
  if (head.find('\0') != std::string::npos)
    fail("{} is not UTF-8 text. This model has `rows`, so its data is JSON lines, one record on "
         "each",
         path);
}

/// A line ends with LF, CRLF or CR, or with the file.
void forEachLine(const File &file,
                 const std::function<void(std::string_view, int64_t offset, int64_t line)> &visit) {
  std::string text;
  int64_t start = 0, line = 1, size = file.getSize();
  bool followsReturn = false;
  for (int64_t offset = 0; offset < size; offset += kChunkBytes) {
    std::string chunk = file.readText(offset, kChunkBytes);
    for (auto next = chunk.begin(); next != chunk.end();) {
      auto end = std::find_if(next, chunk.end(), [](char c) { return c == '\n' || c == '\r'; });
      text.append(next, end);
      if (std::ssize(text) > kLongestLine)
        fail("{}:{}: this line is longer than {}. Write one record on each line",
             file.getPath().string(), line, formatBytes(kLongestLine));
      if (end == chunk.end())
        break;
      if (*end == '\r' || !followsReturn || !text.empty())
        visit(text, start, line++);
      followsReturn = *end == '\r';
      text.clear();
      next = end + 1;
      start = offset + (next - chunk.begin());
    }
  }
  visit(text, start, line);
}

} // namespace

JsonLines::JsonLines(std::span<const std::string> sources) : name(sources.front()) {
  if (sources.size() > 1)
    name += " and " + formatCount(std::ssize(sources) - 1, "more source");
  for (const std::string &source : sources) {
    if (std::error_code unknown; !is_directory(Path(source), unknown)) {
      paths.emplace_back(source);
      continue;
    }
    size_t before = paths.size();
    std::set<Path> visited;
    collect(source, visited, paths);
    if (paths.size() == before)
      fail("{} holds no .jsonl file. Check the path, or name the files themselves", source);
  }
}

void JsonLines::forEach(const std::function<void(std::string_view, const Address &)> &visit) const {
  for (uint32_t index = 0; index < paths.size(); ++index) {
    File file = File::openToRead(paths[index]);
    refuseOtherKinds(file);
    forEachLine(file, [&](std::string_view text, int64_t offset, int64_t line) {
      // Files that were joined with `cat` have such marks further down too.
      size_t mark = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
      text.remove_prefix(mark);
      if (text.find_first_not_of(" \t") == std::string_view::npos)
        return;
      withContext(fmt::format("{}:{}", paths[index].string(), line), [&] {
        visit(text,
              {offset + static_cast<int64_t>(mark), static_cast<uint32_t>(text.size()), index});
      });
    });
  }
}

std::string JsonLines::read(const Address &address) {
  if (!openFile || openFile->getPath() != getPath(address))
    openFile.emplace(File::openToRead(getPath(address)));
  return openFile->readText(address.offset, address.bytes);
}

} // namespace eve::runtime

#include "runtime/hub/Id.h"

#include "runtime/hub/Cache.h"
#include "runtime/hub/Hub.h"
#include "runtime/support/Error.h"

#include <algorithm>

namespace eve::runtime {
namespace hub {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kLongestName = 96;

/// Takes what comes before the first of `ends` off the front of `text`.
std::string_view takeUntil(std::string_view &text, std::string_view ends) {
  std::string_view front = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(front.size());
  return front;
}

bool take(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// The hub's rule for owners and repositories.
bool isName(std::string_view name) {
  auto isWord = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  auto isInner = [&](char letter) { return isWord(letter) || letter == '-' || letter == '.'; };
  return !name.empty() && name.size() <= kLongestName && isWord(name.front()) &&
         isWord(name.back()) && std::ranges::all_of(name, isInner) && name.find("--") == kNowhere &&
         name.find("..") == kNowhere;
}

bool takeRepository(std::string_view &text, Id &id) {
  id.repository = takeUntil(text, "/@:");
  if (!isName(id.repository))
    return false;
  if (text == "/" || !take(text, "/"))
    return true;
  std::string_view name = takeUntil(text, "/@:");
  id.repository.append("/").append(name);
  return isName(name);
}

/// The hub's own refs have slashes, and any other slash in a revision is written %2F.
std::string takeRevision(std::string_view &text) {
  std::string revision;
  for (std::string_view prefix : {"refs/pr/", "refs/convert/"})
    if (take(text, prefix))
      revision = prefix;
  revision += takeUntil(text, "/@:");
  for (size_t place = 0; (place = revision.find("%2F")) != kNowhere;)
    revision.replace(place, 3, "/");
  return revision;
}

std::string escapeSlashes(std::string revision) {
  for (size_t place = 0; (place = revision.find('/')) != kNowhere;)
    revision.replace(place, 1, "%2F");
  return revision;
}

bool hasFileSuffix(const Path &name) {
  constexpr std::string_view kSuffixes[] = {
      ".bin",     ".ckpt", ".csv", ".gz",          ".json",     ".jsonl", ".md",  ".model", ".npy",
      ".parquet", ".pt",   ".pth", ".safetensors", ".tiktoken", ".txt",   ".zip", ".zst"};
  return std::ranges::count(kSuffixes, name.extension().string()) > 0;
}

bool isHere(const Path &path) {
  std::error_code unknown;
  return exists(std::filesystem::symlink_status(path, unknown));
}

bool isCached(Id id) {
  return std::ranges::any_of(std::array{Kind::Model, Kind::Dataset}, [&](Kind kind) {
    id.kind = kind;
    return isHere(Cache(id).getFolder());
  });
}

} // namespace

std::optional<Id> Id::parse(std::string_view text, Kind kind) {
  Id id{.kind = kind};
  bool hasScheme = take(text, "hf://");
  if (hasScheme && !take(text, "datasets/"))
    take(text, "models/");
  if (!takeRepository(text, id))
    return std::nullopt;
  id.mayBePath = !hasScheme && !text.starts_with('@') && text.find(':') == kNowhere;
  if (take(text, "@")) {
    id.revision = takeRevision(text);
    if (take(text, "@"))
      id.commit = takeUntil(text, "/:");
    else if (isCommit(id.revision))
      id.commit = std::exchange(id.revision, kMainBranch);
  }
  if (take(text, "/"))
    id.path = takeUntil(text, ":");
  if (id.path.ends_with('/'))
    id.path.pop_back();
  if (take(text, ":"))
    id.subset = takeUntil(text, ":");
  if (take(text, ":"))
    id.split = takeUntil(text, ":");
  bool isValid = text.empty() && staysInside(id.revision) &&
                 (id.path.empty() || staysInside(id.path)) &&
                 (id.commit.empty() || isCommit(id.commit));
  return isValid ? std::optional(id) : std::nullopt;
}

Id Id::read(std::string_view text, Kind kind) {
  std::optional<Id> id = parse(text, kind);
  if (!id || (kind == Kind::Model && !(id->subset + id->split).empty()))
    failUsage("{} is neither a file nor an id on the hub, which is written "
              "OWNER/NAME[@REVISION][/PATH]{}",
              text, kind == Kind::Dataset ? "[:SUBSET[:SPLIT]]" : "");
  return *id;
}

std::string Id::format() const {
  std::string text = repository;
  if (revision != kMainBranch)
    text += "@" + escapeSlashes(revision);
  if (!commit.empty())
    text += "@" + commit;
  if (!path.empty())
    text += "/" + path;
  if (!subset.empty() || !split.empty())
    text += ":" + subset;
  if (!split.empty())
    text += ":" + split;
  return text;
}

std::string Id::describe() const {
  return (kind == Kind::Model ? "the model " : "the data set ") + repository;
}

bool isHexadecimal(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == kNowhere;
}

bool staysInside(std::string_view path) {
  std::string framed = "/" + std::string(path) + "/";
  return framed.find("//") == kNowhere && framed.find("/./") == kNowhere &&
         framed.find("/../") == kNowhere && framed.find('\0') == kNowhere;
}

} // namespace hub

bool isHubId(const std::string &name) {
  if (name.starts_with("hf://"))
    return true;
  std::optional<hub::Id> id = hub::Id::parse(name, hub::Kind::Model);
  if (!id || hub::isHere(name))
    return false;
  // Names such as train.bin and runs/a, beside a folder runs, are far more often mistyped paths.
  bool looksLocal = hub::hasFileSuffix(id->repository) || hub::isHere(*Path(name).begin());
  return !id->commit.empty() || !looksLocal || hub::isCached(*id);
}

std::optional<std::string> pinLike(const std::string &id, const std::string &pinned) {
  std::optional<hub::Id> wanted = hub::Id::parse(id, hub::Kind::Model);
  std::optional<hub::Id> known = hub::Id::parse(pinned, hub::Kind::Model);
  if (!wanted || !known || !wanted->commit.empty() || known->commit.empty() ||
      wanted->repository != known->repository || wanted->revision != known->revision)
    return std::nullopt;
  wanted->commit = known->commit;
  return wanted->format();
}

} // namespace eve::runtime

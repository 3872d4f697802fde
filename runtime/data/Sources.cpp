#include "runtime/data/Sources.h"

#include "runtime/support/Checksum.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace eve::runtime {
namespace {

// Checkpoints hold fingerprints, so these are part of their format.
constexpr int64_t kLargestReadWhole = 128 << 20;
constexpr int64_t kSamples = 512;
constexpr int64_t kSampleBytes = 16 << 10;
/// More files than this share their entries in a run's record.
constexpr int64_t kMostParts = 256;

std::vector<SourceFile> findSource(const std::string &name, const DatasetChoice &choice,
                                   Wanted wanted, Console &console) {
  if (isHubId(name))
    return listDataset(name, choice, console);
  std::vector<SourceFile> files = findLocalData(name, console, wanted);
  if (files.empty())
    files.push_back(findLocalFile(name)); // It says what is wrong with the path.
  return files;
}

/// Of all of `file` if `samples` is 0. The last sample is its end, where a compressed file has a
/// checksum of its own.
std::string checksumSource(const SourceFile &file, int64_t samples) {
  if (isRemote(file))
    return fmt::format("{} {}", file.bytes, file.version);
  if (samples == 0 || samples * kSampleBytes >= file.bytes)
    return checksumFile(file.path);
  File opened = File::openToRead(file.path);
  std::string taken = std::to_string(file.bytes);
  int64_t last = file.bytes - kSampleBytes, stride = last / std::max<int64_t>(samples - 1, 1);
  for (int64_t sample = 0; sample < samples; ++sample)
    taken += opened.readText(last - sample * stride, kSampleBytes);
  return checksumText(taken);
}

std::string nameGroup(std::span<const SourceFile> files) {
  const SourceFile &first = files.front();
  std::string name =
      isRemote(first) ? first.name : absolute(first.path).lexically_normal().string();
  if (files.size() == 1)
    return name;
  return fmt::format("{} or the next {}", name, formatCount(std::ssize(files) - 1, "file"));
}

} // namespace

Sources findSources(std::span<const std::string> names, const DatasetChoice &choice, Wanted wanted,
                    Console &console) {
  Sources sources{.name = names.front()};
  if (names.size() > 1)
    sources.name += " and " + formatCount(std::ssize(names) - 1, "more source");
  for (const std::string &name : names)
    std::ranges::move(findSource(name, choice, wanted, console), std::back_inserter(sources.files));
  return sources;
}

Dataset::Identity identifyFiles(std::span<const SourceFile> files) {
  int64_t count = std::ssize(files), localBytes = 0;
  for (const SourceFile &file : files)
    localBytes += isRemote(file) ? 0 : file.bytes;
  int64_t samples = localBytes <= kLargestReadWhole ? 0 : std::max<int64_t>(kSamples / count, 1);

  Dataset::Identity identity;
  std::string all;
  int64_t perPart = (count + kMostParts - 1) / kMostParts;
  for (int64_t first = 0; first < count; first += perPart) {
    std::span group = files.subspan(first, std::min(perPart, count - first));
    std::string checksums;
    for (const SourceFile &file : group)
      checksums += checksumSource(file, samples);
    identity.parts[nameGroup(group)] = checksumText(checksums);
    all += checksums;
  }
  identity.fingerprint = checksumText(all);
  return identity;
}

} // namespace eve::runtime

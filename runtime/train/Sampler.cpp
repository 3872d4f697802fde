#include "runtime/train/Sampler.h"

#include "runtime/program/Abi.h"
#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Random.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace eve::runtime {

int32_t chooseToken(std::span<const float> logits, const SamplingOptions &options, double uniform) {
  auto best = std::ranges::max_element(logits);
  if (!std::isfinite(*best) || std::ranges::any_of(logits, [](float x) { return std::isnan(x); }))
    fail("the model's logits are not finite. Its weights have diverged; use an earlier checkpoint");
  if (options.temperature == 0)
    return static_cast<int32_t>(best - logits.begin());

  std::vector<int32_t> ids(logits.size());
  std::iota(ids.begin(), ids.end(), 0);
  if (options.topK > 0 && options.topK < std::ssize(ids)) {
    std::ranges::partial_sort(ids, ids.begin() + options.topK, {},
                              [&](int32_t id) { return std::pair(-logits[id], id); });
    ids.resize(options.topK);
  }
  std::vector<double> cumulative;
  cumulative.reserve(ids.size());
  double total = 0;
  for (int32_t id : ids) {
    total += std::exp((logits[id] - *best) / options.temperature);
    cumulative.push_back(total);
  }
  auto chosen = std::upper_bound(cumulative.begin(), cumulative.end() - 1, uniform * total);
  return ids[chosen - cumulative.begin()];
}

std::vector<std::string_view> getGeneratingEntries(const program::Program &program) {
  using namespace abi::entry;
  return addCopies(program, std::array{kPredict, kPrefill, kDecode});
}

Sampler::Sampler(const program::Program &program, Device &device, Team &team,
                 const Vocabulary &vocabulary, const SamplingOptions &options,
                 std::span<const int32_t> prompt)
    : device(device), team(team), blockSize(program.block_size()),
      hasCaches(hasEntry(program, abi::entry::kDecode)), vocabulary(vocabulary), options(options),
      context(prompt.begin(), prompt.end()),
      logits(std::max<int64_t>(vocabulary.size, vocabulary.end.value_or(0) + 1)) {}

void Sampler::runModel() {
  // A token alone reads all the weights, which takes about as long as this many in a whole block.
  constexpr int64_t kCostAlone = 32;
  bool hasMoved = std::ssize(context) > blockSize;
  if (hasMoved) {
    context.erase(context.begin(), context.end() - blockSize);
    cached = 0;
  }
  auto run = [&](std::string_view entry, int64_t position) {
    device.set(abi::variable::kPosition, static_cast<int32_t>(position));
    device.run(entry);
    cached = position + 1;
  };
  int64_t length = std::ssize(context);
  device.write(abi::variable::kPrompt, std::as_bytes(std::span(context).subspan(cached)),
               cached * static_cast<int64_t>(sizeof(int32_t)));
  if (!hasCaches)
    run(abi::entry::kPredict, length - 1);
  else if (hasMoved || length - cached > std::max<int64_t>(blockSize / kCostAlone, 1))
    run(abi::entry::kPrefill, length - 1);
  while (cached < length)
    run(abi::entry::kDecode, cached);
}

std::optional<int32_t> Sampler::next() {
  runModel();
  device.read(abi::variable::kLogits, std::as_writable_bytes(std::span(logits)), 0);
  if (std::ssize(logits) > vocabulary.size)
    std::fill(logits.begin() + vocabulary.size, logits.end() - 1, -INFINITY);
  double uniform = drawUniform(options.seed, RandomUse::Sampling, draws++);
  // Ranks on unlike machines could round differently, and then go on with different texts.
  int32_t id =
      std::stoi(team.tell([&] { return std::to_string(chooseToken(logits, options, uniform)); }));
  context.push_back(vocabulary.offset + id);
  return id == vocabulary.end ? std::nullopt : std::optional(id);
}

} // namespace eve::runtime

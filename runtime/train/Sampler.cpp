#include "runtime/train/Sampler.h"

#include "runtime/program/Abi.h"
#include "runtime/support/Error.h"
#include "runtime/support/Random.h"

#include <algorithm>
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

Sampler::Sampler(Device &device, Team &team, int64_t blockSize, int64_t ids,
                 const SamplingOptions &options, std::span<const int32_t> prompt)
    : device(device), team(team), blockSize(blockSize), options(options),
      context(prompt.begin(), prompt.end()), logits(ids) {}

int32_t Sampler::next() {
  if (std::ssize(context) > blockSize)
    context.erase(context.begin(), context.end() - blockSize);
  device.write(abi::variable::kPrompt, std::as_bytes(std::span(context)), 0);
  device.set<int32_t>(abi::variable::kPosition, context.size() - 1);
  device.run(abi::entry::kPredict);
  device.read(abi::variable::kLogits, std::as_writable_bytes(std::span(logits)), 0);
  double uniform = drawUniform(options.seed, RandomUse::Sampling, draws++);
  // Ranks on unlike machines could round differently, and then go on with different texts.
  std::string id = team.tell([&] { return std::to_string(chooseToken(logits, options, uniform)); });
  return context.emplace_back(std::stoi(id));
}

} // namespace eve::runtime

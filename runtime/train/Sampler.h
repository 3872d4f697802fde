#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"

#include <optional>

namespace eve::runtime {

struct SamplingOptions {
  /// 0 takes the likeliest token.
  double temperature = 1;
  /// 0 for no limit.
  int64_t topK = 0;
  int64_t seed = 0;
};

/// `uniform` is in [0, 1).
int32_t chooseToken(std::span<const float> logits, const SamplingOptions &options, double uniform);

/// The ids that a model may write.
struct Vocabulary {
  /// All below this.
  int64_t size = 0;
  /// And this one, which ends the text.
  std::optional<int32_t> end;
  /// What makes an id the token that the model then reads.
  int32_t offset = 0;
};

/// Those that a `Sampler` runs. Empty if the model cannot generate.
std::vector<std::string_view> getGeneratingEntries(const program::Program &program);

/// Continues a sequence. Once that outgrows the block, each token takes a pass over all of the last
/// block, since every position in it has moved.
class Sampler {
public:
  /// `device` has not generated yet, and `prompt` is not empty.
  Sampler(const program::Program &program, Device &device, Team &team, const Vocabulary &vocabulary,
          const SamplingOptions &options, std::span<const int32_t> prompt);

  /// Empty at the end of the text.
  std::optional<int32_t> next();

private:
  void runModel();

  Device &device;
  Team &team;
  int64_t blockSize;
  bool hasCaches;
  Vocabulary vocabulary;
  SamplingOptions options;
  std::vector<int32_t> context;
  /// How much of `context` the caches hold.
  int64_t cached = 0;
  std::vector<float> logits;
  int64_t draws = 0;
};

} // namespace eve::runtime

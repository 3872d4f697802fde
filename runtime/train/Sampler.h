#pragma once

#include "runtime/cluster/Team.h"
#include "runtime/device/Device.h"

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

/// Continues a sequence, running the whole model over its last `blockSize` tokens for each new one.
class Sampler {
public:
  /// It chooses only ids below `ids`. `prompt` is not empty.
  Sampler(Device &device, Team &team, int64_t blockSize, int64_t ids,
          const SamplingOptions &options, std::span<const int32_t> prompt);

  int32_t next();

private:
  Device &device;
  Team &team;
  int64_t blockSize;
  SamplingOptions options;
  std::vector<int32_t> context;
  std::vector<float> logits;
  int64_t draws = 0;
};

} // namespace eve::runtime

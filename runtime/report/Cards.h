// The makers' figures for common cards.
#pragma once

#include <span>
#include <string_view>

namespace eve::runtime {

struct CardSheet {
  /// As the driver gives it.
  std::string_view name;
  /// Without tensor cores, as our fp32 kernels are.
  double fp32Teraflops;
  /// Of bf16 or fp16 with sums in fp32, and without sparsity.
  double narrowTeraflops;
  double gigabytesPerSecond;

  double getFlops(std::string_view precision) const {
    return 1e12 * (precision == "fp32" ? fp32Teraflops : narrowTeraflops);
  }
  double getBandwidth() const { return 1e9 * gigabytesPerSecond; }
};

std::span<const CardSheet> getCardSheets();

} // namespace eve::runtime

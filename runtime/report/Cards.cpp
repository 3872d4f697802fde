#include "runtime/report/Cards.h"

namespace eve::runtime {

static constexpr CardSheet kCards[] = {
    {"NVIDIA A100-SXM4-40GB", 19.5, 312, 1555},
    {"NVIDIA A100-SXM4-80GB", 19.5, 312, 2039},
    {"NVIDIA A100-PCIE-40GB", 19.5, 312, 1555},
    {"NVIDIA A100 80GB PCIe", 19.5, 312, 1935},
    {"NVIDIA A10", 31.2, 125, 600},
    {"NVIDIA A40", 37.4, 149.7, 696},
    {"NVIDIA L4", 30.3, 121, 300},
    {"NVIDIA L40", 90.5, 181, 864},
    {"NVIDIA L40S", 91.6, 362, 864},
    {"NVIDIA H100 80GB HBM3", 66.9, 989.4, 3350},
    {"NVIDIA H100 PCIe", 51.2, 756, 2000},
    {"NVIDIA H100 NVL", 60, 835, 3900},
    {"NVIDIA H200", 66.9, 989.4, 4800},
    {"NVIDIA H200 NVL", 60, 835, 4800},
    {"NVIDIA B200", 75, 2250, 7700},
    {"NVIDIA RTX A6000", 38.7, 154.8, 768},
    {"NVIDIA GeForce RTX 3090", 35.6, 71, 936},
    {"NVIDIA GeForce RTX 4090", 82.6, 165.2, 1008},
    {"NVIDIA GeForce RTX 5090", 104.8, 209.5, 1792},
};

std::span<const CardSheet> getCardSheets() { return kCards; }

} // namespace eve::runtime

#include "runtime/cuda/Card.h"

#include "runtime/support/Error.h"

#include <algorithm>
#include <array>

namespace eve::runtime {
namespace {

int getAttribute(cu::DeviceAttribute attribute, int device) {
  int value = 0;
  cu::getDriver().getDeviceAttribute(&value, attribute, device);
  return value;
}

int getArch(int device) {
  using enum cu::DeviceAttribute;
  return 10 * getAttribute(ComputeCapabilityMajor, device) +
         getAttribute(ComputeCapabilityMinor, device);
}

} // namespace

int countCards() {
  int count = 0;
  cu::getDriver().countDevices(&count);
  return std::max(count, 1); // Without a card the driver does not start.
}

int getCardArch() {
  int device = 0;
  cu::getDriver().getCurrentDevice(&device);
  return getArch(device);
}

std::string nameUsableCard(int ordinal) {
  constexpr int kOldestArch = 80;
  int device = 0;
  cu::getDriver().getDevice(&device, ordinal);
  std::array<char, 256> name{};
  cu::getDriver().getDeviceName(name.data(), name.size() - 1, device);
  if (int arch = getArch(device); arch < kOldestArch)
    fail("{} is too old, at sm_{}: use a card of sm_{} or later (A100, RTX 30 and all newer ones), "
         "or compile the model with --target cpu",
         name.data(), arch, kOldestArch);
  return name.data();
}

Card::Card(int ordinal) : name(nameUsableCard(ordinal)) {
  const cu::Driver &driver = cu::getDriver();
  driver.getDevice(&device, ordinal);
  std::array<char, 256> text{};
  driver.getBusId(text.data(), text.size() - 1, device);
  busId = text.data();

  arch = getArch(device);
  sharedBytes = getAttribute(cu::DeviceAttribute::MaxSharedMemoryPerBlockOptin, device);

  // The libraries work in the current context, so this comes before their handles.
  cu::Context context = nullptr;
  driver.retainContext(&context, device);
  driver.setContext(context);
}

Card::~Card() { cu::getDriver().releaseContext.unchecked(device); }

int64_t Card::getFreeBytes() const {
  size_t free = 0;
  size_t total = 0;
  cu::getDriver().getMemoryInfo(&free, &total);
  return static_cast<int64_t>(free);
}

} // namespace eve::runtime

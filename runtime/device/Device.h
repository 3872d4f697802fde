#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace eve::runtime {

enum class MemoryCheck : uint8_t {
  None,
  /// Fills the arena, the workspace and all scratch with NaN before each entry.
  Poison,
  /// Gives each buffer and variable memory of its own. On the CPU it is poisoned, and lies between
  /// guard bytes that are checked after each launch. On a card it has its exact size and is left
  /// unwritten, for compute-sanitizer or eve-sim to watch.
  Guard,
};

/// The time spent in one kernel, over all its launches from one entry.
struct KernelTime {
  std::string entry;
  std::string kernel;
  /// Of its first launch.
  std::string source;
  int64_t launches = 0;
  std::vector<double> phaseSeconds;
};

/// What a device spends a training step on.
enum class StepPhase : uint8_t { Forward, Backward, Update, Communication };

/// In seconds.
struct PhaseTimes {
  double &operator[](StepPhase phase) { return seconds[static_cast<size_t>(phase)]; }
  double operator[](StepPhase phase) const { return seconds[static_cast<size_t>(phase)]; }

  std::array<double, 4> seconds{};
};

/// Holds a program's variables and runs its entries. Calls take effect in the order they are made.
/// `write`, `run` and `readLater` may return before they have. Of a variable that is shared out, a
/// device holds only the rank's share, from offset 0.
class Device {
public:
  /// Waits for what was read, and copies it out. It must not outlive the device.
  using PendingRead = std::function<void(std::span<std::byte> data)>;

  virtual ~Device() = default;

  /// "2 threads", or a card's name.
  virtual std::string describe() const = 0;
  /// Lines for a report of a fault: the versions of libraries, and how entries have been run.
  virtual std::vector<std::string> getDetails() const { return {}; }
  /// Whether it works on while the host does something else.
  virtual bool isAsynchronous() const { return false; }

  /// Copies `data` into a variable, `offset` bytes from its start.
  virtual void write(std::string_view variable, std::span<const std::byte> data,
                     int64_t offset) = 0;
  /// Fills `data` from a variable, `offset` bytes from its start.
  virtual void read(std::string_view variable, std::span<std::byte> data, int64_t offset) = 0;
  /// Reads the first `bytes` that a variable holds at this point, without waiting for them.
  virtual PendingRead readLater(std::string_view variable, int64_t bytes) {
    std::vector<std::byte> kept(bytes);
    read(variable, kept, 0);
    return [kept](std::span<std::byte> data) { std::ranges::copy(kept, data.begin()); };
  }
  virtual void run(std::string_view entry) = 0;

  /// Whether the micro-steps from now on are the last of their step, and so sum gradients over
  /// ranks. At first they are.
  virtual void setLastMicroStep(bool isLast) {}

  /// The time of the micro-steps and updates since the last call. Ask the result only when a later
  /// read has arrived, so that it never waits. It must not outlive the device.
  virtual std::function<PhaseTimes()> takeTimes() {
    return [] { return PhaseTimes{}; };
  }
  /// Empty unless the device was asked to profile.
  virtual std::vector<KernelTime> getProfile() const { return {}; }

  template <typename T>
  void set(std::string_view variable, T value) {
    write(variable, std::as_bytes(std::span(&value, 1)), 0);
  }
  template <typename T>
  T get(std::string_view variable) {
    T value{};
    read(variable, std::as_writable_bytes(std::span(&value, 1)), 0);
    return value;
  }
  template <typename T>
  std::function<T()> getLater(std::string_view variable) {
    return [collect = readLater(variable, sizeof(T))] {
      T value{};
      collect(std::as_writable_bytes(std::span(&value, 1)));
      return value;
    };
  }
};

} // namespace eve::runtime

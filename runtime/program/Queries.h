// What the runtime asks of a program.
#pragma once

#include "runtime/program/Part.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace eve::program {
class Program;
class Variable;
} // namespace eve::program

namespace eve::runtime {

/// Its name and description.
std::string getTitle(const program::Program &program);

/// A tensor of a file, and the place where it lies in a variable as one device would have it.
struct TensorSlot {
  /// It is saved under the first, and loads from any.
  std::vector<std::string> names;
  /// As safetensors spells it.
  std::string dtype;
  std::vector<int64_t> shape;
  std::string variable;
  int64_t offset = 0;
  int64_t bytes = 0;
  /// What this rank has of the variable, if that is not all of it.
  std::optional<Part> part;
};

/// As safetensors spells it.
std::string getDtype(const program::Variable &variable);
/// 0 for the types that no model can load, whose size does not matter.
int64_t getDtypeBytes(std::string_view dtype);
Sharding getSharding(const program::Variable &variable);

/// What a weights file holds of `variable`.
std::vector<TensorSlot> getTensorSlots(const program::Variable &variable, const Place &place = {});
/// What a weights file holds.
std::vector<TensorSlot> getWeightSlots(const program::Program &program, const Place &place = {});
/// What a checkpoint holds besides: each other variable of state, whole and flat.
std::vector<TensorSlot> getStateSlots(const program::Program &program, const Place &place = {});
bool holdsAllWeights(const program::Program &program, const Place &place);
int64_t getTotalBytes(std::span<const TensorSlot> slots);

struct ParameterCount {
  int64_t all = 0;
  int64_t trained = 0;
};
/// Of the whole model, on any mesh.
ParameterCount countParameters(const program::Program &program);

/// Without `abi::variable::kMetricPrefix`.
std::vector<std::string> getMetricNames(const program::Program &program);

bool isForCuda(const program::Program &program);
bool hasEntry(const program::Program &program, std::string_view entry);
/// Those of `entries` that the program has, with their copies for shorter rows.
std::vector<std::string_view> addCopies(const program::Program &program,
                                        std::span<const std::string_view> entries);
bool hasLossScale(const program::Program &program);
/// Whether any of `entries` reads or writes `variable`.
bool usesVariable(const program::Program &program, std::span<const std::string_view> entries,
                  std::string_view variable);
/// Whether `entry` reads or writes any variable of state, other than the loss scale.
bool usesState(const program::Program &program, std::string_view entry);
/// The same, of state that weights files do not hold.
bool usesUnsavedState(const program::Program &program, std::string_view entry);
double getFlops(const program::Program &program, std::string_view entry);

/// In bytes.
struct MemoryUse {
  int64_t parameters = 0;
  int64_t gradients = 0;
  int64_t state = 0;
  /// Activations, inputs and what kernels need while they run.
  int64_t working = 0;
  /// What a CUDA program has offloaded. The others, and the total, leave it out.
  int64_t onHost = 0;

  int64_t getTotal() const { return parameters + gradients + state + working; }
};
/// What running `entries` touches on one rank.
MemoryUse getMemoryUse(const program::Program &program, std::span<const std::string_view> entries,
                       int threads, const Place &place = {});
/// With one thread. Each further one adds a little scratch.
MemoryUse getTrainingMemory(const program::Program &program, const Place &place);

} // namespace eve::runtime

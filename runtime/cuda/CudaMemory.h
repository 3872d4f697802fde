#pragma once

#include "runtime/cuda/Card.h"
#include "runtime/program/Mesh.h"
#include "runtime/program/program.pb.h"

#include <map>
#include <span>
#include <vector>

namespace eve::runtime {

struct CardRegion {
  CardRegion from(int64_t offset) const {
    return {start + offset, bytes - offset, host ? host + offset : nullptr};
  }

  cu::Pointer start = 0;
  int64_t bytes = 0;
  /// Set if it lies in the host's memory, which kernels then reach over the bus.
  std::byte *host = nullptr;
};

/// Gives what some of a program's entries use its address on a card.
class CudaMemory {
public:
  /// With `isolated`, each variable, buffer and size of workspace is an allocation of its own.
  /// Variables are cleared in `stream`.
  CudaMemory(const program::Program &program, std::span<const int> entries, const Place &place,
             bool isolated, cu::Stream stream);

  /// Lasts as long as the object, and is not cleared. No bytes have the address 0.
  CardRegion allocate(int64_t bytes);

  /// From the address to the end of its base.
  CardRegion resolve(int entry, const program::Address &address) const;
  cu::Pointer getWorkspace(const program::Launch &launch) const;

  /// Empty for one that these entries can do without.
  std::vector<CardRegion> variables;
  CardRegion constants;
  /// Empty if `isolated`.
  CardRegion arena;
  CardRegion workspace;

private:
  CardRegion allocateCleared(int64_t bytes, bool onHost, cu::Stream stream);
  void placeVariables(std::span<const int> entries, bool isolated, cu::Stream stream);
  void packTemporaries(std::span<const int> entries);
  void isolateTemporaries(std::span<const int> entries);
  int64_t getWorkspaceBytes(const program::Launch &launch) const;

  const program::Program &program;
  Place place;
  std::vector<cu::OwnedMemory> allocations;
  std::vector<cu::OwnedPinned> hostAllocations;
  /// By entry.
  std::map<int, std::vector<CardRegion>> buffers;
  /// By size, if `isolated`.
  std::map<int64_t, cu::Pointer> workspaces;
};

} // namespace eve::runtime

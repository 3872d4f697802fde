#pragma once

#include "runtime/cuda/CardEntry.h"
#include "runtime/cuda/CudaMemory.h"
#include "runtime/cuda/Gemm.h"
#include "runtime/cuda/Module.h"
#include "runtime/cuda/Staging.h"

#include <optional>

namespace eve::runtime {

/// Binds launches, of a program's own kernels and of the library's.
class CardKernels {
public:
  CardKernels(const program::Program &program, const Card &card, cu::Stream stream,
              Staging &staging);

  /// Takes from `memory` what the launch needs besides its arguments.
  CardStep bind(CudaMemory &memory, int entry, const program::Command &command);

  /// Where the kernels and the library come from.
  std::vector<std::string> getDetails() const;

private:
  using Phase = std::function<void()>;

  std::vector<Phase> bindPhases(CudaMemory &memory, int entry, const program::Launch &launch,
                                const program::Kernel &kernel);
  Phase bindGemm(const program::Gemm &gemm, std::span<const cu::Pointer> arguments,
                 int64_t instances);
  Phase bindGrid(const program::Grid &grid, std::vector<cu::Pointer> arguments, int64_t instances);

  const program::Program &program;
  cu::Stream stream;
  Staging &staging;
  std::optional<Module> module;
  std::optional<GemmLibrary> library;
  cu::Pointer libraryWorkspace = 0;
};

} // namespace eve::runtime

#include "runtime/cuda/CardKernels.h"

#include <fmt/core.h>

namespace eve::runtime {

CardKernels::CardKernels(const program::Program &program, const Card &card, cu::Stream stream,
                         Staging &staging)
    : program(program), stream(stream), staging(staging) {
  if (!program.cuda().ptx().empty())
    module.emplace(program.cuda(), card);
  if (std::ranges::any_of(program.kernels(), &program::Kernel::has_gemm))
    library.emplace();
}

CardStep CardKernels::bind(CudaMemory &memory, int entry, const program::Command &command) {
  const program::Kernel &kernel = program.kernels(static_cast<int>(command.launch().kernel()));
  CardStep step{&command, kernel.name()};
  nameErrors(command, step.name,
             [&] { step.phases = bindPhases(memory, entry, command.launch(), kernel); });
  return step;
}

std::vector<std::string> CardKernels::getDetails() const {
  std::vector<std::string> details;
  if (module)
    details.push_back("The kernels come from " + module->getOrigin());
  if (library)
    details.push_back(fmt::format("cuBLASLt {} comes from {}", lt::getBlas().getVersion.unchecked(),
                                  lt::getBlas().path));
  return details;
}

std::vector<CardKernels::Phase> CardKernels::bindPhases(CudaMemory &memory, int entry,
                                                        const program::Launch &launch,
                                                        const program::Kernel &kernel) {
  std::vector<cu::Pointer> arguments;
  for (const program::Address &address : launch.arguments())
    arguments.push_back(memory.resolve(entry, address).start);
  int64_t instances = std::max<int64_t>(launch.instances(), 1);
  if (kernel.has_gemm()) {
    if (libraryWorkspace == 0)
      libraryWorkspace = memory.allocate(GemmLibrary::kWorkspaceBytes).start;
    return {bindGemm(kernel.gemm(), arguments, instances)};
  }

  if (launch.instances() > 0) {
    std::span<const std::byte> table = std::as_bytes(std::span(arguments));
    cu::Pointer start = memory.allocate(std::ssize(table)).start;
    staging.write(start, table);
    arguments = {start};
  }
  arguments.push_back(memory.getWorkspace(launch));
  std::vector<Phase> phases;
  for (const program::Phase &phase : kernel.phases())
    if (phase.grid().blocks() > 0)
      phases.push_back(bindGrid(phase.grid(), arguments, instances));
  return phases;
}

CardKernels::Phase CardKernels::bindGemm(const program::Gemm &gemm,
                                         std::span<const cu::Pointer> arguments,
                                         int64_t instances) {
  std::vector<GemmLibrary::Call> calls;
  size_t each = arguments.size() / instances;
  for (size_t first = 0; first < arguments.size(); first += each)
    calls.push_back(library->prepare(gemm, arguments.subspan(first, each)));
  return [this, calls] {
    for (const GemmLibrary::Call &call : calls)
      library->run(call, libraryWorkspace, stream);
  };
}

CardKernels::Phase CardKernels::bindGrid(const program::Grid &grid,
                                         std::vector<cu::Pointer> arguments, int64_t instances) {
  return [this, &grid, instances, function = module.value().getFunction(grid),
          arguments = std::move(arguments)]() mutable {
    std::vector<void *> parameters;
    for (cu::Pointer &argument : arguments)
      parameters.push_back(&argument);
    cu::getDriver().launch(function, grid.blocks(), instances, 1, grid.threads(), 1, 1,
                           grid.shared_bytes(), stream, parameters.data(), nullptr);
  };
}

} // namespace eve::runtime

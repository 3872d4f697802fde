#include "runtime/cuda/CudaDevice.h"

#include "runtime/cuda/CudaMemory.h"
#include "runtime/cuda/Gemm.h"
#include "runtime/cuda/Module.h"
#include "runtime/cuda/Replay.h"
#include "runtime/cuda/Staging.h"
#include "runtime/program/Commands.h"
#include "runtime/program/Queries.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace eve::runtime {
namespace {

/// A launch with every address and function worked out. Each phase puts its work on the stream.
struct BoundLaunch {
  const program::Command *command;
  std::vector<std::function<void()>> phases;
};

struct BoundEntry {
  std::vector<BoundLaunch> launches;
  Replay replay;
  /// When profiling, by kernel.
  std::map<int64_t, KernelTime> times;
  int64_t timedRuns = 0;
};

cu::Owned<cu::Stream, &cu::Driver::destroyStream> createStream() {
  cu::Stream stream = nullptr;
  cu::getDriver().createStream(&stream, cu::kStreamNonBlocking);
  return cu::Owned<cu::Stream, &cu::Driver::destroyStream>(stream);
}

void checkMemory(const MemoryUse &use, const Card &card) {
  // For the library's workspace, its kernels, which it loads at their first use, and the graphs.
  constexpr int64_t kReserve = GemmLibrary::kWorkspaceBytes + (96 << 20);
  int64_t free = card.getFreeBytes();
  int64_t needed = use.getTotal() + kReserve;
  if (needed > free)
    fail("not enough memory on {}: this needs {} ({} of weights, {} of gradients and optimizer "
         "state, {} of activations) and {} is free, so compile {}, or end the card's other "
         "processes",
         card.name, formatBytes(needed), formatBytes(use.parameters),
         formatBytes(use.gradients + use.state), formatBytes(use.working), formatBytes(free),
         needed - use.working < free ? "with a smaller batch and raise --grad-accum"
                                     : "a smaller model");
}

class CudaDevice final : public Device {
public:
  CudaDevice(const program::Program &program, CudaOptions options)
      : program(program), options(std::move(options)), stream(createStream()),
        staging(stream.get()) {
    if (!program.cuda().ptx().empty())
      module.emplace(program.cuda(), card);
    if (std::ranges::any_of(program.kernels(), &program::Kernel::has_gemm))
      library.emplace();
  }

  /// Apart from the constructor, so that the destructor runs if it fails with work under way.
  void load() {
    std::vector<int> chosen;
    std::vector<std::string_view> names;
    for (int entry = 0; entry < program.entries_size(); ++entry) {
      const std::string &name = program.entries(entry).name();
      if (options.entries.empty() || std::ranges::count(options.entries, name) > 0) {
        chosen.push_back(entry);
        names.push_back(name);
      }
    }
    checkMemory(getMemoryUse(program, names, 0), card);
    memory.emplace(program, chosen, options.memoryCheck == MemoryCheck::Guard, stream.get());
    libraryWorkspace = memory->allocate(library ? GemmLibrary::kWorkspaceBytes : 0).start;
    staging.write(memory->constants.start, std::as_bytes(std::span(program.constants())));
    for (int index = 0; index < program.variables_size(); ++index)
      variables[program.variables(index).name()] = memory->variables[index];
    for (int entry : chosen) {
      BoundEntry &bound = entries[program.entries(entry).name()];
      for (const program::Command &command : program.entries(entry).commands())
        if (!isIdle(program.entries(entry), command, Place()))
          naming(command, [&] { bound.launches.push_back(bind(entry, command)); });
    }
  }

  ~CudaDevice() override { cu::getDriver().waitForStream.unchecked(stream.get()); }

  std::string describe() const override { return card.name; }

  std::vector<std::string> getDetails() const override {
    std::vector<std::string> details{fmt::format("The card is sm_{}, with a driver for CUDA {}",
                                                 card.arch,
                                                 cu::formatVersion(cu::getDriver().version))};
    if (module)
      details.push_back("The kernels come from " + module->getOrigin());
    if (library)
      details.push_back(fmt::format("cuBLASLt {} comes from {}",
                                    lt::getBlas().getVersion.unchecked(), lt::getBlas().path));
    auto graphs = std::ranges::count_if(
        entries, [](const auto &named) { return named.second.replay.hasGraph(); });
    details.push_back(fmt::format("{} of {} entries run as graphs", graphs, entries.size()));
    return details;
  }

  bool isAsynchronous() const override { return true; }

  void write(std::string_view variable, std::span<const std::byte> data, int64_t offset) override {
    staging.write(locate(variable, offset, std::ssize(data)), data);
  }

  void read(std::string_view variable, std::span<std::byte> data, int64_t offset) override {
    staging.read(locate(variable, offset, std::ssize(data)), data);
  }

  PendingRead readLater(std::string_view variable, int64_t bytes) override {
    return staging.readLater(locate(variable, 0, bytes), bytes);
  }

  void run(std::string_view name) override {
    auto found = entries.find(name);
    if (found == entries.end())
      fail("the program has no entry '{}'", name);
    BoundEntry &entry = found->second;
    if (options.memoryCheck == MemoryCheck::Poison)
      for (const CardRegion &region : {memory->arena, memory->workspace})
        if (region.bytes > 0)
          cu::getDriver().fill(region.start, 0xff, region.bytes, stream.get());
    if (options.profile)
      runTimed(name, entry);
    else if (options.graphs)
      entry.replay.run(name, stream.get(), [&] { enqueue(entry); });
    else
      enqueue(entry);
  }

  std::vector<KernelTime> getProfile() const override {
    std::vector<KernelTime> profile;
    for (const auto &[name, entry] : entries)
      for (const auto &[kernel, time] : entry.times)
        profile.push_back(time);
    return profile;
  }

private:
  const program::Kernel &getKernel(const program::Command &command) const {
    return program.kernels(static_cast<int>(command.launch().kernel()));
  }

  /// Says in any error of `action` which kernel it concerns.
  void naming(const program::Command &command, const std::function<void()> &action) const {
    try {
      action();
    } catch (const Error &error) {
      fail("kernel {} of {}: {}", getKernel(command).name(), command.source(), error.what());
    }
  }

  BoundLaunch bind(int entry, const program::Command &command) {
    const program::Launch &launch = command.launch();
    const program::Kernel &kernel = getKernel(command);
    std::vector<cu::Pointer> arguments;
    for (const program::Address &address : launch.arguments())
      arguments.push_back(memory->resolve(entry, address));
    int64_t instances = std::max<int64_t>(launch.instances(), 1);
    if (kernel.has_gemm())
      return {&command, {bindGemm(kernel.gemm(), arguments, instances)}};

    if (launch.instances() > 0) {
      std::span<const std::byte> table = std::as_bytes(std::span(arguments));
      cu::Pointer start = memory->allocate(std::ssize(table)).start;
      staging.write(start, table);
      arguments = {start};
    }
    arguments.push_back(memory->getWorkspace(launch));
    BoundLaunch bound{&command};
    for (const program::Phase &phase : kernel.phases())
      if (phase.grid().blocks() > 0)
        bound.phases.push_back(bindGrid(phase.grid(), arguments, instances));
    return bound;
  }

  std::function<void()> bindGemm(const program::Gemm &gemm, std::span<const cu::Pointer> arguments,
                                 int64_t instances) {
    std::vector<GemmLibrary::Call> calls;
    size_t each = arguments.size() / instances;
    for (size_t first = 0; first < arguments.size(); first += each)
      calls.push_back(library->prepare(gemm, arguments.subspan(first, each)));
    return [this, calls] {
      for (const GemmLibrary::Call &call : calls)
        library->run(call, libraryWorkspace, stream.get());
    };
  }

  std::function<void()> bindGrid(const program::Grid &grid, std::vector<cu::Pointer> arguments,
                                 int64_t instances) {
    return [this, &grid, instances, function = module.value().getFunction(grid),
            arguments = std::move(arguments)]() mutable {
      std::vector<void *> parameters;
      for (cu::Pointer &argument : arguments)
        parameters.push_back(&argument);
      cu::getDriver().launch(function, grid.blocks(), instances, 1, grid.threads(), 1, 1,
                             grid.shared_bytes(), stream.get(), parameters.data(), nullptr);
    };
  }

  cu::Pointer locate(std::string_view variable, int64_t offset, int64_t bytes) const {
    auto found = variables.find(variable);
    if (found == variables.end())
      fail("the program has no variable '{}'", variable);
    const CardRegion &region = found->second;
    if (offset < 0 || offset + bytes > region.bytes)
      fail("variable '{}' has {} bytes, not {} at offset {}", variable, region.bytes, bytes,
           offset);
    return region.start + offset;
  }

  void enqueue(const BoundEntry &entry, const std::function<void()> &afterPhase = [] {}) const {
    for (const BoundLaunch &launch : entry.launches) {
      for (const std::function<void()> &phase : launch.phases) {
        naming(*launch.command, phase);
        afterPhase();
      }
    }
  }

  /// Puts an event between each two phases, and waits for the last.
  void runTimed(std::string_view name, BoundEntry &entry) {
    const cu::Driver &driver = cu::getDriver();
    size_t next = 0;
    auto mark = [&] {
      if (next == marks.size())
        marks.push_back(cu::createEvent(cu::kEventDefault));
      driver.recordEvent(marks[next++].get(), stream.get());
    };
    mark();
    enqueue(entry, mark);
    driver.waitForStream(stream.get());

    if (++entry.timedRuns == 2) // The first run's times include the loading of code.
      entry.times.clear();
    next = 0;
    for (const auto &[command, phases] : entry.launches) {
      KernelTime fresh{std::string(name), getKernel(*command).name(), command->source(), 0,
                       std::vector<double>(phases.size())};
      KernelTime &time = entry.times.try_emplace(command->launch().kernel(), fresh).first->second;
      ++time.launches;
      for (double &seconds : time.phaseSeconds) {
        float milliseconds = 0;
        driver.getElapsedTime(&milliseconds, marks[next].get(), marks[next + 1].get());
        seconds += milliseconds / 1e3;
        ++next;
      }
    }
  }

  const program::Program &program;
  CudaOptions options;
  Card card;
  cu::Owned<cu::Stream, &cu::Driver::destroyStream> stream;
  Staging staging;
  std::optional<Module> module;
  std::optional<GemmLibrary> library;
  std::optional<CudaMemory> memory;
  cu::Pointer libraryWorkspace = 0;
  std::unordered_map<std::string_view, CardRegion> variables;
  std::map<std::string_view, BoundEntry> entries;
  std::vector<cu::OwnedEvent> marks;
};

} // namespace

std::unique_ptr<Device> createCudaDevice(const program::Program &program,
                                         const CudaOptions &options) {
  auto device = std::make_unique<CudaDevice>(program, options);
  device->load();
  return device;
}

} // namespace eve::runtime

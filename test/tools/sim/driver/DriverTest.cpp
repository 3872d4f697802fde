// Contexts, memory, modules and launches.
#include "test/tools/sim/driver/Client.h"

#include <elf.h>

#include <array>
#include <bit>
#include <csignal>
#include <thread>

namespace eve::sim::cuda {
namespace {

using Contexts = Client;
using Allocations = Client;
using Pinned = Client;
using Modules = Client;
using Launches = Client;

TEST_F(Contexts, EachThreadMustMakeItCurrent) {
  std::thread([&] {
    ctxSetCurrent(context);
    add(y, x, 2, stream);
  }).join();
  EXPECT_EQ(read(y), 3);
  EXPECT_STOPS("cuMemAlloc: no context is current", std::thread([] { allocate(4); }).join());
}

TEST_F(Contexts, TheLastReleaseDestroysEverything) {
  EXPECT_STOPS("cuMemAlloc: .*released", primaryCtxRelease(0), allocate(4));
  EXPECT_STOPS("cuStreamSynchronize: the stream was destroyed", primaryCtxRelease(0),
               primaryCtxRetain(&context, 0), streamSynchronize(stream));
  EXPECT_STOPS("not retained", primaryCtxRelease(0), primaryCtxRelease(0));
}

TEST_F(Contexts, AProcessUsesOneOfSeveralCards) {
  std::array<char, 16> first{}, second{};
  deviceGetBusId(first.data(), first.size(), 0);
  deviceGetBusId(second.data(), second.size(), 1);
  EXPECT_NE(first, second);
  EXPECT_STOPS("two cards at once", primaryCtxRetain(&context, 1));
}

TEST_F(Pinned, KernelsUseMappedMemoryInTurnWithTheHost) {
  void *host = nullptr;
  Pointer mapped = 0;
  memHostAlloc(&host, kBytes, kHostAllocDeviceMap);
  memHostGetDevicePointer(&mapped, host, 0);
  auto *words = static_cast<volatile int *>(host);
  std::fill_n(words, kWords, 5);
  add(mapped, mapped, 2, stream);
  memcpyHtoDAsync(y, host, kBytes, stream);
  EXPECT_STOPS("touched mapped memory while the card had work", words[0] = 0);
  EXPECT_EQ(read(y), 7);
  EXPECT_EQ(int(words[0]), 7);
}

TEST_F(Contexts, ErrorsHaveNames) {
  const char *name = nullptr;
  EXPECT_EQ(getErrorName(Result::OutOfMemory, &name), Result::Success);
  EXPECT_STREQ(name, "CUDA_ERROR_OUT_OF_MEMORY");
  EXPECT_EQ(getErrorString(Result(12345), &name), Result::InvalidValue);
  EXPECT_EQ(name, nullptr);
}

TEST_F(Allocations, CountAgainstTheCard) {
  size_t before = 0, after = 0, total = 0;
  memGetInfo(&before, &total);
  Pointer most = allocate(before - 100), more = 0;
  EXPECT_EQ(memAlloc(&more, 101), Result::OutOfMemory);
  memFree(most);
  memGetInfo(&after, &total);
  EXPECT_EQ(after, before);
}

TEST_F(Allocations, MisuseStops) {
  EXPECT_STOPS("cuMemAlloc: the size must not be 0", allocate(0));
  EXPECT_STOPS("cuMemFree: no live allocation", memFree(x + 4));
  EXPECT_STOPS("cuMemFree: no live allocation", memFree(x), memFree(x));
  EXPECT_STOPS("no live device allocation", memFree(x), read(x));
  EXPECT_STOPS("passes the end", memsetD32Async(y, 0, kWords + 1, stream));
  EXPECT_STOPS("aligned to 4", memsetD32Async(y + 2, 0, 1, stream));
  EXPECT_STOPS("overlap", memcpyDtoDAsync(x + 4, x, 8, stream));
  EXPECT_STOPS("a device address", memcpyHtoDAsync(y, std::bit_cast<void *>(x), 4, stream));
  EXPECT_STOPS("cuMemcpyDtoHAsync.*written", read(y));
}

TEST_F(Allocations, FillsAndCopies) {
  memsetD8Async(x, 0x11, 4, stream);
  memsetD16Async(x + 4, 0x2233, 2, stream);
  memsetD32Async(x + 8, 0x44556677, 1, stream);
  memcpyDtoDAsync(y, x, 16, stream);
  EXPECT_EQ(download<int>(y, 4), (std::vector{0x11111111, 0x22332233, 0x44556677, 1}));
}

TEST_F(Allocations, TheHostCannotDereferenceThem) {
  EXPECT_STOPS("host dereferenced the device address", *std::bit_cast<volatile int *>(x) = 0);
  // Other crashes stay crashes.
  EXPECT_EXIT(*std::bit_cast<volatile int *>(uintptr_t(8)) = 0, testing::KilledBySignal(SIGSEGV),
              "");
}

TEST_F(Allocations, APageableSourceIsFreeAtOnceButHasNotArrived) {
  std::vector<int> values(kWords, 7);
  EXPECT_STOPS("race between streams.*cuMemcpyHtoD", memcpyHtoD(x, values.data(), kBytes),
               add(y, x, 0, stream), ctxSynchronize());
  memcpyHtoDAsync(y, values.data(), kBytes, stream);
  values.assign(kWords, 8);
  EXPECT_EQ(read(y), 7);
}

TEST_F(Pinned, ASourceIsBusyUntilTheHostHasWaited) {
  int *staging = allocatePinned(2 * kBytes);
  std::fill_n(staging, kWords, 5);
  memcpyHtoDAsync(y, staging, kBytes, stream);
  eventRecord(event, stream);
  staging[kWords] = 6;
  EXPECT_STOPS("cuMemcpyHtoDAsync: the host changed byte 8", staging[2] = 6, ctxSynchronize());
  eventSynchronize(event);
  std::fill_n(staging, kWords, 6);
  EXPECT_EQ(read(y), 5);
}

TEST_F(Pinned, ATargetIsBusyUntilTheHostHasWaited) {
  int *staging = allocatePinned(2 * kBytes);
  volatile int *words = staging;
  memcpyDtoHAsync(staging, x, kBytes, stream);
  EXPECT_STOPS("cuMemcpyDtoHAsync: .*before the copy landed", (void)words[kWords - 1]);
  EXPECT_STOPS("before the copy landed", streamSynchronize(other), (void)words[0]);
  words[kWords] = 9;
#if defined(__x86_64__)
  EXPECT_STOPS("before the copy landed", (void)words[0]) << "after an access to the same page";
#endif
  streamSynchronize(stream);
  EXPECT_EQ(staging[kWords - 1], 1);
  EXPECT_EQ(staging[kWords], 9);
}

TEST_F(Pinned, OrderedCopiesMayShareABuffer) {
  int *staging = allocatePinned(kBytes);
  memcpyDtoHAsync(staging, x, kBytes, other);
  EXPECT_STOPS("races with cuMemcpyDtoHAsync", memcpyHtoDAsync(y, staging, kBytes, stream));
  order(other, stream);
  memcpyHtoDAsync(y, staging, kBytes, stream);
  EXPECT_EQ(read(y), 1);
}

TEST_F(Pinned, MisuseStops) {
  int *staging = allocatePinned(kBytes);
  EXPECT_STOPS("end of a pinned buffer", memcpyHtoDAsync(y, staging + 1, kBytes, stream));
  EXPECT_STOPS("no live pinned allocation", memFreeHost(staging + 1));
}

std::string replace(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST_F(Modules, PtxMayBeTooNewForTheDriverOrTheCard) {
  char log[20];
  JitOption options[] = {JitOption::ErrorLog, JitOption::ErrorLogBytes};
  void *values[] = {log, std::bit_cast<void *>(sizeof log)};
  EXPECT_EQ(moduleLoadDataEx(&module, replace(ptx, "8.0", "9.1").c_str(), 2, options, values),
            Result::UnsupportedPtxVersion);
  EXPECT_STREQ(log, "Unsupported .versio");
  EXPECT_EQ(moduleLoadData(&module, replace(ptx, "sm_80", "sm_90").c_str()), Result::InvalidPtx);
}

TEST_F(Modules, ACubinMustSuitTheCardAndIsThenRefused) {
  Elf64_Ehdr cubin{.e_ident = {0x7f, 'E', 'L', 'F', 2, 1, 1, 0x41, 8}, .e_machine = EM_CUDA};
  cubin.e_flags = 80 << 8;
  EXPECT_EQ(moduleLoadData(&module, &cubin), Result::NoBinaryForGpu);
  cubin.e_flags = 86 << 8;
  EXPECT_STOPS("cubin for sm_86 does not run on an sm_80", moduleLoadData(&module, &cubin));
  cubin.e_flags = 75 << 8;
  EXPECT_STOPS("cubin for sm_75", moduleLoadData(&module, &cubin));
}

TEST_F(Modules, MisuseStops) {
  EXPECT_EQ(moduleGetFunction(&addKernel, module, "absent"), Result::NotFound);
  EXPECT_STOPS("followed by a NUL", moduleLoadData(&module, (ptx + "\x7f\x01junk").c_str()));
  EXPECT_STOPS("neither a cubin nor PTX", moduleLoadData(&module, "kernels.ptx"));
  EXPECT_STOPS("the function was destroyed", moduleUnload(module), add(y, x, 0, stream));
}

TEST_F(Launches, KeepToTheLimits) {
  int addend = 0;
  void *parameters[] = {&y, &x, &addend};
  auto launch = [&](unsigned gridX, unsigned gridY, unsigned blockX, unsigned blockZ) {
    launchKernel(addKernel, gridX, gridY, 1, blockX, 1, blockZ, 0, stream, parameters, nullptr);
  };
  EXPECT_STOPS("cuLaunchKernel: kernel add has an empty grid", launch(0, 1, 32, 1));
  EXPECT_STOPS("has the grid \\(1, 65536, 1\\)", launch(1, 65536, 32, 1));
  EXPECT_STOPS("has the grid", launch(1U << 31, 1, 32, 1));
  EXPECT_STOPS("limit is 256 threads", launch(1, 1, 257, 1));
  EXPECT_STOPS("64 of them along z", launch(1, 1, 1, 65));
  EXPECT_STOPS("kernel add.*out of bounds", launch(1, 1, kWords + 1, 1), ctxSynchronize());
  EXPECT_STOPS("pointer to number 2 is null", parameters[2] = nullptr, launch(1, 1, 32, 1));
}

TEST_F(Launches, MuchSharedMemoryNeedsAnOptIn) {
  FunctionHandle function = nullptr;
  moduleGetFunction(&function, module, "wasteful");
  Pointer target = allocate(2 * kBytes);
  void *parameters[] = {&target};
  auto launch = [&](unsigned threads, unsigned kibibytes) {
    launchKernel(function, 1, 1, 1, threads, 1, 1, kibibytes * 1024, stream, parameters, nullptr);
  };
  auto optIn = [&](int kibibytes) {
    funcSetAttribute(function, FunctionAttribute::MaxDynamicSharedBytes, kibibytes * 1024);
  };
  launch(32, 48 - 4);
  EXPECT_STOPS("reqntid", launch(16, 0));
  EXPECT_STOPS("raise it with cuFuncSetAttribute", launch(32, 48 - 3));
  EXPECT_STOPS("cuFuncSetAttribute: .*allows a block 166912", optIn(163 - 3));
  optIn(163 - 4);
  launch(32, 163 - 4);
  EXPECT_EQ(download<int>(target + 8, 1)[0], 1);
}

} // namespace
} // namespace eve::sim::cuda

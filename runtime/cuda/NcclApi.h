// The part of NCCL's interface that eve uses. test/runtime/cuda/HeadersTest.cpp compares it with
// nccl.h.
#pragma once

#include "runtime/cuda/DriverApi.h"

struct ncclComm; // NOLINT(readability-identifier-naming): the library's own tag.

namespace eve::runtime::nccl {

using Communicator = ncclComm *;

struct UniqueId {
  char bytes[128];
};

enum class Result : unsigned { Success = 0 };
enum class DataType : unsigned { I32 = 2, F16 = 6, F32 = 7, BF16 = 9 };
enum class Reduction : unsigned { Sum = 0 };

/// X(member, symbol, type).
#define EVE_NCCL_FUNCTIONS(X)                                                                      \
  X(getVersion, ncclGetVersion, Result(int *))                                                     \
  X(getErrorString, ncclGetErrorString, const char *(Result))                                      \
  X(getLastError, ncclGetLastError, const char *(Communicator))                                    \
  X(getUniqueId, ncclGetUniqueId, Result(UniqueId *))                                              \
  X(join, ncclCommInitRank, Result(Communicator *, int, UniqueId, int))                            \
  X(destroy, ncclCommDestroy, Result(Communicator))                                                \
  X(getAsyncError, ncclCommGetAsyncError, Result(Communicator, Result *))                          \
  X(startGroup, ncclGroupStart, Result())                                                          \
  X(endGroup, ncclGroupEnd, Result())                                                              \
  X(allReduce, ncclAllReduce,                                                                      \
    Result(const void *, void *, size_t, DataType, Reduction, Communicator, cu::Stream))           \
  X(reduceScatter, ncclReduceScatter,                                                              \
    Result(const void *, void *, size_t, DataType, Reduction, Communicator, cu::Stream))           \
  X(allGather, ncclAllGather,                                                                      \
    Result(const void *, void *, size_t, DataType, Communicator, cu::Stream))                      \
  X(send, ncclSend, Result(const void *, size_t, DataType, int, Communicator, cu::Stream))         \
  X(receive, ncclRecv, Result(void *, size_t, DataType, int, Communicator, cu::Stream))

} // namespace eve::runtime::nccl

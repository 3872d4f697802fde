#include "tools/sim/driver/nccl/Call.h"

#include "tools/sim/driver/core/Violation.h"

#include <array>
#include <cstring>

namespace eve::sim::nccl {

using enum Call::Kind;

const char *getSymbol(Call::Kind kind) {
  return std::array{"ncclAllReduce", "ncclReduce", "ncclReduceScatter", "ncclBroadcast",
                    "ncclAllGather", "ncclSend",   "ncclRecv"}[int(kind)];
}

static std::pair<const char *, uint64_t> getNameAndBytes(DataType type) {
  switch (type) {
#define EVE_SIM_CASE(name, value, symbol, bytes)                                                   \
  case DataType::name:                                                                             \
    return {#symbol, bytes};
    EVE_SIM_NCCL_TYPES(EVE_SIM_CASE)
  }
  violate("type {} is invalid or not simulated", unsigned(type));
}

uint64_t Call::getElementBytes() const { return getNameAndBytes(type).second; }

std::string Call::describe() const {
  std::string elements = fmt::format("{} {}", count, getNameAndBytes(type).first);
  if (!isCollective())
    return fmt::format("{} from rank {} to rank {}", elements, kind == Send ? rank : peer,
                       kind == Send ? peer : rank);
  std::string root = kind == Reduce || kind == Broadcast ? fmt::format(" with root {}", peer) : "";
  return fmt::format("{} of {}{}", getSymbol(kind), elements, root);
}

Range Call::getInput() const {
  if (kind == Receive || (kind == Broadcast && rank != peer))
    return {};
  return {input, count * getElementBytes() * (kind == ReduceScatter ? size : 1)};
}

Range Call::getOutput() const {
  if (kind == Send || (kind == Reduce && rank != peer))
    return {};
  return {output, count * getElementBytes() * (kind == AllGather ? size : 1)};
}

bool Call::isInPlace() const {
  uint64_t share = rank * count * getElementBytes();
  return input + (kind == ReduceScatter ? share : 0) == output + (kind == AllGather ? share : 0);
}

Range Call::getContribution(int member) const {
  uint64_t bytes = count * getElementBytes();
  if (kind == ReduceScatter)
    return {input + member * bytes, bytes};
  return kind == Reduce && member != peer ? Range() : getInput();
}

template <typename Number>
static void add(std::string &sum, const std::string &term) {
  for (size_t offset = 0; offset < term.size(); offset += sizeof(Number)) {
    Number a, b;
    std::memcpy(&a, &sum[offset], sizeof a);
    std::memcpy(&b, &term[offset], sizeof b);
    a += b;
    std::memcpy(&sum[offset], &a, sizeof a);
  }
}

std::string Call::combine(const std::vector<std::string> &contributions) const {
  std::string result;
  for (const std::string &contribution : contributions) {
    if (!sums() || result.empty())
      result += contribution;
    else if (type == DataType::F32)
      add<float>(result, contribution);
    else
      add<uint32_t>(result, contribution);
  }
  return result;
}

} // namespace eve::sim::nccl

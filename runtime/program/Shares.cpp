#include "runtime/program/Shares.h"

#include "runtime/program/Abi.h"
#include "runtime/program/Rounded.h"
#include "runtime/program/RoundedAbi.h"

namespace eve::runtime {

static Run getOwnShare(int64_t elements, Group group, const Place &place) {
  return getShare(elements, place.getSize(group), abi::kShareUnit, place.getIndex(group));
}

static int64_t getElementBytes(const program::Variable &variable) {
  if (isRoundedWeight(variable))
    return abi::kRoundedBytes;
  return variable.element() == program::Variable::I64 ? 8 : 4;
}

Run getHeldRun(const program::Variable &variable, const Place &place) {
  return getOwnShare(variable.bytes() / getElementBytes(variable), variable.shared_out_over(),
                     place);
}

int64_t getHeldBytes(const program::Variable &variable, const Place &place) {
  if (variable.shared_out_over() == 0)
    return variable.bytes();
  return getHeldRun(variable, place).count * getElementBytes(variable);
}

int64_t getOffset(const program::Address &address, const Place &place) {
  Run share = getOwnShare(address.share_of(), address.share_over(), place);
  return address.offset() + share.first * address.element_bytes();
}

int64_t getCopiedBytes(const program::Copy &copy, const Place &place) {
  constexpr int64_t kElementBytes = sizeof(float);
  if (copy.share_over() == 0)
    return copy.bytes();
  return getOwnShare(copy.bytes() / kElementBytes, copy.share_over(), place).count * kElementBytes;
}

std::vector<RankInput> getRankInputs(const program::Program &program, const Place &place) {
  std::vector<RankInput> inputs;
  for (const program::Variable &variable : program.variables()) {
    auto add = [&](int64_t value) {
      inputs.push_back({variable.name(), static_cast<int32_t>(value)});
    };
    const program::ShareLength &length = variable.share_length();
    if (variable.has_share_length())
      add(getOwnShare(length.elements(), length.group(), place).count / length.lanes());
    else if (variable.name() == abi::variable::kTensorRank)
      add(place.getIndex(kTp));
    else if (variable.name() == abi::variable::kExpertRank)
      add(place.getIndex(kEp));
  }
  return inputs;
}

} // namespace eve::runtime

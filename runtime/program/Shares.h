// What a program's sizes and addresses come to on one rank.
#pragma once

#include "runtime/program/Mesh.h"
#include "runtime/program/program.pb.h"

namespace eve::runtime {

/// The elements of its block of the variable that the rank holds: all, unless it is shared out.
Run getHeldRun(const program::Variable &variable, const Place &place);
int64_t getHeldBytes(const program::Variable &variable, const Place &place);

/// From the start of the address's base, in bytes.
int64_t getOffset(const program::Address &address, const Place &place);

int64_t getCopiedBytes(const program::Copy &copy, const Place &place);

/// An i32 input that follows from the rank's place, so that a device sets it once.
struct RankInput {
  std::string_view variable;
  int32_t value = 0;
};
std::vector<RankInput> getRankInputs(const program::Program &program, const Place &place);

} // namespace eve::runtime

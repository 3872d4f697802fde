// Small programs of collectives, with their results worked out on the host.
#pragma once

#include "runtime/program/Mesh.h"
#include "runtime/program/program.pb.h"

namespace eve::runtime {

struct ExchangeCase {
  program::Collective::Kind kind;
  Group group;
  program::Transfer::Element element = program::Transfer::F32;
  /// It is then in the background too. An all-to-all cannot be.
  bool inPlace = false;
};

/// An entry, and the one variable that it uses.
struct Exchange {
  struct Result {
    int64_t offset = 0;
    std::string bytes;
  };

  /// Of both. It describes the case.
  std::string name;
  /// Such as "all_reduce over dp".
  std::string subject;
  /// What the variable must hold beforehand.
  std::string before;
  std::vector<Result> after;
};

/// It has a bucket of tensors whose shares are equal, ragged and empty, or for an all-to-all rows
/// that go to their experts and back.
Exchange addExchange(program::Program &program, const Place &place, const ExchangeCase &which);

} // namespace eve::runtime

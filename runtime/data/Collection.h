#pragma once

#include "runtime/data/Sources.h"
#include "runtime/tokenizer/Tokenizer.h"

#include <mutex>
#include <set>

namespace eve::runtime {

/// How files become tokens.
struct Reading {
  /// Text needs one. Otherwise it may be null.
  std::shared_ptr<const Tokenizer> tokenizer;
  int64_t vocabSize = INT32_MAX;
  std::string textField = "text";
  /// Of each token of a .bin that has no header.
  int64_t rawTokenBytes = 2;
  bool skipsBadRecords = false;
};

/// Warnings that any thread may add, and the main thread prints. Each is printed once.
class Warnings {
public:
  void add(std::string warning);
  void print(Console &console);

private:
  std::mutex mutex;
  std::set<std::string> seen;
  std::vector<std::string> waiting;
};

/// The files of a stream, which all its threads share.
struct Collection {
  Sources sources;
  Reading reading;
  mutable Warnings warnings;
};

} // namespace eve::runtime

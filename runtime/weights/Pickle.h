// Reads Python's pickle format as data. Nothing is called: a call becomes an object that tells of
// it.
#pragma once

#include "runtime/support/ByteCursor.h"

#include <deque>
#include <functional>
#include <vector>

namespace eve::runtime {

struct Pickled {
  enum class Kind : uint8_t {
    /// None, a float, bytes, or an integer of more than 64 bits.
    Other,
    Integer,
    Text,
    /// A tuple, a list or a set.
    List,
    /// Its `items` are keys and values in turn.
    Dictionary,
    /// Its `text` is "module.name".
    Global,
    /// Of the global `text`. Its `items` are the arguments.
    Call,
    /// Something outside the pickle. Its `items` are those of its id.
    Persistent,
  };

  Kind kind = Kind::Other;
  int64_t integer = 0;
  std::string_view text = {};
  /// They may lead back to this object.
  std::vector<const Pickled *> items = {};
};

class Pickle {
public:
  /// Reads one pickle, whose bytes must outlive this. `checkGlobal` may refuse a name.
  Pickle(ByteCursor &cursor, const std::function<void(std::string_view)> &checkGlobal);
  Pickle(const Pickle &) = delete;
  Pickle &operator=(const Pickle &) = delete;

  const Pickled &getRoot() const { return *root; }
  const std::deque<Pickled> &getObjects() const { return objects; }

private:
  class Machine;

  std::deque<Pickled> objects;
  std::deque<std::string> globals;
  const Pickled *root = nullptr;
};

} // namespace eve::runtime

// The config.json that --config names, from which consts and options take their values.
#pragma once

#include "frontends/dsl/evaluate/Model.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

#include <deque>

namespace eve::dsl {

class Config {
public:
  /// `path` is a file, a folder that has a config.json, or empty.
  explicit Config(StringRef path);

  /// The value of the first of `keys` that is there and not null, read as the kind that `fallback`
  /// is, or else `fallback`. A dot in a key leads into an object.
  Value apply(ArrayRef<std::string> keys, Span name, const Value &fallback);
  /// Lists the keys that nothing has asked for, and fails if that is all of them.
  void reportUnread(llvm::raw_ostream &notes) const;

  const std::string &getText() const { return text; }

private:
  const llvm::json::Value *find(StringRef key) const;
  std::optional<Value> convert(const llvm::json::Value &json, const Value &kind);
  void listUnread(const llvm::json::Object &object, const std::string &prefix,
                  std::vector<std::string> &unread) const;

  std::string path, text;
  llvm::json::Object root;
  llvm::StringSet<> read;
  std::deque<Instance> records;
};

/// Nothing unless `value` is plain, or a record of a config.
std::optional<std::string> toJson(const Value &value);

} // namespace eve::dsl

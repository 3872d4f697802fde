// People know a const by its key in a config as well as by its name.
#pragma once

#include "frontends/dsl/evaluate/Rules.h"

namespace eve::dsl {

/// The const that reads `key`, if any.
inline const ConfigValue *findReader(ArrayRef<ConfigValue> values, StringRef key) {
  const ConfigValue *found = llvm::find_if(values, [&](const ConfigValue &value) {
    return value.isRead && llvm::is_contained(value.keys, key);
  });
  return found == values.end() ? nullptr : found;
}

} // namespace eve::dsl

// The start of a row, for a model to finish.
#pragma once

#include "runtime/data/RowFormat.h"

namespace eve::runtime {

/// The model writes the first scored field that is required and empty, or else the last scored one.
struct RowPrompt {
  RowPrompt(const RowFormat &format, const RowFormat::Fields &fields);

  /// The row up to the end of that field.
  std::vector<int32_t> tokens;
  /// What the record already has of the field.
  std::vector<int32_t> given;
  bool isText = false;
  /// The field's ids are below this, and are moved by `offset` to become tokens.
  int64_t limit = 0;
  int32_t offset = 0;
  /// The scored constant that follows the field.
  std::optional<int32_t> end;
};

/// The field that a plain prompt fills: the only required one that the model does not write, or
/// else the first that it does. Refuses a format that has several of the former.
int findPromptField(const RowFormat &format);

} // namespace eve::runtime

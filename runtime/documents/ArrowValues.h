// Part of the Parquet plug-in: Arrow's values as text and as JSON.
#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <string_view>

namespace eve::runtime::parquet_plugin {

/// Older writers do not mark their strings as such, so any bytes count.
bool holdsText(const arrow::DataType &type);
/// Of an array that holds text. Empty for null.
std::string_view getText(const arrow::Array &array, int64_t index);

/// Bytes that are not UTF-8 become an object that counts them, and NaN and infinities become null.
/// A map becomes a list of objects, and a value that JSON has no type for becomes a string.
void appendJson(const arrow::Array &array, int64_t index, std::string &json);

} // namespace eve::runtime::parquet_plugin

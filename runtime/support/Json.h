#pragma once

#include "runtime/support/File.h"

#include <nlohmann/json.hpp>

namespace eve::runtime {

/// Keeps keys in the order they were added, which is the order people should read them in.
using Json = nlohmann::ordered_json;

/// Indented, with a final newline. Bytes that are not UTF-8, as a path may have, are replaced.
inline std::string formatJson(const Json &json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// These refuse anything but an object.
Json parseJsonObject(std::string_view text);
Json readJsonObject(const Path &path);

} // namespace eve::runtime

#include "runtime/exchange/ConfigFile.h"

#include <fmt/core.h>

#include <algorithm>

namespace eve::runtime {
namespace {

/// Null if there is none.
Json find(const Json &config, std::string_view key) {
  size_t dot = key.find('.');
  auto found = config.find(key.substr(0, dot));
  if (found == config.end())
    return {};
  return dot == std::string_view::npos ? *found : find(*found, key.substr(dot + 1));
}

void set(Json &config, std::string_view key, const Json &value) {
  if (!config.is_object())
    config = Json::object();
  size_t dot = key.find('.');
  Json &place = config[std::string(key.substr(0, dot))];
  if (dot != std::string_view::npos)
    set(place, key.substr(dot + 1), value);
  else if (place != value) // An equal number keeps its spelling, to which a loader may hold.
    place = value;
}

/// The spellings that `config` has; or else the first whose object it has; or else the last.
std::vector<std::string> chooseKeys(const program::ConfigValue &value, const Json &config) {
  std::vector<std::string> keys;
  std::ranges::copy_if(value.keys(), std::back_inserter(keys),
                       [&](const std::string &key) { return !find(config, key).is_null(); });
  if (!keys.empty() || !value.is_required())
    return keys;
  for (const std::string &key : value.keys())
    if (size_t dot = key.rfind('.');
        dot != std::string::npos && find(config, key.substr(0, dot)).is_object())
      return {key};
  return {*value.keys().rbegin()};
}

Json getCompiledConfig(const program::Exchange &exchange) {
  return exchange.config().empty() ? Json::object() : parseJsonObject(exchange.config());
}

} // namespace

Json composeConfig(const program::Exchange &exchange, Json imported) {
  imported.update(getCompiledConfig(exchange));
  Json config = imported;
  for (const program::ConfigValue &value : exchange.config_values())
    for (const std::string &key : chooseKeys(value, imported))
      set(config, key, Json::parse(value.json()));
  // transformers refuses to build an embedding that lacks its padding row.
  Json padding = find(config, "pad_token_id"), rows = find(config, "vocab_size");
  if (padding.is_number() && rows.is_number() && padding >= rows)
    config["pad_token_id"] = nullptr;
  return config;
}

std::vector<std::string> findConfigChanges(const program::Exchange &exchange, const Json &config) {
  Json compiled = getCompiledConfig(exchange), exported = composeConfig(exchange, config);
  std::vector<std::string> changes;
  for (const program::ConfigValue &value : exchange.config_values()) {
    for (const std::string &key : value.keys()) {
      Json given = find(config, key), own = Json::parse(value.json());
      if (given.is_null())
        continue;
      // Weights mean the same in a batch of any size.
      if (value.is_read() && given != own && given != find(compiled, key) &&
          given != find(exported, key) && key.find("batch") == std::string::npos)
        changes.push_back(
            fmt::format("{} is {} there, and {} here", key, given.dump(), own.dump()));
      break;
    }
  }
  return changes;
}

} // namespace eve::runtime

#include "runtime/support/Json.h"

#include "runtime/support/Error.h"
#include "runtime/support/Sniff.h"

namespace eve::runtime {

Json parseJsonObject(std::string_view text) try {
  // Copying and printing recurse.
  constexpr int kDeepest = 100;
  Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json &) {
    if (depth > kDeepest)
      fail("it is nested too deeply");
    return true;
  });
  if (!json.is_object())
    fail("it holds no JSON object");
  return json;
} catch (const Json::exception &error) {
  std::string_view message = error.what();
  fail("it is not JSON in UTF-8 ({})", message.substr(message.find("] ") + 2));
}

Json readJsonObject(const Path &path) {
  std::string text = readWholeFile(path);
  refusePlaceholder(path, sniff(text));
  return withContext(fmt::format("cannot read {}", path.string()),
                     [&] { return parseJsonObject(text); });
}

} // namespace eve::runtime

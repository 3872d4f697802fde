#include "runtime/hub/Curl.h"

#include "runtime/support/Error.h"
#include "runtime/support/SharedLibrary.h"
#include "runtime/support/Text.h"

#include <memory>

namespace eve::runtime::hub {
namespace {

Curl openCurl() {
  std::optional<SharedLibrary> library = SharedLibrary::open("libcurl.so.4");
  std::string problem = library ? "" : SharedLibrary::getError();
  if (!library) // Debian's git brings only this one.
    library = SharedLibrary::open("libcurl-gnutls.so.4");
  if (!library)
    fail("the hub is reached through libcurl, which cannot be opened ({}). Install it, as with "
         "`apt install libcurl4`, or download the files and pass their folder",
         problem);
  Curl curl{};
  auto bind = [&]<typename Function>(Function *&function, const char *symbol) {
    function = library->find<Function>(symbol);
    if (!function)
      fail("this machine's libcurl has no {}. Install version 7.66 or later", symbol);
  };
#define EVE_BIND(member, symbol) bind(curl.member, #symbol);
  EVE_CURL_FUNCTIONS(EVE_BIND)
#undef EVE_BIND
  if (CURLcode code = curl.initialize(CURL_GLOBAL_DEFAULT); code != CURLE_OK)
    fail("libcurl cannot start: {}. Install it again", curl.explain(code));
  return curl;
}

class Url {
public:
  /// A relative one is taken from the last.
  bool goTo(const std::string &url) {
    return curl.setUrlPart(handle.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char *text = nullptr;
    curl.getUrlPart(handle.get(), part, &text, flags);
    std::string copy = text ? text : "";
    curl.destroyText(text);
    return copy;
  }

private:
  const Curl &curl = getCurl();
  std::unique_ptr<CURLU, void (*)(CURLU *)> handle{curl.createUrl(), curl.destroyUrl};
};

} // namespace

const Curl &getCurl() {
  static const Curl curl = openCurl();
  return curl;
}

std::string getOrigin(const std::string &url) {
  Url parsed;
  std::string scheme = parsed.goTo(url) ? parsed.get(CURLUPART_SCHEME) : "";
  if (scheme != "http" && scheme != "https")
    return "";
  std::string port = parsed.get(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return scheme + "://" + toLowerCase(parsed.get(CURLUPART_HOST)) + (port.empty() ? "" : ":") +
         port;
}

std::string followLink(const std::string &url, const std::string &link) {
  Url parsed;
  return parsed.goTo(url) && parsed.goTo(link) ? parsed.get(CURLUPART_URL) : "";
}

std::string escapeForUrl(std::string_view text, std::string_view kept) {
  std::string plain = "-._~" + std::string(kept);
  std::string escaped;
  for (unsigned char letter : text) {
    if (std::isalnum(letter) || plain.find(static_cast<char>(letter)) != std::string::npos)
      escaped += static_cast<char>(letter);
    else
      escaped += fmt::format("%{:02X}", letter);
  }
  return escaped;
}

} // namespace eve::runtime::hub

// libcurl, which is opened by the first request, so that an executable needs it only for the hub.
#pragma once

#include <curl/curl.h>

#include <string>
#include <string_view>

namespace eve::runtime::hub {

#define EVE_CURL_FUNCTIONS(X)                                                                      \
  X(addTransfer, curl_multi_add_handle)                                                            \
  X(appendLine, curl_slist_append)                                                                 \
  X(createSession, curl_multi_init)                                                                \
  X(createTransfer, curl_easy_init)                                                                \
  X(createUrl, curl_url)                                                                           \
  X(destroyLines, curl_slist_free_all)                                                             \
  X(destroySession, curl_multi_cleanup)                                                            \
  X(destroyText, curl_free)                                                                        \
  X(destroyTransfer, curl_easy_cleanup)                                                            \
  X(destroyUrl, curl_url_cleanup)                                                                  \
  X(explain, curl_easy_strerror)                                                                   \
  X(getUrlPart, curl_url_get)                                                                      \
  X(initialize, curl_global_init)                                                                  \
  X(parseDate, curl_getdate)                                                                       \
  X(perform, curl_multi_perform)                                                                   \
  X(poll, curl_multi_poll)                                                                         \
  X(readMessage, curl_multi_info_read)                                                             \
  X(removeTransfer, curl_multi_remove_handle)                                                      \
  X(setOption, curl_easy_setopt)                                                                   \
  X(setUrlPart, curl_url_set)

struct Curl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `member`.
#define EVE_DECLARE(member, symbol) std::add_pointer_t<decltype(symbol)> member;
  EVE_CURL_FUNCTIONS(EVE_DECLARE)
#undef EVE_DECLARE
};

const Curl &getCurl();

/// "https://host:port", which has none of a URL's secrets. Empty unless `url` is of HTTP.
std::string getOrigin(const std::string &url);
/// Where `link` leads from `url`. Empty if it is malformed.
std::string followLink(const std::string &url, const std::string &link);
/// Writes as %XX all but letters, digits, "-._~" and `kept`.
std::string escapeForUrl(std::string_view text, std::string_view kept = "");

} // namespace eve::runtime::hub

#include "runtime/hub/Protocol.h"

#include "runtime/hub/Curl.h"
#include "runtime/hub/Environment.h"
#include "runtime/support/Sniff.h"

#include <ctime>

namespace eve::runtime::hub {
namespace {

using Cause = HubError::Cause;

constexpr int kMostRedirects = 10;
constexpr size_t kLongestRedirect = 64 << 10;
constexpr int kTooManyRequests = 429;

std::string getRevisionPart(const Id &id) {
  return escapeForUrl(id.commit.empty() ? id.revision : id.commit);
}

bool isOfHub(const std::string &url) {
  return getOrigin(url) == getOrigin(getEnvironment().endpoint);
}

bool asksForRetry(int status) {
  constexpr int kRequestTimeout = 408, kNotImplemented = 501;
  return status == kRequestTimeout || status == kTooManyRequests ||
         (status >= 500 && status != kNotImplemented);
}

std::optional<double> readWait(const Transfer &reply) {
  // Every reply has this header, as in "api";r=0;t=55. The seconds are rounded down.
  std::string quota = reply.getHeader("ratelimit");
  std::erase(quota, ' ');
  size_t place = quota.find(";t=");
  if (reply.getStatus() == kTooManyRequests && place != std::string::npos)
    if (std::optional<int64_t> seconds = parseCount(quota.substr(place + 3)))
      return std::max<double>(*seconds + 1.0, reply.getNumber("retry-after").value_or(0));
  if (std::optional<int64_t> seconds = reply.getNumber("retry-after"))
    return *seconds;
  time_t date = getCurl().parseDate(reply.getHeader("retry-after").c_str(), nullptr);
  if (date > std::time(nullptr))
    return std::difftime(date, std::time(nullptr));
  return std::nullopt;
}

std::string describeStatus(const Transfer &reply) {
  std::string text =
      fmt::format("{} answers with HTTP {}", getOrigin(reply.getUrl()), reply.getStatus());
  std::string remark = reply.getHeader("x-error-message");
  const std::string &token = getEnvironment().token;
  if (!remark.empty() && (token.empty() || remark.find(token) == std::string::npos))
    text += fmt::format(" ({})", remark);
  else if (reply.getStatus() == kTooManyRequests)
    text += " (too many requests)";
  return text;
}

std::string_view getTokenCure() {
  return getEnvironment().token.empty() ? "set HF_TOKEN or run `hf auth login`"
                                        : "check that your token may read it";
}

} // namespace

std::string getFileUrl(const Id &id, std::string_view path) {
  return fmt::format("{}/{}{}/resolve/{}/{}", getEnvironment().endpoint,
                     id.kind == Kind::Dataset ? "datasets/" : "", id.repository,
                     getRevisionPart(id), escapeForUrl(path, "/"));
}

std::string getApiUrl(const Id &id, std::string_view topic) {
  return fmt::format("{}/api/{}/{}/{}/{}", getEnvironment().endpoint, id.getKindName(),
                     id.repository, topic, getRevisionPart(id));
}

void requireOnline(const Patience &patience) {
  if (getEnvironment().isOffline)
    patience.giveUp(Cause::Unreachable,
                    fmt::format("it is not in the cache {}, and HF_HUB_OFFLINE forbids requests. "
                                "Unset that to download it",
                                findCacheFolder().string()));
}

std::unique_ptr<Transfer> send(Request request, const Patience &patience) {
  requireOnline(patience);
  const Environment &environment = getEnvironment();
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    if (getOrigin(request.url).empty())
      patience.giveUp(Cause::Refused, "its address is not a valid one of HTTP. Check HF_ENDPOINT");
    Request shown = request;
    if (!environment.token.empty() && isOfHub(request.url))
      shown.headers.push_back("Authorization: Bearer " + environment.token);
    auto reply = std::make_unique<Transfer>(shown, patience);
    if (asksForRetry(reply->getStatus()))
      throw Setback(Setback::Stage::Request, describeStatus(*reply), readWait(*reply));
    std::string location = reply->getHeader("location");
    if (reply->getStatus() / 100 != 3 || location.empty())
      return reply;
    request.url = followLink(request.url, location);
    if (request.purpose == Request::Purpose::Probe && reply->getNumber("x-linked-size"))
      return reply;
    reply->receiveAll(kLongestRedirect, patience); // So that its connection can serve again.
  }
  patience.giveUp(Cause::Refused, "the server redirects without end. Check HF_ENDPOINT");
}

void reportRefusal(const Transfer &reply, const Id &id, const Patience &patience) {
  constexpr int kUnauthorized = 401, kNotFound = 404;
  std::string code = reply.getHeader("x-error-code");
  if (code == "GatedRepo")
    patience.giveUp(Cause::Refused,
                    fmt::format("{} is gated. Ask for access on its page in a browser, and {}",
                                id.describe(), getTokenCure()));
  if (code == "RevisionNotFound")
    patience.giveUp(Cause::NoRevision,
                    fmt::format("it has no branch, tag or commit '{}'. Check what follows the @",
                                id.commit.empty() ? id.revision : id.commit));
  if (code == "EntryNotFound")
    patience.giveUp(Cause::Unknown, "the hub has no such file. Check its name");
  if (reply.getStatus() == kUnauthorized || reply.getStatus() == kNotFound)
    patience.giveUp(Cause::Unknown,
                    fmt::format("it does not exist, or is private: {}. Check the id, or {}",
                                describeStatus(reply), getTokenCure()));
  patience.giveUp(Cause::Refused, fmt::format("{}. Check the id and HF_ENDPOINT, or {}",
                                              describeStatus(reply), getTokenCure()));
}

void reportImpostor(std::string_view head, std::string_view problem, const Patience &patience) {
  FileKind kind = sniff(head);
  if (kind == FileKind::LfsPointer)
    problem = "a Git LFS pointer, not the file itself";
  if (kind == FileKind::WebPage)
    problem = "an HTML page in its place";
  patience.giveUp(Cause::Refused,
                  fmt::format("the server sends {}. Check HF_ENDPOINT, and any proxy", problem));
}

} // namespace eve::runtime::hub

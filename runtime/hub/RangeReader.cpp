#include "runtime/hub/RangeReader.h"

#include "runtime/hub/Curl.h"
#include "runtime/hub/Protocol.h"
#include "runtime/support/Sniff.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace eve::runtime::hub {
namespace {

constexpr int kPartialContent = 206;
constexpr size_t kMostLocations = 1024;

/// Where the hub has redirected files to. Its quota counts no request that goes there directly.
class Locations {
public:
  std::string find(const std::string &url) {
    std::scoped_lock lock(mutex);
    auto found = targets.find(url);
    return found == targets.end() ? "" : found->second;
  }

  void set(const std::string &url, const std::string &target) {
    std::scoped_lock lock(mutex);
    if (targets.size() >= kMostLocations)
      targets.clear();
    targets[url] = target;
  }

private:
  std::mutex mutex;
  std::map<std::string, std::string> targets;
} locations;

struct Extent {
  int64_t first = 0;
  int64_t end = 0;
  /// Of the whole file.
  int64_t total = 0;
};

Extent readExtent(const Transfer &reply, int64_t expectedTotal) {
  if (reply.getStatus() != kPartialContent) {
    bool isPage = reply.getHeader("content-type").starts_with("text/html");
    int64_t total = reply.getNumber("content-length").value_or(isPage ? 0 : expectedTotal);
    return {0, total, total};
  }
  Extent extent{.end = -1, .total = expectedTotal};
  std::string range = reply.getHeader("content-range"); // bytes FIRST-LAST/TOTAL
  auto readAfter = [&](char mark, int64_t &number) {
    number = parseCount(std::string_view(range).substr(range.find(mark) + 1)).value_or(number);
  };
  readAfter(' ', extent.first);
  readAfter('-', extent.end);
  readAfter('/', extent.total);
  ++extent.end;
  return extent;
}

} // namespace

RangeReader::RangeReader(const Id &id, const RemoteFile &file)
    : id(id), url(getFileUrl(id, file.path)), bytes(file.bytes) {}

bool RangeReader::isNear(int64_t offset) const {
  return reply && position <= offset && offset < limit &&
         (isRangeIgnored || offset - position <= kMostSkippedBytes);
}

std::unique_ptr<Transfer> RangeReader::request(std::vector<std::string> headers,
                                               const Patience &patience) {
  Request request{locations.find(url), Request::Purpose::Download, std::move(headers)};
  if (!request.url.empty()) {
    locations.set(url, ""); // It may have expired, or its host may be gone.
    if (std::unique_ptr<Transfer> answer = send(request, patience); answer->isSuccess())
      return answer;
  }
  request.url = url;
  std::unique_ptr<Transfer> answer = send(request, patience);
  if (answer->isSuccess())
    return answer;
  if (answer->getUrl() == url || !answer->getHeader("x-error-code").empty())
    reportRefusal(*answer, id, patience);
  throw Setback(Setback::Stage::Request,
                fmt::format("{}, to which the hub redirects, answers with HTTP {}",
                            getOrigin(answer->getUrl()), answer->getStatus()));
}

void RangeReader::open(int64_t offset, int64_t end, const Patience &patience) {
  reply.reset();
  std::vector<std::string> headers;
  if (offset > 0 || end < bytes)
    headers.push_back(
        fmt::format("Range: bytes={}-{}", offset, end < bytes ? std::to_string(end - 1) : ""));
  std::unique_ptr<Transfer> answer = request(headers, patience);
  Extent extent = readExtent(*answer, bytes);
  if (extent.total != bytes)
    reportImpostor(answer->receiveAll(kHeadBytes, patience),
                   fmt::format("{} where the hub lists {}", formatCount(extent.total, "byte"),
                               formatCount(bytes)),
                   patience);
  if (extent.first > offset || extent.end <= offset)
    throw Setback(Setback::Stage::Request, "the server sends another range than it was asked for");
  if (answer->getUrl() != url)
    locations.set(url, answer->getUrl());
  isRangeIgnored =
      !headers.empty() && (answer->getStatus() != kPartialContent || extent.first < offset);
  position = extent.first;
  limit = std::min(extent.end, bytes);
  reply = std::move(answer);
}

void RangeReader::read(int64_t offset, std::span<std::byte> data, int64_t end, Patience &patience) {
  end = std::max(end, offset + std::ssize(data));
  while (!data.empty()) {
    try {
      if (!isNear(offset))
        open(offset, end, patience);
      int64_t wanted = position < offset ? offset - position : std::ssize(data);
      std::string_view piece = reply->receive(std::min(wanted, limit - position), patience);
      if (piece.empty())
        throw Setback(Setback::Stage::Body, "the server's reply was cut short");
      if (position == offset) {
        std::memcpy(data.data(), piece.data(), piece.size());
        data = data.subspan(piece.size());
        offset += std::ssize(piece);
        patience.noteProgress();
      }
      position += std::ssize(piece);
      if (position == limit)
        reply.reset();
    } catch (const Setback &setback) {
      reply.reset();
      patience.endure(setback);
    }
  }
}

} // namespace eve::runtime::hub

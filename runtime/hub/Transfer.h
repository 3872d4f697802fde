#pragma once

#include "runtime/hub/Patience.h"

#include <map>
#include <memory>
#include <vector>

namespace eve::runtime::hub {

struct Request {
  enum class Purpose : uint8_t {
    /// Of the API. The reply may travel compressed.
    Query,
    /// A file's headers alone.
    Probe,
    Download,
  };

  std::string url;
  Purpose purpose = Purpose::Query;
  std::vector<std::string> headers;
};

/// One request and its reply. The body comes only as fast as it is asked for, so its size does not
/// matter: the socket's buffer reads ahead. A network's failure is thrown as a `Setback`.
class Transfer {
public:
  /// Returns when the reply's headers have come.
  Transfer(const Request &request, const Patience &patience);
  ~Transfer();

  const std::string &getUrl() const { return url; }
  int getStatus() const { return status; }
  bool isSuccess() const { return status >= 200 && status < 300; }
  /// `name` is in lower case. Empty if there is no such header.
  std::string getHeader(const std::string &name) const;
  std::optional<int64_t> getNumber(const std::string &name) const;

  /// Up to `most` bytes, which last until the next call. Empty at the body's end.
  std::string_view receive(size_t most, const Patience &patience);
  /// The rest of the body, or its first `most` bytes.
  std::string receiveAll(size_t most, const Patience &patience);

private:
  struct Handles;

  void configure(const Request &request);
  void takeHeader(std::string_view line);
  /// Runs until something has come, or the transfer has ended.
  void advance(const Patience &patience);
  void throwIfFailed(const Patience &patience) const;
  [[noreturn]] void throwSetback(std::string_view problem) const;

  std::string url;
  double timeout;
  int status = 0;
  std::map<std::string, std::string> headers;
  bool hasHeaders = false;
  std::string body;
  /// How much of `body` has been handed on.
  size_t taken = 0;
  /// libcurl's code, once the transfer has ended.
  std::optional<int> result;
  std::unique_ptr<Handles> handles;
};

/// The number that `text` starts with, if it is not negative.
std::optional<int64_t> parseCount(std::string_view text);

} // namespace eve::runtime::hub

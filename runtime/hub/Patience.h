// What can go wrong with the hub, and how long it is put up with.
#pragma once

#include "runtime/support/Console.h"
#include "runtime/support/Error.h"
#include "runtime/support/Stopwatch.h"

#include <optional>

namespace eve::runtime::hub {

/// The hub has not given what was asked for.
class HubError : public Error {
public:
  enum class Cause : uint8_t {
    /// It is offline, or has never answered this process.
    Unreachable,
    /// It has no such repository or file, or will not say that it has.
    Unknown,
    NoRevision,
    Refused,
    /// The retries are used up.
    Troubled,
  };

  HubError(Cause cause, const std::string &message)
      : Error(ExitStatus::Failed, message), cause(cause) {}

  Cause cause;
};

/// A failure that another try may not have.
class Setback : public std::runtime_error {
public:
  enum class Stage : uint8_t { FirstContact, Request, Body };

  Setback(Stage stage, const std::string &message, std::optional<double> wait = {})
      : runtime_error(message), stage(stage), wait(wait) {}

  Stage stage;
  /// The seconds that the server asks for.
  std::optional<double> wait;
};

/// Of one piece of work, such as a download.
class Patience {
public:
  /// `task` completes "cannot". Work that is under `grace` seconds old is not interrupted.
  Patience(std::string task, Console &console, double grace = 0)
      : task(std::move(task)), console(console), grace(grace) {}

  /// Fails if this thread has been asked to stop.
  void check() const;
  void sleep(double seconds) const;
  /// Waits until the next try, or fails if there is to be none.
  void endure(const Setback &setback);
  /// The count of tries starts again.
  void noteProgress() { setbacks = 0; }
  /// For when the cache has something to fall back on.
  void giveUpIfUnreachable() { triesContactAgain = false; }

  [[noreturn]] void giveUp(HubError::Cause cause, std::string_view reason) const;

  template <typename Action>
  auto retry(const Action &action) {
    for (;;) {
      try {
        return action();
      } catch (const Setback &setback) {
        endure(setback);
      }
    }
  }

private:
  std::string task;
  Console &console;
  double grace;
  Stopwatch age;
  int setbacks = 0;
  bool triesContactAgain = true;
};

} // namespace eve::runtime::hub

#include "runtime/cluster/LocalRanks.h"

#include "runtime/support/Entropy.h"
#include "runtime/support/Error.h"
#include "runtime/support/Interrupt.h"
#include "runtime/support/Stopwatch.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <vector>

namespace eve::runtime {
namespace {

/// Once a rank has failed, the others have this long to say so and leave.
constexpr double kGraceSeconds = 3;

/// While it lives, the launcher's signals are held for `take`.
class HeldSignals {
public:
  HeldSignals() {
    sigemptyset(&held);
    for (int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD})
      sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before);
    std::signal(SIGCHLD, SIG_DFL); // If it were ignored, the ranks' statuses would be lost.
  }
  ~HeldSignals() { release(); }

  void release() const { sigprocmask(SIG_SETMASK, &before, nullptr); }
  /// Its number is 0 if none comes soon.
  siginfo_t take() const {
    siginfo_t signal{};
    timespec limit{.tv_nsec = 250'000'000};
    sigtimedwait(&held, &signal, &limit);
    return signal;
  }

private:
  sigset_t held{}, before{};
};

class Supervisor {
public:
  explicit Supervisor(Console &console) : console(console) {}
  ~Supervisor() {
    signalAll(SIGKILL);
    for (pid_t process : processes)
      if (process != 0)
        waitpid(process, nullptr, 0);
  }

  void start(const Launch &launch, const std::function<int(const Launch &)> &runRank) {
    pid_t launcher = getpid(), process = fork();
    if (process < 0)
      fail("cannot start rank {}: {}. Pass a smaller --nproc", launch.rank, std::strerror(errno));
    if (process > 0)
      return processes.push_back(process);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
      _exit(static_cast<int>(ExitStatus::Failed));
    signals.release();
    std::exit(runRank(launch));
  }

  int wait() {
    auto isRunning = [](pid_t process) { return process != 0; };
    while (std::ranges::any_of(processes, isRunning) &&
           (!sinceFailure || sinceFailure->seconds() < kGraceSeconds)) {
      passOn(signals.take());
      for (size_t rank = 0; rank < processes.size(); ++rank)
        if (int how = 0; isRunning(processes[rank]) && waitpid(processes[rank], &how, WNOHANG) > 0)
          noteEnd(rank, how);
    }
    return status;
  }

private:
  void signalAll(int signal) const {
    for (pid_t process : processes)
      if (process != 0)
        kill(process, signal);
  }

  void passOn(const siginfo_t &signal) {
    if (signal.si_signo == 0 || signal.si_signo == SIGCHLD)
      return;
    lastSignal = signal.si_signo;
    bool isFromKeyboard = signal.si_signo == SIGINT && signal.si_code == SI_KERNEL;
    if (!isFromKeyboard) // That one has reached the whole process group.
      signalAll(signal.si_signo);
  }

  void noteEnd(size_t rank, int how) {
    pid_t process = std::exchange(processes[rank], 0);
    if (WIFSIGNALED(how)) // It is the cause, even if another rank's failure was seen first.
      status = judgeSignal(rank, process, WTERMSIG(how));
    else if (status == 0)
      status = WEXITSTATUS(how);
    if (status != 0 && !sinceFailure)
      sinceFailure.emplace();
  }

  /// Gives the job's status.
  int judgeSignal(size_t rank, pid_t process, int signal) {
    if (signal == lastSignal || signal == SIGPIPE)
      return kSignalStatusBase + signal;
    console.reportError(fmt::format("rank {} (pid {}) was ended by signal {} ({}){}", rank, process,
                                    signal, strsignal(signal),
                                    signal == SIGKILL ? ". It may have run out of memory" : ""));
    if (signal != SIGINT && signal != SIGTERM && signal != SIGHUP)
      return static_cast<int>(ExitStatus::Failed);
    signalAll(lastSignal = signal); // A request to stop is for the whole job.
    return kSignalStatusBase + signal;
  }

  Console &console;
  HeldSignals signals;
  /// By rank. It is 0 for one that has ended.
  std::vector<pid_t> processes;
  int lastSignal = 0;
  int status = 0;
  std::optional<Stopwatch> sinceFailure;
};

} // namespace

int runLocalRanks(int64_t count, Console &console,
                  const std::function<int(const Launch &)> &runRank) {
  uint64_t random = drawEntropy(); // Containers may share a network, and have the same process ids.
  Launch launch{
      .launcher = kOwnLauncher, .size = count, .job = fmt::format("{}/{}", getpid(), random)};
  Supervisor supervisor(console);
  for (; launch.rank < count; ++launch.rank)
    supervisor.start(launch, runRank);
  return supervisor.wait();
}

} // namespace eve::runtime

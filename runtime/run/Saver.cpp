#include "runtime/run/Saver.h"

#include "runtime/run/CheckpointFolder.h"
#include "runtime/support/Stopwatch.h"
#include "runtime/weights/Snapshot.h"

#include <atomic>
#include <future>
#include <thread>

namespace eve::runtime {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view kReceiptSuffix = ".receipt";
/// Where the system has no thread to give, the work waits for whoever asks for its result.
constexpr std::launch kOnAThread = std::launch::async | std::launch::deferred;

template <typename Future>
bool hasEnded(const Future &future, bool waits) {
  if (!waits && future.wait_for(0s) == std::future_status::timeout)
    return false;
  future.get();
  return true;
}

/// Waits for `count` receipts, removes them, and returns their lines in the order of the ranks.
std::string collectReceipts(const Path &folder, int64_t count,
                            const std::atomic<bool> &isLastLook) {
  std::map<Path, std::string> receipts;
  for (auto pause = 1ms;; pause = std::min(2 * pause, 50ms)) {
    bool isLast = isLastLook;
    // A network file system may remember that a name was missing, but lists a folder afresh.
    for (const Path &file : fs::directory_iterator(folder))
      if (file.extension() == kReceiptSuffix && !receipts.contains(file))
        if (std::string lines = readWholeFile(file); lines.ends_with('\n'))
          receipts[file] = lines;
    if (std::ssize(receipts) >= count)
      break;
    if (isLast)
      fail("{} lacks the files of some ranks. Leave it alone while the run saves", folder.string());
    std::this_thread::sleep_for(pause);
  }
  std::string all;
  for (const auto &[file, lines] : receipts) {
    all += lines;
    fs::remove(file);
  }
  return all;
}

/// Returns this rank's lines of the checksums.
std::string writeShare(const CheckpointPlan &plan, const TensorFiller &fill, const Path &folder,
                       int64_t rank) {
  createFolders(folder);
  std::string lines = plan.write(fill, folder);
  if (rank > 0)
    File::create(folder / getShardFile(rank).append(kReceiptSuffix)).write(lines);
  return lines;
}

} // namespace

std::string Saver::Saved::describe() const {
  std::string line = fmt::format("Saved {} in {:.3f}s", folder.string(), seconds);
  if (heldSeconds > 0)
    line += fmt::format(", of which training waited {:.3f}s", heldSeconds);
  return lackedRoom ? line + ", since there was no memory for a copy" : line;
}

struct Saver::Job {
  Job(Record record, const Path &folder)
      : record(std::move(record)), partial(folder.string().append(kPartialSuffix)), saved{folder} {}
  ~Job() { isLastLook = true; }

  Record record;
  Path partial;
  Saved saved;
  Stopwatch watch;
  /// Set when no further receipt can come.
  std::atomic<bool> isLastLook = false;
  // These wait for their threads, and so come last.
  std::shared_future<std::string> written;
  /// The leader's. It gives the seconds that all took.
  std::shared_future<double> published;
};

Saver::Saver(const program::Program &program, Device &device, RunFolder &folder, Team &team,
             Options given)
    : device(device), folder(folder), team(team), options(std::move(given)),
      plan(program, team.getPlace(), options.frozen) {}

Saver::~Saver() = default;

void Saver::start(const Record &record, Pace pace) {
  job =
      std::make_unique<Job>(record, getStepPath(folder.getCheckpointsPath(), record.progress.step));
  Job &current = *job;
  bool isBackground = pace == Pace::Background;
  TensorFiller copy =
      isBackground ? takeSnapshot(device, plan.getSlots(), team.countNeighbours()) : nullptr;
  bool isCopied = copy != nullptr;
  auto write = [this, &current, fill = isCopied ? std::move(copy) : fillFrom(device)]() mutable {
    // The copy goes as soon as it has been written.
    return writeShare(plan, std::exchange(fill, nullptr), current.partial, team.getPlace().rank);
  };
  current.written = std::async(isCopied ? kOnAThread : std::launch::deferred, std::move(write));
  if (!isCopied)
    current.written.wait();
  if (team.isLeader())
    current.published =
        std::async(isBackground ? kOnAThread : std::launch::deferred, [this, &current] {
          publish(current);
          return current.watch.seconds();
        });
  current.saved.heldSeconds = isBackground ? current.watch.seconds() : 0;
  current.saved.lackedRoom = isBackground && !isCopied;
}

void Saver::publish(const Job &current) {
  std::string lines = current.written.get();
  lines += collectReceipts(current.partial, team.getSize() - 1, current.isLastLook);
  plan.seal(current.partial, lines, current.record);
  options.syncLog();
  renameDurably(current.partial, current.saved.folder);
  folder.writeRecord(current.record);
  folder.prune(options.keep);
}

bool Saver::isPublished(bool waits) {
  std::vector<std::string> states =
      team.gather([&] { return hasEnded(job->written, waits) ? "" : "writing"; });
  if (std::ranges::count(states, "") < team.getSize())
    return false;
  job->isLastLook = true;
  return team.decide([&] { return hasEnded(job->published, waits); });
}

std::optional<Saver::Saved> Saver::collect(bool waits) {
  if (!job)
    return std::nullopt;
  try {
    if (!withContext(fmt::format("saving step {}", job->record.progress.step),
                     [&] { return isPublished(waits); }))
      return std::nullopt;
  } catch (const Error &) {
    discard();
    throw;
  }
  Saved saved = job->saved;
  saved.seconds = team.isLeader() ? job->published.get() : job->watch.seconds();
  job.reset();
  return saved;
}

void Saver::discard() {
  Path partial = job->partial;
  team.together([&] { job.reset(); }); // No rank writes there any more.
  team.lead([&] {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
  });
}

} // namespace eve::runtime

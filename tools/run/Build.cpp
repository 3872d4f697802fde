#include "tools/run/Build.h"

#include "frontends/dsl/Outline.h"
#include "runtime/support/Checksum.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/TargetParser/Host.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace eve::run {
namespace {

namespace fs = std::filesystem;
using runtime::ExitStatus;

std::string makeKey(const Words &parts) {
  std::string all;
  for (const std::string &part : parts)
    all += fmt::format("{}:{}", part.size(), part);
  return runtime::checksumText(all);
}

/// The compiler, and all that it links a model with.
std::vector<Path> listTools() {
  Path compiler = findCompiler();
  std::vector<Path> files{compiler};
  std::error_code absent; // The compiler will say so.
  for (const fs::directory_entry &entry :
       fs::directory_iterator(compiler.parent_path().parent_path() / "lib/eve", absent))
    if (entry.is_regular_file())
      files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

/// Changes whenever the file does, since nothing can set its ctime back.
std::string describeStatus(const Path &file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {} {}.{}", file.string(), status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// What counts besides the model and the tools.
Words describeTarget(const Request &request) {
  Words parts;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    if (feature.getValue())
      parts.push_back(feature.getKey().str());
  std::ranges::sort(parts);
  Words flags = request.compilerFlags;
  // In a fixed order, but for those that are repeated.
  std::ranges::stable_sort(flags, {}, [](auto &flag) { return flag.substr(0, flag.find('=')); });
  parts.insert(parts.end(), flags.begin(), flags.end());
  return parts;
}

/// Quick to work out. Different requests may ask for the same executable.
std::string identifyRequest(const Request &request) {
  Words parts = describeTarget(request);
  for (const auto &[path, contents] : dsl::readOutline(request.model).files)
    parts.insert(parts.end(), {Path(path).filename(), contents});
  // The compiler says what is wrong with a config.
  constexpr uintmax_t kLargestConfig = 16 << 20;
  if (fs::is_regular_file(request.config) && fs::file_size(request.config) <= kLargestConfig)
    parts.push_back(runtime::checksumFile(request.config));
  else
    parts.push_back(request.config);
  parts.push_back(makeKey(request.defines));
  std::ranges::transform(listTools(), std::back_inserter(parts), describeStatus);
  return makeKey(parts);
}

/// `imported` is the IR that the model's text, its config and its defines came to.
std::string identifyExecutable(const Request &request, const Path &imported) {
  Words parts = describeTarget(request);
  parts.push_back(runtime::checksumFile(imported));
  std::ranges::transform(listTools(), std::back_inserter(parts), runtime::checksumFile);
  return makeKey(parts);
}

[[noreturn]] void becomeCompiler(const Words &words, const Path &log) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  int file = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  setenv("TMPDIR", log.parent_path().c_str(), /*overwrite=*/1);
  replaceProcess(findCompiler(), "eve-compile", words);
  runtime::reportErrorNow(fmt::format("cannot run {}: {}. Keep eve's programs together",
                                      findCompiler().string(), std::strerror(errno)));
  _exit(EXIT_FAILURE);
}

/// Returns its messages.
std::string compile(const Request &request, const Words &more, const Path &scratch) {
  Words words = request.getCompilerWords();
  words.insert(words.end(), more.begin(), more.end());
  Path log = scratch / "messages";
  auto *before = std::signal(SIGCHLD, SIG_DFL); // If it were ignored, the status would be lost.
  pid_t process = fork();
  if (process < 0)
    fail("cannot start the compiler: {}", std::strerror(errno));
  if (process == 0)
    becomeCompiler(words, log);
  int how = 0;
  waitpid(process, &how, 0);
  std::signal(SIGCHLD, before);

  std::string messages = runtime::readWholeFile(log);
  if (WIFSIGNALED(how))
    messages += fmt::format("error: the compiler was ended by signal {} ({})\n", WTERMSIG(how),
                            strsignal(WTERMSIG(how)));
  if (how != 0)
    throw CompileError(WIFEXITED(how) &&
                               WEXITSTATUS(how) == static_cast<int>(ExitStatus::WrongUsage)
                           ? ExitStatus::WrongUsage
                           : ExitStatus::Failed,
                       messages);
  return messages;
}

void showWarnings(const std::string &messages, Console &console) {
  for (const std::string &line : splitAt('\n', messages))
    if (!line.starts_with("Wrote "))
      console.writeAside(line + '\n');
}

} // namespace

Path findCompiler() { return fs::read_symlink("/proc/self/exe").parent_path() / "eve-compile"; }

Path provideExecutable(const Request &request, const Cache &cache, Console &console) {
  std::string asked = identifyRequest(request);
  auto findAnswer = [&] { return request.mustCompile ? std::nullopt : cache.findAnswer(asked); };
  if (std::optional<Path> found = findAnswer())
    return *found;
  runtime::File lock = cache.lock(asked);
  if (std::optional<Path> found = findAnswer())
    return *found;

  Path scratch = cache.getPath(asked, "scratch"), imported = scratch / "ir",
       made = scratch / "model";
  runtime::createFolders(scratch);
  llvm::scope_exit removeScratch([&] {
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
  });
  compile(request, {"--emit=import", "-o", imported}, scratch);
  std::string key = identifyExecutable(request, imported);
  std::optional<Path> found = request.mustCompile ? std::nullopt : cache.findExecutable(key);
  if (!found) {
    console.writeAside(fmt::format("Compiling {}\n", request.model));
    showWarnings(compile(request, {"-o", made}, scratch), console);
  }
  if (identifyRequest(request) != asked)
    fail("the model or eve itself changed while it was being compiled. Run the command again");
  if (!found)
    found = cache.addExecutable(key, made);
  cache.addAnswer(asked, key);
  return *found;
}

void replaceProcess(const Path &file, const std::string &name, Words arguments) {
  arguments.insert(arguments.begin(), name);
  std::vector<char *> pointers;
  for (std::string &word : arguments)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(file.c_str(), pointers.data());
}

} // namespace eve::run

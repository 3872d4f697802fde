// Calls the functions of Hub.h from a command line, so that tests need no model:
//   is-id NAME...                       prints those that are ids
//   pin-like ID PINNED
//   pin-model ID | pin-dataset ID
//   config ID | weights ID | tokenizer ID
//   list ID [SUBSET SPLIT]              prints each file's name, size and version
//   read ID [OFFSET+BYTES...]           prints the files, or those parts of each
//   abandon ID                          stops a reading thread when standard input ends
#include "runtime/hub/Hub.h"
#include "runtime/support/Error.h"
#include "runtime/support/Interrupt.h"

#include <iostream>
#include <map>
#include <thread>

using namespace eve::runtime;

namespace {

using Words = std::span<const std::string>;

void printPart(Blob &blob, int64_t offset, int64_t bytes, Console &console) {
  constexpr int64_t kPieceBytes = 50'000; // No divisor of a block's size.
  for (int64_t end = offset + bytes; offset < end; offset += kPieceBytes) {
    std::string piece(std::min(kPieceBytes, end - offset), '\0');
    blob.read(offset, std::as_writable_bytes(std::span(piece)));
    console.write(piece);
  }
}

void printFiles(const std::string &id, Words parts, Console &console) {
  for (const SourceFile &file : listDataset(id, {}, console)) {
    std::unique_ptr<Blob> blob = file.open();
    if (parts.empty())
      printPart(*blob, 0, file.bytes, console);
    for (const std::string &part : parts)
      printPart(*blob, std::stoll(part), std::stoll(part.substr(part.find('+'))), console);
  }
}

void abandon(const std::string &id, Console &console) {
  std::jthread reader([&](const std::stop_token &token) {
    StopScope scope(token);
    try {
      printFiles(id, {}, console);
    } catch (const Error &error) {
      console.reportError(error.what());
    }
  });
  std::cin.get();
}

void run(const std::string &command, Words words, Console &console) {
  const std::map<std::string, ModelPart> parts{{"config", ModelPart::Config},
                                               {"weights", ModelPart::Weights},
                                               {"tokenizer", ModelPart::Tokenizer}};
  const std::string &id = words.front();
  if (command == "is-id") {
    for (const std::string &name : words)
      if (isHubId(name))
        console.printLine(name);
  } else if (command == "pin-like") {
    console.printLine(pinLike(id, words.back()).value_or(""));
  } else if (command.starts_with("pin-")) {
    console.printLine((command == "pin-model" ? pinModel : pinDataset)(id, console));
  } else if (command == "list") {
    DatasetChoice choice = words.size() == 3 ? DatasetChoice{words[1], words[2]} : DatasetChoice();
    for (const SourceFile &file : listDataset(id, choice, console))
      std::cout << file.name << '\t' << file.bytes << '\t' << file.version << '\n';
  } else if (command == "read") {
    printFiles(id, words.subspan(1), console);
  } else if (command == "abandon") {
    abandon(id, console);
  } else {
    console.printLine(fetchModel(id, parts.at(command), console).string());
  }
}

} // namespace

int main(int argc, char **argv) {
  Console console = Console::getStandard();
  InterruptGuard guard;
  try {
    if (argc < 3)
      failUsage("give a command and an id");
    run(argv[1], std::vector<std::string>(argv + 2, argv + argc), console);
  } catch (const std::exception &fault) {
    console.reportError(fault.what());
    const auto *error = dynamic_cast<const Error *>(&fault);
    return error ? static_cast<int>(error->status) : EXIT_FAILURE;
  }
}

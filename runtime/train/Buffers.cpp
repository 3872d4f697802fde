#include "runtime/train/Buffers.h"

#include "runtime/program/program.pb.h"
#include "runtime/support/File.h"

namespace eve::runtime {

void alignBuffers(const program::Program &program, Device &device, Team &team) {
  const Place &place = team.getPlace();
  if (place.getSize(kDataRanks) == 1)
    return;
  int64_t source = place.getMembers(kDataRanks).back();

  // Small buffers travel together.
  struct Piece {
    std::string_view variable;
    int64_t offset;
    int64_t start;
    int64_t bytes;
  };
  std::vector<Piece> pieces;
  int64_t total = 0;
  auto send = [&] {
    std::string message = team.gather([&] {
      std::string own(place.rank == source ? total : 0, '\0');
      if (place.rank == source)
        for (auto [variable, offset, start, bytes] : pieces)
          device.read(variable, std::as_writable_bytes(std::span(own)).subspan(start, bytes),
                      offset);
      return own;
    })[source];
    for (auto [variable, offset, start, bytes] : pieces)
      device.write(variable, std::as_bytes(std::span(message)).subspan(start, bytes), offset);
    pieces.clear();
    total = 0;
  };
  for (const program::Variable &variable : program.variables()) {
    for (int64_t offset = 0; variable.follows_data() && offset < variable.bytes();
         offset += kChunkBytes) {
      pieces.push_back(
          {variable.name(), offset, total, std::min(kChunkBytes, variable.bytes() - offset)});
      total += pieces.back().bytes;
      if (total >= kChunkBytes)
        send();
    }
  }
  if (total > 0)
    send();
}

} // namespace eve::runtime

// Puts whole tensors together from the ranks' files, a piece at a time.
#include "runtime/support/Error.h"
#include "runtime/weights/Safetensors.h"
#include "runtime/weights/Shards.h"

#include <cstring>

namespace eve::runtime {
namespace {

/// Well below the usual limit of 1,024.
constexpr size_t kMostOpenFiles = 256;

class ShardReader final : public TensorReader {
public:
  ShardReader(Path folder, ShardLayout shards, Contents contents)
      : folder(std::move(folder)), layout(std::move(shards)) {
    for (const ShardLayout::Variable &variable : layout.variables) {
      if (variable.tensors.empty() && contents != Contents::Weights)
        add(variable.name, {variable.sharding.countElements()}, {&variable, 0});
      if (contents != Contents::State)
        for (const TensorSlot &tensor : variable.tensors)
          add(tensor.names.front(), tensor.shape, {&variable, tensor.offset});
    }
  }

  std::string getName() const override { return folder.string(); }
  const std::map<std::string, StoredTensor> &getTensors() const override { return tensors; }

  void read(const std::string &tensor, int64_t offset, std::span<std::byte> data) const override {
    const Origin &origin = origins.at(tensor);
    const ShardLayout::Variable &variable = *origin.variable;
    int64_t bytes = getDtypeBytes(variable.dtype);
    Run range{(origin.offset + offset) / bytes, std::ssize(data) / bytes};
    std::vector<std::byte> buffer;
    for (const auto &[rank, part] : getWriters(variable)) {
      // A batch has no gap in its file but padding, so none is too wide.
      part.forEachBatch(range, range.count, range.count, [&](std::span<const Stretch> batch) {
        Run stored = getSpan(batch, &Stretch::held);
        buffer.resize(stored.count * bytes);
        open(rank, variable, part).read(variable.name, stored.first * bytes, buffer);
        for (auto [whole, held, count] : batch)
          std::memcpy(&data[(whole - range.first) * bytes], &buffer[(held - stored.first) * bytes],
                      count * bytes);
      });
    }
  }

private:
  struct Origin {
    const ShardLayout::Variable *variable;
    /// In bytes.
    int64_t offset;
  };
  using Writers = std::vector<std::pair<int64_t, Part>>;

  void add(const std::string &name, std::vector<int64_t> shape, Origin origin) {
    tensors[name] = {origin.variable->dtype, std::move(shape)};
    origins[name] = origin;
  }

  const Writers &getWriters(const ShardLayout::Variable &variable) const {
    if (std::exchange(current, &variable) == &variable)
      return writers;
    writers.clear();
    Place place = layout.mesh;
    for (place.rank = 0; place.rank < place.getSize(kWorld); ++place.rank)
      if (std::optional<Part> part = variable.getWrittenPart(place))
        writers.emplace_back(place.rank, *part);
    return writers;
  }

  const TensorReader &open(int64_t rank, const ShardLayout::Variable &variable,
                           const Part &part) const {
    if (!files.contains(rank)) {
      if (files.size() == kMostOpenFiles)
        files.erase(std::prev(files.end())); // Sweeps start at rank 0, so the early ones stay.
      files.emplace(rank, openSafetensors(folder / getShardFile(rank)));
    }
    const TensorReader &file = *files.at(rank);
    auto stored = file.getTensors().find(variable.name);
    if (stored == file.getTensors().end() || stored->second.dtype != variable.dtype ||
        stored->second.shape != std::vector{part.getShare().count})
      fail("{} lacks the part of {} that {} gives it. Use another checkpoint", file.getName(),
           variable.name, kLayoutFile);
    return file;
  }

  Path folder;
  ShardLayout layout;
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, Origin> origins;

  mutable std::map<int64_t, std::unique_ptr<TensorReader>> files;
  /// The variable that was read last, and the ranks that wrote it.
  mutable const ShardLayout::Variable *current = nullptr;
  mutable Writers writers;
};

} // namespace

std::unique_ptr<TensorReader> openShards(const Path &folder, ShardLayout layout,
                                         Contents contents) {
  return std::make_unique<ShardReader>(folder, std::move(layout), contents);
}

} // namespace eve::runtime

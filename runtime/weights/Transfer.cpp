#include "runtime/weights/Transfer.h"

#include "runtime/support/Checksum.h"
#include "runtime/support/Error.h"
#include "runtime/support/Half.h"
#include "runtime/support/Text.h"
#include "runtime/weights/Safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

namespace eve::runtime {
namespace {

/// Reading this many bytes that another rank holds costs less than a second system call.
constexpr int64_t kWidestGapBytes = 32 << 10;

bool canLoad(const StoredTensor &tensor, const TensorSlot &slot) {
  return tensor.dtype == slot.dtype ||
         (slot.dtype == "F32" && (tensor.dtype == "F16" || tensor.dtype == "BF16"));
}

/// Fills `chunk` with part of a stored tensor, in the slot's type.
void readConverted(const TensorReader &reader, const std::string &name, const TensorSlot &slot,
                   int64_t offset, std::span<uint32_t> chunk) {
  const std::string &dtype = reader.getTensors().at(name).dtype;
  if (dtype == slot.dtype) {
    reader.read(name, offset, std::as_writable_bytes(chunk));
    return;
  }
  std::vector<uint16_t> halves(chunk.size());
  reader.read(name, offset / 2, std::as_writable_bytes(std::span(halves)));
  if (dtype == "BF16")
    std::ranges::transform(halves, chunk.begin(), widenBfloat16);
  else
    std::ranges::transform(halves, chunk.begin(), widenFloat16);
}

void loadSlot(const TensorReader &reader, const TensorSlot &slot, Device &device) {
  int64_t bytes = getDtypeBytes(slot.dtype);
  Run range{slot.offset / bytes, slot.bytes / bytes};
  Part part = slot.part.value_or(Part({{{range.first + range.count}}}, {}));
  std::vector<uint32_t> chunk;
  std::vector<std::byte> own;
  auto load = [&](std::span<const Stretch> batch) {
    Run from = getSpan(batch, &Stretch::whole), to = getSpan(batch, &Stretch::held);
    chunk.resize(from.count * bytes / sizeof(uint32_t));
    readSlot(reader, slot, from.first * bytes - slot.offset, chunk);
    own.assign(to.count * bytes, {}); // What lies between the stretches is padding.
    for (auto [whole, held, count] : batch)
      std::memcpy(&own[(held - to.first) * bytes],
                  &std::as_bytes(std::span(chunk))[(whole - from.first) * bytes], count * bytes);
    device.write(slot.variable, own, to.first * bytes);
  };
  part.forEachBatch(range, kChunkBytes / bytes, kWidestGapBytes / bytes, load);
}

} // namespace

void checkMatch(const TensorReader &reader, std::span<const TensorSlot> slots,
                std::span<const std::string_view> spare) {
  std::vector<std::string> missing, extra, misshapen, mistyped;
  std::set<std::string> wanted(spare.begin(), spare.end());
  for (const TensorSlot &slot : slots) {
    bool found = false;
    for (const std::string &name : slot.names) {
      wanted.insert(name);
      auto stored = reader.getTensors().find(name);
      if (stored == reader.getTensors().end())
        continue;
      found = true;
      const StoredTensor &tensor = stored->second;
      if (tensor.shape != slot.shape)
        misshapen.push_back(fmt::format("{} ({} in the file, {} in the model)", name,
                                        formatShape(tensor.shape), formatShape(slot.shape)));
      else if (!canLoad(tensor, slot))
        mistyped.push_back(fmt::format("{} ({})", name, tensor.dtype));
    }
    if (!found)
      missing.push_back(slot.names.front());
  }
  for (const auto &[name, tensor] : reader.getTensors())
    if (!wanted.contains(name))
      extra.push_back(name);

  std::string problems;
  auto list = [&](std::string_view heading, std::span<const std::string> names) {
    if (!names.empty())
      problems += fmt::format("\n  {}: {}", heading, formatList(names));
  };
  list("missing from the file", missing);
  list("extra in the file", extra);
  list("of another shape", misshapen);
  list("not F32, BF16 or F16", mistyped);
  if (!problems.empty())
    fail("{} does not fit this model:{}\nCompile the model with the file's sizes (--config does), "
         "or "
         "give it `load` and `ignore` rules for other names. `info --tensors` lists its tensors",
         reader.getName(), problems);
}

void readSlot(const TensorReader &reader, const TensorSlot &slot, int64_t offset,
              std::span<uint32_t> chunk) {
  std::vector<std::string> names = slot.names;
  std::erase_if(names, [&](const auto &name) { return !reader.getTensors().contains(name); });
  readConverted(reader, names.front(), slot, offset, chunk);
  for (const std::string &alias : std::span(names).subspan(1)) {
    std::vector<uint32_t> copy(chunk.size());
    readConverted(reader, alias, slot, offset, copy);
    if (!std::ranges::equal(copy, chunk))
      fail("{}: {} and {} differ, but this model ties them. Keep one of them, or compile the "
           "model untied",
           reader.getName(), names.front(), alias);
  }
}

void loadTensors(const TensorReader &reader, std::span<const TensorSlot> slots, Device &device,
                 std::span<const std::string_view> spare) {
  checkMatch(reader, slots, spare);
  for (const TensorSlot &slot : slots)
    loadSlot(reader, slot, device);
}

std::string writeTensors(std::span<const TensorSlot> slots, const TensorFiller &fill,
                         const Path &path) {
  File file = File::create(path);
  Checksum checksum;
  auto append = [&](std::span<const std::byte> bytes) {
    checksum.add(bytes);
    file.write(bytes);
  };
  std::string header = formatSafetensorsHeader(slots);
  append(std::as_bytes(std::span(header)));
  std::vector<std::byte> buffer(kChunkBytes);
  for (const TensorSlot &slot : slots) {
    for (int64_t offset = 0; offset < slot.bytes; offset += kChunkBytes) {
      std::span chunk = std::span(buffer).first(std::min(kChunkBytes, slot.bytes - offset));
      fill(slot, offset, chunk);
      append(chunk);
    }
  }
  file.sync();
  return checksum.finish();
}

TensorFiller fillFrom(Device &device) {
  return [&device](const TensorSlot &slot, int64_t offset, std::span<std::byte> chunk) {
    device.read(slot.variable, chunk, slot.offset + offset);
  };
}

std::string saveTensors(Device &device, std::span<const TensorSlot> slots, const Path &path) {
  return writeTensors(slots, fillFrom(device), path);
}

std::string copyTensors(const TensorReader &reader, std::span<const TensorSlot> slots,
                        const Path &path) {
  auto fill = [&](const TensorSlot &slot, int64_t offset, std::span<std::byte> chunk) {
    reader.read(slot.names.front(), offset, chunk);
  };
  return writeTensors(slots, fill, path);
}

} // namespace eve::runtime

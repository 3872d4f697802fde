// Moves tensors between files and a device, a piece at a time.
#pragma once

#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"
#include "runtime/support/File.h"
#include "runtime/weights/TensorReader.h"

namespace eve::runtime {

/// Lists all that is missing, extra or misshapen, if anything is. `spare` tensors may be there.
void checkMatch(const TensorReader &reader, std::span<const TensorSlot> slots,
                std::span<const std::string_view> spare = {});

/// Fills `chunk` from `offset` bytes into a slot's tensor, in the slot's type, from whichever of
/// its names the file has. Refuses copies that differ.
void readSlot(const TensorReader &reader, const TensorSlot &slot, int64_t offset,
              std::span<uint32_t> chunk);

/// Loads nothing unless `checkMatch` passes. It reads little more than this rank's parts.
void loadTensors(const TensorReader &reader, std::span<const TensorSlot> slots, Device &device,
                 std::span<const std::string_view> spare = {});

/// Fills `chunk` with the bytes of a slot's tensor from `offset` on.
using TensorFiller =
    std::function<void(const TensorSlot &slot, int64_t offset, std::span<std::byte> chunk)>;

/// Reads from `device`, of slots that it holds whole.
TensorFiller fillFrom(Device &device);

/// Writes and syncs a safetensors file, and returns its checksum.
std::string writeTensors(std::span<const TensorSlot> slots, const TensorFiller &fill,
                         const Path &path);
/// The same, of slots that the device holds whole.
std::string saveTensors(Device &device, std::span<const TensorSlot> slots, const Path &path);
/// The same, of slots that `reader` has under their first names and with their types.
std::string copyTensors(const TensorReader &reader, std::span<const TensorSlot> slots,
                        const Path &path);

} // namespace eve::runtime

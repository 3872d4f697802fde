// Moves tensors between files and a device, a piece at a time.
#pragma once

#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"
#include "runtime/support/File.h"
#include "runtime/weights/TensorReader.h"

namespace eve::runtime {

/// Fills every slot and uses every tensor but the `spare` ones. Otherwise it lists all that is
/// missing, extra or misshapen, and loads nothing. It reads little more than this rank's parts.
void loadTensors(const TensorReader &reader, std::span<const TensorSlot> slots, Device &device,
                 std::span<const std::string_view> spare = {});

/// Fills `chunk` with the bytes of a slot's tensor from `offset` on.
using TensorFiller =
    std::function<void(const TensorSlot &slot, int64_t offset, std::span<std::byte> chunk)>;

/// Writes and syncs a safetensors file, and returns its checksum.
std::string writeTensors(std::span<const TensorSlot> slots, const TensorFiller &fill,
                         const Path &path);
/// The same, of slots that the device holds whole.
std::string saveTensors(Device &device, std::span<const TensorSlot> slots, const Path &path);
/// The same, of slots that `reader` has under their first names and with their types.
std::string copyTensors(const TensorReader &reader, std::span<const TensorSlot> slots,
                        const Path &path);

} // namespace eve::runtime

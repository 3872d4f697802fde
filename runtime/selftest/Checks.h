// The parts of `self-test`.
#pragma once

#include "runtime/program/Mesh.h"
#include "runtime/selftest/Findings.h"

namespace eve::runtime {

/// Sends a card more than one copy carries, and reads it back.
void checkCopies(const DeviceOpener &open, Findings &findings);

/// Compares a card's library with plain loops, on every form of product in fp32 and `precision`.
void checkProducts(std::string_view precision, const DeviceOpener &open, Findings &findings);

/// Compares each kind of collective, in each group of ranks, with results worked out on the host,
/// and returns lines that say how fast they move a tensor of `loadBytes`. All ranks call it
/// together. An error is thrown, since the others could not go on.
std::vector<std::string> checkCollectives(const Place &place, int64_t loadBytes,
                                          const DeviceOpener &open, Findings &findings);

/// Runs the probe's entries on `device`, against a serialized `program::Trials`.
void checkKernels(std::string_view trials, Device &device, Findings &findings);

} // namespace eve::runtime

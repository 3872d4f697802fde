// Variables as the ranks of a job save them: a file from each, and one that says how those fit
// together. See docs/formats.md.
#pragma once

#include "runtime/device/Device.h"
#include "runtime/program/Queries.h"
#include "runtime/support/File.h"
#include "runtime/weights/TensorReader.h"

#include <memory>
#include <set>

namespace eve::runtime {

inline constexpr std::string_view kLayoutFile = "layout.json";

std::string getShardFile(int64_t rank);

/// How the ranks of `mesh` divide the writing of some variables, so that each element is written
/// once.
struct ShardLayout {
  struct Variable {
    std::string name;
    std::string dtype;
    /// Of the files. Data ranks that hold the same block write a share of it each, ZeRO or not.
    Sharding sharding;
    /// As a weights file has them. Other state has none.
    std::vector<TensorSlot> tensors;

    /// Empty if the rank writes none of it.
    std::optional<Part> getWrittenPart(const Place &place) const;
  };

  Place mesh;
  std::vector<Variable> variables;
};

enum class Contents : uint8_t { Weights = 1, State = 2, All = Weights | State };

/// Of weights that a save leaves out.
using TensorNames = std::set<std::string>;

ShardLayout planShards(const program::Program &program, const Place &mesh, Contents contents,
                       const TensorNames &omitted = {});
std::string formatLayout(const ShardLayout &layout);
ShardLayout parseLayout(std::string_view text);

/// What this rank's file holds.
std::vector<TensorSlot> getShardSlots(const program::Program &program, const Place &place,
                                      Contents contents, const TensorNames &omitted = {});
/// Writes and syncs that file in `folder`, and returns its checksum.
std::string saveShard(const program::Program &program, Device &device, const Place &place,
                      Contents contents, const Path &folder, const TensorNames &omitted = {});

/// The whole tensors that one rank would have saved, read from the files in `folder`.
std::unique_ptr<TensorReader> openShards(const Path &folder, ShardLayout layout, Contents contents);

} // namespace eve::runtime

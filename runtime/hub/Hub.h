// Models and data sets on the Hugging Face hub, by id.
#pragma once

#include "runtime/support/Blob.h"
#include "runtime/support/Console.h"

#include <vector>

namespace eve::runtime {

/// Whether `name` is spelt as an id, and names nothing on this machine.
bool isHubId(const std::string &name);

/// `id` with the commit that it stands for now, so that it always gives the same files. One that
/// has a commit already costs no request.
std::string pinModel(const std::string &id, Console &console);
std::string pinDataset(const std::string &id, Console &console);

enum class ModelPart : uint8_t { Config, Weights, Tokenizer };

/// Brings `part` of a model into the cache, and returns its folder there, or the file that `name`
/// names. A `name` that is no id is returned as it is.
Path fetchModel(const std::string &name, ModelPart part, Console &console);

struct DatasetChoice {
  /// Empty for the default one.
  std::string subset;
  /// Taken unless the id names one.
  std::string split = "train";
};

/// In a fixed order. The files are read from the server as they are needed, unless the cache has
/// them.
std::vector<SourceFile> listDataset(const std::string &id, const DatasetChoice &choice,
                                    Console &console);

} // namespace eve::runtime

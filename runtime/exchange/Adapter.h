// What a run trained, alone, in the files of PEFT. Only LoRA has the form that PEFT itself loads.
#pragma once

#include "runtime/exchange/Import.h"
#include "runtime/support/File.h"
#include "runtime/support/ModelFiles.h"

namespace eve::runtime {

/// A tensor of the model, under the name that an export gives it.
struct ExportedTensor {
  std::string name;
  const TensorSlot *slot;
};

struct Adapter {
  /// The text of `kAdapterConfigFile`.
  std::string config;
  std::vector<ExportedTensor> tensors;
};

/// Those that an adapter holds. Its base has the others.
std::set<std::string> getTrainedVariables(const program::Program &program);

/// `base` is the path or id of the weights that stayed frozen. Refuses a LoRA of which PEFT would
/// load only a part.
Adapter describeAdapter(const program::Program &program, std::span<const TensorSlot> slots,
                        const std::string &base);

bool isAdapter(const Path &weights);
/// Where an adapter's config says that its base is: a path, or an id on the hub.
std::string findBase(const Path &adapter);
/// Has the tensors under the model's names. Refuses a LoRA that is scaled otherwise than the
/// model's.
std::unique_ptr<TensorReader> openAdapter(const Path &adapter, const program::Exchange &exchange);

} // namespace eve::runtime

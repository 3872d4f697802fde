// Finds a model's tensors in the pickle that torch.save wrote.
#pragma once

#include "runtime/weights/Pickle.h"
#include "runtime/weights/TensorReader.h"

#include <optional>

namespace eve::runtime {

/// Elements of a storage, which other tensors may share.
struct TorchView {
  StoredTensor tensor;
  std::string storage;
  int64_t elementBytes = 0;
  /// In elements.
  int64_t offset = 0;
  std::vector<int64_t> strides;
};

/// Refuses any class or function but those that tensors and plain containers are made with.
void checkTorchGlobal(std::string_view name);

/// Those whose keys are text. What is no dictionary has none.
std::map<std::string_view, const Pickled *> getEntries(const Pickled &dictionary);
/// Empty if `object` is no tensor.
std::optional<TorchView> readTensor(const Pickled &object);

/// `root` is a state dict, or a checkpoint that holds one. Anything else is refused.
const Pickled *findStateDict(const Pickled *root);
std::map<std::string, TorchView> readStateDict(const Pickled &root);

/// The size of one element of each storage that the pickle refers to, by key.
std::map<std::string, int64_t> listStorages(const Pickle &pickle);

} // namespace eve::runtime

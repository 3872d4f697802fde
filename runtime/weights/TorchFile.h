// The files of torch.save: a zip archive of a pickle and its storages, or the older form with none.
#pragma once

#include "runtime/support/File.h"
#include "runtime/weights/StateDict.h"

#include <memory>

namespace eve::runtime {

/// Chooses and names the tensors of a pickle that are to be read.
using ViewPicker = std::function<std::map<std::string, TorchView>(const Pickled &root)>;

/// Runs nothing that the file asks for. Refuses a tensor that reaches past its storage.
std::unique_ptr<TensorReader> openTorchFile(const Path &path,
                                            const ViewPicker &pick = readStateDict);

} // namespace eve::runtime

// The files of torch.save: a zip archive of a pickle and its storages, or the older form with none.
#pragma once

#include "runtime/support/File.h"
#include "runtime/weights/TensorReader.h"

#include <memory>

namespace eve::runtime {

/// Runs nothing that the file asks for. Refuses a tensor that reaches past its storage.
std::unique_ptr<TensorReader> openTorchFile(const Path &path);

} // namespace eve::runtime

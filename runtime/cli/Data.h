// From flags to data.
#pragma once

#include "runtime/cli/Command.h"
#include "runtime/data/Collection.h"
#include "runtime/data/RowFormat.h"

namespace eve::runtime {

/// The model must have `rows`.
RowFormat getRowFormat(const Invocation &call);

/// From the flags of `getReadingFlags`.
Reading getReading(const Arguments &arguments);
DatasetChoice getDatasetChoice(const Arguments &arguments);
/// What the flag `key` names.
std::unique_ptr<Dataset> openDataset(const Invocation &call, std::string_view key);
/// Fails unless the flag `key` gave all ranks the same data.
Dataset::Identity agreeOnData(Invocation &call, std::string_view key, Dataset &data);
DataRank getDataRank(const Invocation &call);
/// This rank's batches, without end, in the order of --data-order.
std::unique_ptr<BatchSource> openTraining(const Invocation &call, const Dataset &data);
/// This rank's part of one pass over `data`, or over as much of it as --val-tokens allows.
std::unique_ptr<BatchSource> openValidation(const Invocation &call, Dataset &data);

/// By all ranks together.
int64_t countRowsInStep(const Invocation &call);

} // namespace eve::runtime

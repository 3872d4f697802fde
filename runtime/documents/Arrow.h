#pragma once

#include "runtime/documents/ParquetPlugin.h"

namespace eve::runtime {

/// Finds and loads Apache Arrow and the plug-in, once. An error says how to get them.
const parquet_plugin::Api &loadParquetPlugin();

} // namespace eve::runtime

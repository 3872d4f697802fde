eve_add_unit_test(DataTests
  ../support/Bigram.cpp
  ../support/Harness.cpp
  ../support/SystemCalls.cpp
  DataTest.cpp
  PrefetcherTest.cpp
  RowsTest.cpp
  Samples.cpp
  StreamRunTest.cpp
  StreamTest.cpp
  LINK EveRuntime nlohmann_json::nlohmann_json
)
set_source_files_properties(RowsTest.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_TABLES="${CMAKE_CURRENT_SOURCE_DIR}/../documents/fixtures")
target_compile_options(DataTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.
# For support/SystemCalls.h.
target_link_options(DataTests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

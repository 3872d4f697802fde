eve_add_unit_test(DataTests
  DataTest.cpp
  PrefetcherTest.cpp
  RowsTest.cpp
  Samples.cpp
  StreamRunTest.cpp
  StreamTest.cpp
  LINK EveTestHarness
)
set_source_files_properties(RowsTest.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_TABLES="${CMAKE_CURRENT_SOURCE_DIR}/../documents/fixtures")

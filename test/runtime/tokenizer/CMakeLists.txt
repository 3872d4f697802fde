eve_add_unit_test(TokenizerTests
  CommandsTest.cpp
  EncodingTest.cpp
  FormatsTest.cpp
  Samples.cpp
  LINK EveTestHarness
)
set_source_files_properties(Samples.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

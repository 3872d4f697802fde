eve_add_unit_test(TokenizerTests
  ../support/Bigram.cpp
  ../support/Harness.cpp
  ../support/SystemCalls.cpp
  CommandsTest.cpp
  EncodingTest.cpp
  FormatsTest.cpp
  Samples.cpp
  LINK EveRuntime nlohmann_json::nlohmann_json
)
set_source_files_properties(Samples.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(TokenizerTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.
# For support/SystemCalls.h.
target_link_options(TokenizerTests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

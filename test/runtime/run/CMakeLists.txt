eve_add_unit_test(RunTests
  ../support/Bigram.cpp
  ../support/Harness.cpp
  ../support/SystemCalls.cpp
  FoldersTest.cpp
  RecoveryTest.cpp
  ResumeTest.cpp
  SaverTest.cpp
  LINK EveRuntime nlohmann_json::nlohmann_json
)
target_compile_definitions(RunTests PRIVATE EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/../fixtures")
target_compile_options(RunTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.
# For support/SystemCalls.h.
target_link_options(RunTests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

eve_add_unit_test(ReportTests
  ../support/Bigram.cpp
  ../support/Harness.cpp
  ../support/SystemCalls.cpp
  ReportTest.cpp
  LINK EveRuntime nlohmann_json::nlohmann_json
)
target_compile_options(ReportTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.
target_link_options(ReportTests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

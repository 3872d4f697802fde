eve_add_unit_test(RuntimeTests
  support/Bigram.cpp
  support/Harness.cpp
  support/Ranks.cpp
  support/SystemCalls.cpp
  CollectivesTest.cpp
  CommandLineTest.cpp
  DeviceTest.cpp
  InferenceTest.cpp
  ShardsTest.cpp
  SupportTest.cpp
  TeamTest.cpp
  TrainTest.cpp
  WeightsTest.cpp
  LINK EveRuntime nlohmann_json::nlohmann_json
)
target_compile_definitions(RuntimeTests PRIVATE EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(RuntimeTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.
# For support/SystemCalls.h.
target_link_options(RuntimeTests PRIVATE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

add_subdirectory(cluster)
add_subdirectory(cuda)
add_subdirectory(data)
add_subdirectory(documents)
add_subdirectory(hub)
add_subdirectory(run)
add_subdirectory(tokenizer)
add_subdirectory(report)

# For tests that run the executable's commands on a small hand-written program.
add_library(EveTestHarness OBJECT support/Bigram.cpp support/Harness.cpp support/SystemCalls.cpp)
target_link_libraries(EveTestHarness PUBLIC EveRuntime GTest::gmock nlohmann_json::nlohmann_json)
target_compile_options(EveTestHarness PRIVATE ${EVE_WARNINGS}
                       PUBLIC -O0) # Optimising GoogleTest's macros is slow.
# For support/SystemCalls.h.
target_link_options(EveTestHarness INTERFACE LINKER:--wrap=write,--wrap=fsync,--wrap=rename)

eve_add_unit_test(RuntimeTests
  support/Ranks.cpp
  CollectivesTest.cpp
  CommandLineTest.cpp
  DeviceTest.cpp
  InferenceTest.cpp
  ShardsTest.cpp
  SupportTest.cpp
  TeamTest.cpp
  TrainTest.cpp
  WeightsTest.cpp
  LINK EveTestHarness
)
target_compile_definitions(RuntimeTests PRIVATE EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_subdirectory(cluster)
add_subdirectory(cuda)
add_subdirectory(data)
add_subdirectory(documents)
add_subdirectory(hub)
add_subdirectory(run)
add_subdirectory(tokenizer)
add_subdirectory(report)

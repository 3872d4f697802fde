# test/e2e/test_hub*.py and `./dev parity hub` drive it, against the mock hub.
add_executable(HubClient HubClient.cpp)
set_target_properties(HubClient PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(HubClient PRIVATE ${EVE_WARNINGS})
target_link_libraries(HubClient PRIVATE EveRuntime)

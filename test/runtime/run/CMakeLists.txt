eve_add_unit_test(RunTests
  FoldersTest.cpp
  RecoveryTest.cpp
  ResumeTest.cpp
  SaverTest.cpp
  LINK EveTestHarness
)
target_compile_definitions(RunTests PRIVATE EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/../fixtures")

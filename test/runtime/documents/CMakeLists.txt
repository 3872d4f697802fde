eve_add_unit_test(DocumentTests
  Documents.cpp
  CompressionTest.cpp
  FindTest.cpp
  IdentifyTest.cpp
  JsonLinesTest.cpp
  ParquetTest.cpp
  LINK EveRuntime ${EVE_libz.a} ${EVE_libzstd.a}
)
target_compile_definitions(DocumentTests PRIVATE EVE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(DocumentTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.

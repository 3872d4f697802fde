eve_add_mlir_library(EveTestSupport
  Conditioning.cpp
  Interpretation.cpp
  RandomExperts.cpp
  RandomProgram.cpp
  Ranks.cpp
  Recurrences.cpp
  TestProgram.cpp
  LINK EveInterpreter EvePasses GTest::gtest)

eve_add_mlir_library(EveTestExecution Execution.cpp ../runtime/support/Ranks.cpp
                     LINK EvePipeline EveRuntime EveTestSupport)

eve_add_mlir_library(EvePipeline
  Arithmetic.cpp
  Collectives.cpp
  Fingerprint.cpp
  Pipeline.cpp
  ProgramBuilder.cpp
  RowsBuilder.cpp
  LINK EveCpu EveCudaCodegen EvePasses EveProgram EveSequence EveSharding)

eve_add_mlir_library(EveDriver
  CommandLine.cpp
  Driver.cpp
  Linker.cpp
  OutputFile.cpp
  Probe.cpp
  Report.cpp
  Traffic.cpp
  LINK EvePipeline EveDsl EveTrials EveRuntime lldELF lldCommon)
set_source_files_properties(Driver.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_VERSION="${PROJECT_VERSION}")

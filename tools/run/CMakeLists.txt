eve_add_mlir_library(EveRunner
  Build.cpp
  Cache.cpp
  DeepSpeed.cpp
  DeepSpeedFile.cpp
  Failure.cpp
  Flags.cpp
  Origin.cpp
  Request.cpp
  Runner.cpp
  Spellings.cpp
  Vocabulary.cpp
  LINK EveDsl EveRuntime nlohmann_json::nlohmann_json)
set_source_files_properties(Runner.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_VERSION="${PROJECT_VERSION}")

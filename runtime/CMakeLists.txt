add_library(EveProgram STATIC cluster/cluster.proto program/Mesh.cpp program/Selector.cpp
                              program/exchange.proto program/program.proto program/trials.proto)
protobuf_generate(TARGET EveProgram IMPORT_DIRS ${PROJECT_SOURCE_DIR}/runtime
                  PROTOC_OUT_DIR ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(EveProgram PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(EveProgram PUBLIC protobuf::libprotobuf-lite)

# Linked into every compiled model, so it uses no archive but EveProgram's, and lets the linker drop
# what a model does not need.
add_library(EveRuntime STATIC
  cli/Arguments.cpp
  cli/Command.cpp
  cli/CommonFlags.cpp
  cli/Data.cpp
  cli/Eval.cpp
  cli/Export.cpp
  cli/Flag.cpp
  cli/Generate.cpp
  cli/Info.cpp
  cli/Job.cpp
  cli/Prompt.cpp
  cli/SelfTest.cpp
  cli/Setup.cpp
  cli/Train.cpp
  cli/TrainFlags.cpp
  cli/TrainStart.cpp
  cli/Weights.cpp
  cluster/Cluster.cpp
  cluster/Connection.cpp
  cluster/Hub.cpp
  cluster/Launch.cpp
  cluster/Lobby.cpp
  cluster/LocalRanks.cpp
  cluster/Machine.cpp
  cluster/Member.cpp
  cluster/Rendezvous.cpp
  cluster/Roster.cpp
  cluster/Socket.cpp
  cluster/Team.cpp
  cluster/TorchStore.cpp
  cuda/Blas.cpp
  cuda/Card.cpp
  cuda/CardCourier.cpp
  cuda/CardEntry.cpp
  cuda/CardKernels.cpp
  cuda/CardRanks.cpp
  cuda/Communicators.cpp
  cuda/CudaDevice.cpp
  cuda/CudaMemory.cpp
  cuda/Driver.cpp
  cuda/Gemm.cpp
  cuda/Module.cpp
  cuda/Nccl.cpp
  cuda/NcclTransport.cpp
  cuda/Replay.cpp
  cuda/StagedTransport.cpp
  cuda/Staging.cpp
  cuda/StallWatch.cpp
  data/Batcher.cpp
  data/Corpus.cpp
  data/Dataset.cpp
  data/JsonLines.cpp
  data/RowFormat.cpp
  data/RowPrompt.cpp
  data/Rows.cpp
  data/TokenFile.cpp
  data/Tokenizer.cpp
  data/Windows.cpp
  device/Collectives.cpp
  device/Courier.cpp
  device/CpuDevice.cpp
  device/CpuFeatures.cpp
  device/CpuMemory.cpp
  device/Host.cpp
  device/Mapping.cpp
  device/Region.cpp
  device/ThreadPool.cpp
  exchange/Adapter.cpp
  exchange/Companions.cpp
  exchange/ConfigFile.cpp
  exchange/Exchange.cpp
  exchange/ExportFolder.cpp
  exchange/Import.cpp
  exchange/Sources.cpp
  program/Commands.cpp
  program/Part.cpp
  program/Queries.cpp
  program/Rounded.cpp
  program/Shares.cpp
  report/MetricsLog.cpp
  report/Profile.cpp
  report/ProgressView.cpp
  run/Checkpoint.cpp
  run/Damage.cpp
  run/Record.cpp
  run/Resume.cpp
  run/RunFolder.cpp
  selftest/Collectives.cpp
  selftest/Copies.cpp
  selftest/Exchanges.cpp
  selftest/Findings.cpp
  selftest/Kernels.cpp
  selftest/Products.cpp
  support/Checksum.cpp
  support/Console.cpp
  support/File.cpp
  support/Format.cpp
  support/Interrupt.cpp
  support/Json.cpp
  support/SharedLibrary.cpp
  support/Sniff.cpp
  support/Text.cpp
  support/Utf8.cpp
  train/Buffers.cpp
  train/EntryCopies.cpp
  train/Evaluate.cpp
  train/Sampler.cpp
  train/Stepper.cpp
  train/Trainer.cpp
  transport/GlooNetwork.cpp
  transport/HostTransport.cpp
  transport/Rounds.cpp
  transport/Routes.cpp
  transport/SharedMemoryLink.cpp
  weights/Pickle.cpp
  weights/Safetensors.cpp
  weights/ShardReader.cpp
  weights/Shards.cpp
  weights/StateDict.cpp
  weights/TorchFile.cpp
  weights/Transfer.cpp
  weights/WeightsFile.cpp
  weights/Zip.cpp
)
eve_embed_gloo(EveRuntime transport/GlooPlugin.cpp)
target_link_libraries(EveRuntime PUBLIC EveProgram Threads::Threads)
target_include_directories(EveRuntime SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(EveRuntime PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(EveRuntime PRIVATE ${EVE_WARNINGS} -ffunction-sections -fdata-sections)
set_source_files_properties(device/ThreadPool.cpp support/Checksum.cpp transport/Rounds.cpp
                            PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(cli/Command.cpp PROPERTIES COMPILE_DEFINITIONS
                            EVE_VERSION="${PROJECT_VERSION}")

add_library(EveRuntimeMain STATIC cli/Main.cpp)
target_link_libraries(EveRuntimeMain PUBLIC EveRuntime)
target_compile_options(EveRuntimeMain PRIVATE ${EVE_WARNINGS})

target_sources(EveRuntime PRIVATE
  Pickle.cpp
  Safetensors.cpp
  ShardReader.cpp
  Shards.cpp
  StateDict.cpp
  TorchFile.cpp
  Transfer.cpp
  WeightsFile.cpp
  Zip.cpp
)

target_sources(EveRuntime PRIVATE
  Pickle.cpp
  Safetensors.cpp
  ShardReader.cpp
  Shards.cpp
  Snapshot.cpp
  StateDict.cpp
  TorchFile.cpp
  TorchTraining.cpp
  Transfer.cpp
  WeightsFile.cpp
  Zip.cpp
)

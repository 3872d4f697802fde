target_sources(EveRuntime PRIVATE
  Checkpoint.cpp
  CheckpointFolder.cpp
  Claim.cpp
  Damage.cpp
  DiskSpace.cpp
  FindWeights.cpp
  Foreign.cpp
  Frozen.cpp
  Record.cpp
  Resume.cpp
  RunFolder.cpp
  Saver.cpp
)

target_sources(EveRuntime PRIVATE
  Checkpoint.cpp
  Damage.cpp
  Record.cpp
  Resume.cpp
  RunFolder.cpp
)

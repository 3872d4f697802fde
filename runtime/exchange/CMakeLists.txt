target_sources(EveRuntime PRIVATE
  Adapter.cpp
  Companions.cpp
  ConfigFile.cpp
  Exchange.cpp
  ExportFolder.cpp
  Import.cpp
  Lineage.cpp
  Sources.cpp
  StopIds.cpp
)

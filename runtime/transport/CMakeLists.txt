target_sources(EveRuntime PRIVATE
  GlooNetwork.cpp
  HostTransport.cpp
  Rounds.cpp
  Routes.cpp
  SharedMemoryLink.cpp
)

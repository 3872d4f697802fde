target_sources(EveRuntime PRIVATE
  Cluster.cpp
  Connection.cpp
  Hub.cpp
  Launch.cpp
  Lobby.cpp
  LocalRanks.cpp
  Machine.cpp
  Member.cpp
  Rendezvous.cpp
  Roster.cpp
  Socket.cpp
  Team.cpp
  TorchStore.cpp
)

eve_add_unit_test(ClusterTests
  ../support/Ranks.cpp
  LaunchTest.cpp
  RendezvousTest.cpp
  TransportTest.cpp
  LINK EveRuntime
)
target_compile_options(ClusterTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.

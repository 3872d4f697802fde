eve_tablegen(EveShardingPassesIncGen Passes.td Passes.h.inc "-gen-pass-decls -name Sharding")

eve_add_mlir_library(EveSharding
  Buckets.cpp
  Exchange.cpp
  ExpertPlacement.cpp
  ExpertRows.cpp
  LocalValues.cpp
  OverlapCollectives.cpp
  Partition.cpp
  Partitioner.cpp
  RankBuilder.cpp
  ShareOut.cpp
  SplitExperts.cpp
  SumGradients.cpp
  VerifySchedule.cpp
  Ways.cpp
  zero/DeferSums.cpp
  zero/GatherWeights.cpp
  zero/ScatterGradients.cpp
  zero/ShareBuilder.cpp
  zero/WorkOnShares.cpp
  LINK EveAnalysis
  DEPENDS EveShardingPassesIncGen)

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
  SplitExperts.cpp
  SumGradients.cpp
  VerifySchedule.cpp
  Ways.cpp
  LINK EveAnalysis
  DEPENDS EveShardingPassesIncGen)

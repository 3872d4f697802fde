eve_tablegen(EveShardingPassesIncGen Passes.td Passes.h.inc "-gen-pass-decls -name Sharding")

eve_add_mlir_library(EveSharding
  Partition.cpp
  LINK EveAnalysis
  DEPENDS EveShardingPassesIncGen)

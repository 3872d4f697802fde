eve_tablegen(EvePassesIncGen Passes.td Passes.h.inc "-gen-pass-decls -name Eve")

eve_add_mlir_library(EvePasses
  AssignLayouts.cpp
  Autodiff.cpp
  ChunkLoss.cpp
  Decompose.cpp
  Derivatives.cpp
  DispatchExperts.cpp
  FoldAddends.cpp
  Fuse.cpp
  Interpret.cpp
  LowerToPlan.cpp
  PlanMemory.cpp
  Recompute.cpp
  ReducePrecision.cpp
  ScaleLoss.cpp
  ScanDerivative.cpp
  TileScans.cpp
  LINK EveAnalysis EveInterpreter
  DEPENDS EvePassesIncGen)

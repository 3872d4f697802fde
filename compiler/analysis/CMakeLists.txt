eve_add_mlir_library(EveAnalysis
  Accesses.cpp
  Anchors.cpp
  Arithmetic.cpp
  Bounds.cpp
  BufferAssignment.cpp
  FlowNetwork.cpp
  ForwardPass.cpp
  FusionGroups.cpp
  Layouts.cpp
  Lifetimes.cpp
  MatrixAxes.cpp
  Recomputation.cpp
  RowSchedule.cpp
  StepSchedule.cpp
  LINK PlanDialect)

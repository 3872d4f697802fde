eve_add_mlir_library(EveAnalysis
  Accesses.cpp
  Anchors.cpp
  Bounds.cpp
  BufferAssignment.cpp
  FusionGroups.cpp
  Layouts.cpp
  MatrixAxes.cpp
  RowSchedule.cpp
  StepSchedule.cpp
  LINK PlanDialect)

eve_add_mlir_library(EveInterpreter
  Collectives.cpp
  Evaluate.cpp
  Functions.cpp
  Interpreter.cpp
  MeshInterpreter.cpp
  Scan.cpp
  Tensor.cpp
  LINK EveDialect EveProgram)

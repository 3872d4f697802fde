target_sources(EveRuntime PRIVATE
  Collectives.cpp
  Copies.cpp
  Exchanges.cpp
  Findings.cpp
  Kernels.cpp
  Products.cpp
)

target_sources(EveRuntime PRIVATE
  Commands.cpp
  Part.cpp
  Queries.cpp
  Rounded.cpp
  Shares.cpp
)

target_sources(EveRuntime PRIVATE
  Tokenizer.cpp
)

target_sources(EveRuntime PRIVATE
  Batcher.cpp
  Corpus.cpp
  Dataset.cpp
  JsonLines.cpp
  RowFormat.cpp
  RowPrompt.cpp
  Rows.cpp
  TokenFile.cpp
  Windows.cpp
)

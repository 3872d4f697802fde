target_sources(EveRuntime PRIVATE
  Arrow.cpp
  Content.cpp
  Decoder.cpp
  DocumentReader.cpp
  Find.cpp
  Identify.cpp
  JsonLinesReader.cpp
  JsonRecord.cpp
  Names.cpp
  ParquetReader.cpp
  RecordSplitter.cpp
  TextReader.cpp
)
configure_file(ArrowBuild.h.in ArrowBuild.h @ONLY)

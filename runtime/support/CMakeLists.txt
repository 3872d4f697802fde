target_sources(EveRuntime PRIVATE
  Blob.cpp
  Checksum.cpp
  Console.cpp
  File.cpp
  Format.cpp
  Interrupt.cpp
  Json.cpp
  ModelFiles.cpp
  SharedLibrary.cpp
  Sniff.cpp
  Text.cpp
  Utf8.cpp
)

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
find_package(LLD REQUIRED CONFIG HINTS ${MLIR_DIR}/../lld)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

set(Protobuf_USE_STATIC_LIBS ON) # Compiled models carry their own copy.
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

set(EVE_RUNTIME_ARCHIVES)
foreach(name IN ITEMS libpcre2-8.a libutf8proc.a libyaml.a libz.a libzstd.a)
  find_library(EVE_${name} ${name} REQUIRED)
  list(APPEND EVE_RUNTIME_ARCHIVES ${EVE_${name}})
endforeach()

# Includes are spelled from the root. Generated headers count as system headers, so that warnings
# and linters pass over them.
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

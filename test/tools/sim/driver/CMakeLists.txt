eve_add_unit_test(SimDriverTests CublasTest.cpp DriverTest.cpp NcclTest.cpp OrderingTest.cpp
                  LINK EveSimCuda EveSimCublas13 EveSimNccl)
target_compile_definitions(SimDriverTests PRIVATE EVE_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
target_compile_options(SimDriverTests PRIVATE -O0) # Optimising GoogleTest's macros is slow.
# Unlike a run path, this comes before LD_LIBRARY_PATH, which may lead to the real libraries.
target_link_options(SimDriverTests PRIVATE LINKER:--disable-new-dtags)

set(environment EVE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} PYTHONPATH=${PROJECT_SOURCE_DIR}/test/e2e)
find_package(CUDAToolkit 13 QUIET)
if(TARGET CUDA::cublasLt AND TARGET CUDA::cuda_driver AND CUDAToolkit_NVCC_EXECUTABLE)
  add_library(SimHeadersTest OBJECT HeadersTest.cpp)
  target_include_directories(SimHeadersTest SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

  set(source ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/client.cu)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -arch=sm_80)
  add_custom_command(OUTPUT client client.ptx client.cubin DEPENDS ${source} VERBATIM
    COMMAND ${nvcc} -ptx ${source} -o client.ptx
    COMMAND ${nvcc} -cubin client.ptx -o client.cubin
    COMMAND ${nvcc} ${source} -o client -L$<TARGET_FILE_DIR:CUDA::cuda_driver> -lcuda
            -L$<TARGET_FILE_DIR:CUDA::cublasLt> -lcublasLt)
  add_custom_target(SimClient ALL DEPENDS client)
  list(APPEND environment EVE_CLIENT=${CMAKE_CURRENT_BINARY_DIR}/client
                          EVE_CUBLASLT=$<TARGET_FILE:CUDA::cublasLt>)
else()
  add_test(NAME sim.toolkit COMMAND ${CMAKE_COMMAND} -E echo "skipped: no CUDA 13 toolkit was found")
  set_tests_properties(sim.toolkit PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

add_test(NAME sim.tool COMMAND Python3::Interpreter -B -m unittest test_tool.py
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(sim.tool PROPERTIES ENVIRONMENT "${environment}")

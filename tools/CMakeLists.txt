add_executable(eve-opt eve-opt.cpp)
eve_use_mlir(eve-opt)
target_link_libraries(eve-opt PRIVATE EvePipeline)

add_executable(eve-compile eve-compile.cpp)
eve_use_mlir(eve-compile)
target_link_libraries(eve-compile PRIVATE EveDriver)
include(LinkInputs)
add_dependencies(eve-compile EveLinkInputs)

add_executable(eve-data eve-data.cpp)
target_compile_options(eve-data PRIVATE ${EVE_WARNINGS})
target_link_libraries(eve-data PRIVATE EveRuntime)
target_link_options(eve-data PRIVATE LINKER:--gc-sections)

add_subdirectory(bench)
add_subdirectory(sim)

add_executable(eve-sim eve-sim.cpp)
target_compile_options(eve-sim PRIVATE ${EVE_WARNINGS})
target_link_libraries(eve-sim PRIVATE EveSimLauncher)

add_subdirectory(run)
add_executable(eve-run eve-run.cpp)
eve_use_mlir(eve-run)
target_link_libraries(eve-run PRIVATE EveRunner)
add_dependencies(eve-run eve-compile)

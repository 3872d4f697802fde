# Puts Gloo's plug-in and the shared libraries that it needs into a target, as the data
# `eve_gloo_libraries`. So a compiled model needs none of them on its machine.
function(eve_embed_gloo target plugin_source)
  # Each comes after those that it needs.
  set(libraries)
  foreach(name IN ITEMS libnl-3.so.200 libnl-route-3.so.200 libibverbs.so.1 libhiredis.so.0.14
                        libgloo.so.0)
    find_library(EVE_${name} ${name} REQUIRED)
    list(APPEND libraries ${EVE_${name}})
  endforeach()

  add_library(EveGloo MODULE ${plugin_source})
  target_link_libraries(EveGloo PRIVATE ${EVE_libgloo.so.0})
  target_compile_options(EveGloo PRIVATE ${EVE_WARNINGS} -fvisibility=hidden)
  target_link_options(EveGloo PRIVATE -s)
  set_target_properties(EveGloo PROPERTIES SKIP_BUILD_RPATH ON)
  list(APPEND libraries ${CMAKE_CURRENT_BINARY_DIR}/libEveGloo.so)

  set(text ".pushsection .rodata.eve_gloo_libraries, \"a\"\n")
  string(APPEND text ".globl eve_gloo_libraries\n.hidden eve_gloo_libraries\neve_gloo_libraries:\n")
  foreach(library IN LISTS libraries)
    string(APPEND text ".quad 2f - 1f\n1: .incbin \"${library}\"\n2:\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/GlooLibraries.cpp)
  file(GENERATE OUTPUT ${source} CONTENT "asm(R\"(\n${text}.quad 0\n.popsection\n)\");\n")
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${libraries}")
  target_sources(${target} PRIVATE ${source})
endfunction()

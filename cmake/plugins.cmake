# Each plugin is a folder of plugins/, built if what it needs is there. It sees only the C ABI.
file(GLOB common_sources CONFIGURE_DEPENDS plugins/common/*.cpp)
add_library(plugin_common STATIC EXCLUDE_FROM_ALL ${common_sources})
target_include_directories(plugin_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(plugin_common PUBLIC vshvm::headers)
set(plugin_targets ${host_program_targets})
foreach(target IN LISTS plugin_targets)
  add_dependencies(vshvm ${target})
endforeach()

function(add_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS plugins/${name}/*.cpp)
  add_library(plugin_${name} MODULE ${sources})
  target_link_libraries(plugin_${name} PRIVATE plugin_common ${ARGN})
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                                  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
  add_dependencies(vshvm plugin_${name})
  set(plugin_targets ${plugin_targets} plugin_${name} PARENT_SCOPE)
endfunction()

# The same for one that holds its own copy of each library, so that all it allocates counts against the sandbox's limit.
macro(add_metered_plugin name)
  add_plugin(${name} ${ARGN})
  target_link_options(plugin_${name} PRIVATE ${static_cxx_library} LINKER:--exclude-libs,ALL
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
endmacro()

find_package(CURL 7.85 QUIET)
if(CURL_FOUND)
  add_plugin(curl CURL::libcurl)
else()
  leave_out("curl and wget beyond the sandbox" "the system lacks libcurl 7.85 or later, with its headers.")
endif()

if(VSHVM_SANITIZE) # It has a malloc of its own, and the libraries below are not instrumented.
  return()
endif()

# Wasmtime is loaded from its plugin's folder, at the release that cli/plugin_recipes.cpp pins. Only its crate has the
# headers of that release.
fetch_package(wasmtime_headers FROM cargo NAME wasmtime-c-api-impl VERSION 51.0.0 OPTIONAL
              SHA256 3677a5297aeab2515164f0511cbbb8eb34e51f577844a5c2ee54944a42f66e91
              FOLDER wasmtime-c-api-impl-51.0.0/include)
if(NOT EXISTS ${wasmtime_headers})
  leave_out("the ruby, js and wasm plugins" "Wasmtime's headers need cargo 1.82 or later, or -DVSHVM_WASMTIME_HEADERS=FOLDER.")
  return()
endif()
foreach(feature IN ITEMS ASYNC CRANELIFT GC PARALLEL_COMPILATION THREADS)
  set(WASMTIME_FEATURE_${feature} ON)
endforeach()
configure_file(${wasmtime_headers}/wasmtime/conf.h.in generated/wasmtime/wasmtime/conf.h)

add_metered_plugin(wasm ${CMAKE_DL_LIBS})
file(GLOB guest_scripts CONFIGURE_DEPENDS plugins/wasm/scripts/*.*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guest_scripts})
foreach(path IN LISTS guest_scripts)
  file(READ ${path} text)
  get_filename_component(file ${path} NAME)
  file(CONFIGURE OUTPUT generated/wasm/${file}.inc CONTENT "R\"script(@text@)script\"" @ONLY)
endforeach()
target_include_directories(plugin_wasm PRIVATE ${PROJECT_BINARY_DIR}/generated/wasm)
add_executable(wasm-compiler plugins/wasm/compiler/main.cpp plugins/wasm/wasmtime.cpp)
target_include_directories(wasm-compiler PRIVATE ${PROJECT_SOURCE_DIR})
foreach(target IN ITEMS plugin_wasm wasm-compiler)
  target_include_directories(${target} SYSTEM PRIVATE ${wasmtime_headers} ${PROJECT_BINARY_DIR}/generated/wasmtime)
endforeach()
target_link_options(wasm-compiler PRIVATE ${static_cxx_library})
set_target_properties(wasm-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
add_dependencies(plugin_wasm wasm-compiler)
list(APPEND plugin_targets wasm-compiler)

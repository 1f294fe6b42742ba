# Each plugin is a folder of plugins/, built if what it needs is there. It sees only the C ABI.
file(GLOB common_sources CONFIGURE_DEPENDS plugins/common/*.cpp)
add_library(plugin_common STATIC EXCLUDE_FROM_ALL ${common_sources})
target_include_directories(plugin_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(plugin_common PUBLIC vshvm::headers)
set(plugin_targets "")

function(add_plugin name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS plugins/${name}/*.cpp)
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
  target_link_options(plugin_${name} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
endmacro()

find_package(CURL 7.85 QUIET)
if(CURL_FOUND)
  add_plugin(curl CURL::libcurl)
endif()

if(VSHVM_SANITIZE) # It has a malloc of its own, and the libraries below are not instrumented.
  return()
endif()

find_library(SQLITE_ARCHIVE libsqlite3.a)
if(SQLITE_ARCHIVE)
  add_metered_plugin(sqlite3 ${SQLITE_ARCHIVE})
  target_link_options(plugin_sqlite3 PRIVATE LINKER:--wrap=localtime_r)
endif()

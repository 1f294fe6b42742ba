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

add_metered_plugin(wasm ${CMAKE_DL_LIBS})
file(READ plugins/wasm/javascript_main.js javascript_main)
file(GENERATE OUTPUT generated/wasm/javascript_main.inc CONTENT "R\"js(${javascript_main})js\"")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS plugins/wasm/javascript_main.js plugins/git/redirected.txt)
target_include_directories(plugin_wasm PRIVATE ${PROJECT_BINARY_DIR}/generated/wasm)

# libgit2 has no back end for a working tree, so copies of its archives call the plugin in place of the C library. The
# plugin also stands in for a few of its inner functions, which ties it to one release.
find_path(GIT2_INCLUDE git2/version.h)
find_library(GIT2_ARCHIVE libgit2.a)
if(GIT2_INCLUDE AND GIT2_ARCHIVE)
  file(STRINGS ${GIT2_INCLUDE}/git2/version.h git2_release REGEX "LIBGIT2_VERSION +\"1\\.5\\.")
endif()
if(git2_release)
  file(STRINGS plugins/git/redirected.txt redirected REGEX "^[^#]")
  string(REGEX REPLACE "([a-z_]+)[ ;]*" "\\1 sandboxed_\\1\n" redirected "${redirected}")
  file(CONFIGURE OUTPUT generated/git/renamed.txt CONTENT "${redirected}")
  foreach(name IN ITEMS git2 pcre2-8 z http_parser)
    find_archive(LIBRARY_${name} ${name})
    set(copy ${PROJECT_BINARY_DIR}/generated/git/lib${name}.a)
    add_custom_command(OUTPUT ${copy} DEPENDS ${LIBRARY_${name}} ${PROJECT_BINARY_DIR}/generated/git/renamed.txt
                       COMMAND ${CMAKE_OBJCOPY} --redefine-syms=generated/git/renamed.txt ${LIBRARY_${name}} ${copy})
    list(APPEND git_archives ${copy})
  endforeach()
  add_metered_plugin(git ${git_archives})
  target_sources(plugin_git PRIVATE ${git_archives})
  foreach(name IN ITEMS mwindow_get_pack mwindow_put_pack mwindow_file_register smart_subtransport_git
                        smart_subtransport_ssh smart_subtransport_http transport_ssh_global_init http__expect_continue
                        mbedtls_stream_global_init mbedtls__set_cert_location hash_sha256_global_init hash_sha256_ctx_init
                        hash_sha256_init hash_sha256_update hash_sha256_final hash_sha256_ctx_cleanup)
    target_link_options(plugin_git PRIVATE LINKER:--wrap=git_${name})
  endforeach()
endif()

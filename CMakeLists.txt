cmake_minimum_required(VERSION 3.25)
project(vshvm VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The same objects go into the program, the shared library and the bindings.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Warnings are errors with the compiler that the tests use. Another's must not stop a user's build.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  set(strictness -Werror)
endif()
add_compile_options(-Wall -Wextra ${strictness} -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Every allocation reads a thread-local variable. This makes that cheap in a shared library too.
  set_source_files_properties(base/meter.cpp vm/kernel/context.cpp PROPERTIES COMPILE_OPTIONS -mtls-dialect=gnu2
                                                                              SKIP_PRECOMPILE_HEADERS ON)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(ccache_launcher env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros
                      ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${ccache_launcher})
endif()
add_link_options(LINKER:--gc-sections) # It also drops the parts of LLVM's library that need others.
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

include(GNUInstallDirs)
include(cmake/sanitizers.cmake)
include(cmake/common_headers.cmake)
include(cmake/fetch.cmake)
include(cmake/libraries.cmake)
include(cmake/regex_libraries.cmake)
include(cmake/sqlite.cmake)
include(cmake/time_zones.cmake)
include(cmake/web_files.cmake)

# A folder is a library of all the sources in it. It includes only from the folders that it depends on.
function(add_folder folder)
  string(REPLACE "/" "_" name "vshvm_${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/cli/main.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} REUSE_FROM common_headers)
endfunction()

add_folder(base llvm_adt)
add_folder(text vshvm_base time_zones ${TEXT_LIBRARIES})
target_link_libraries(vshvm_text PRIVATE oniguruma re2)
add_folder(frontend vshvm_text)
add_folder(compiler vshvm_frontend)
add_folder(vm/fs vshvm_text)
add_folder(vm/kernel vshvm_vm_fs ${BOOST_CONTEXT})
add_folder(vm/shell vshvm_compiler vshvm_vm_kernel)
add_folder(builtins vshvm_vm_shell)
add_folder(coreutils vshvm_vm_kernel ${COREUTILS_LIBRARIES})
# Values are written a word at a time, and loading both words at once then stalls the processor.
file(GLOB_RECURSE value_sources coreutils/jq/*.cpp vm/shell/*.cpp builtins/*.cpp compiler/value.cpp)
set_property(SOURCE ${value_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
add_folder(guests/runtime vshvm_coreutils ${CMAKE_DL_LIBS})
include(cmake/host_programs.cmake)
add_folder(host vshvm_vm_fs)
add_library(vshvm_headers INTERFACE)
add_library(vshvm::headers ALIAS vshvm_headers)
set_target_properties(vshvm_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(vshvm_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/embed/include>)
add_folder(embed vshvm_builtins vshvm_coreutils vshvm_guests_runtime vshvm_host_programs_runtime vshvm_host
           vshvm_headers ${CMAKE_DL_LIBS})
set_source_files_properties(embed/sandbox.cpp PROPERTIES COMPILE_DEFINITIONS VSHVM_VERSION="${PROJECT_VERSION}")
set_source_files_properties(embed/plugin_files.cpp PROPERTIES COMPILE_DEFINITIONS
                                                              VSHVM_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
add_folder(volumes vshvm_embed volume_sqlite)
foreach(folder IN ITEMS profiler terminal tools search evaluation)
  add_folder(${folder} vshvm_embed)
endforeach()
# The whole API. All of it is linked, wanted or not, because a plugin may call any of it.
add_library(vshvm_api INTERFACE)
foreach(part IN ITEMS embed volumes profiler terminal tools search evaluation)
  target_link_libraries(vshvm_api INTERFACE $<TARGET_OBJECTS:vshvm_${part}> vshvm_${part})
endforeach()
add_folder(servers vshvm_api web_files)
include(cmake/guest_kit.cmake)
add_folder(cli vshvm_servers guest_kit)

# Links the whole API into a program or a library, which exports what the named map lists, for plugins to call.
function(link_api target map)
  target_link_libraries(${target} PRIVATE vshvm_api)
  set(map ${vshvm_SOURCE_DIR}/cmake/${map})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
  target_link_options(${target} PRIVATE LINKER:--as-needed,--export-dynamic)
  if(VSHVM_SANITIZE) # A sanitizer exports its own malloc.
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,libLLVMSupport.a)
  else()
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
  endif()
endfunction()

# Each shared library and each relocation is paid for at every start.
add_executable(vshvm cli/main.cpp)
target_link_libraries(vshvm PRIVATE vshvm_cli)
link_api(vshvm c_exports.map)
target_link_options(vshvm PRIVATE -static-libstdc++ -static-libgcc)
# Packed relocations save a third of the instructions before main(). They need glibc 2.36, and mold 1.10 gets them wrong.
include(CheckSourceRuns)
set(CMAKE_REQUIRED_LINK_OPTIONS -fuse-ld=bfd LINKER:--fatal-warnings,-z,pack-relative-relocs)
if(NOT VSHVM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  check_source_runs(C "const char *text = \"\"; int main(void) { return *text; }" PACKS_RELOCATIONS)
endif()
if(PACKS_RELOCATIONS)
  target_link_options(vshvm PRIVATE -fuse-ld=bfd LINKER:-z,pack-relative-relocs)
endif()
unset(CMAKE_REQUIRED_LINK_OPTIONS)

file(CONFIGURE OUTPUT generated/library.cpp CONTENT "") # CMake wants a source of the library's own.
add_library(vshvm_library SHARED ${PROJECT_BINARY_DIR}/generated/library.cpp)
add_library(vshvm::vshvm ALIAS vshvm_library)
link_api(vshvm_library exports.map)
target_link_libraries(vshvm_library PUBLIC vshvm_headers)
target_link_options(vshvm_library PRIVATE $<$<NOT:$<BOOL:${VSHVM_SANITIZE}>>:LINKER:--no-undefined>)
target_compile_features(vshvm_library INTERFACE cxx_std_20)
set_target_properties(vshvm_library PROPERTIES OUTPUT_NAME vshvm EXPORT_NAME vshvm VERSION ${PROJECT_VERSION} SOVERSION 0)

include(cmake/plugins.cmake)
foreach(plugin IN LISTS plugin_targets)
  add_dependencies(vshvm_library ${plugin})
endforeach()
include(cmake/install.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# pip builds the Python package. The tests name an interpreter too, so that the linter knows how it is compiled.
if(SKBUILD)
  add_subdirectory(bindings/python)
  return()
elseif(Python_EXECUTABLE)
  add_subdirectory(bindings/python EXCLUDE_FROM_ALL)
endif()
include(cmake/node.cmake)

# These two are built only when named.
find_package(GTest QUIET)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
if(GTest_FOUND AND test_sources)
  add_executable(vshvm_tests EXCLUDE_FROM_ALL ${test_sources})
  target_compile_options(vshvm_tests PRIVATE -O0) # Optimising GoogleTest's macros takes longer than the tests run.
  set_property(SOURCE tests/embed/volumes_test.cpp PROPERTY COMPILE_DEFINITIONS VSHVM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(vshvm_tests PRIVATE vshvm_cli GTest::gtest_main)
  set_property(SOURCE tests/text/regex_libraries_test.cpp PROPERTY COMPILE_OPTIONS -isystem${re2_source})
endif()

find_package(benchmark QUIET)
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
if(benchmark_FOUND AND bench_sources)
  add_executable(vshvm_bench EXCLUDE_FROM_ALL ${bench_sources})
  target_link_libraries(vshvm_bench PRIVATE vshvm_api benchmark::benchmark_main)
endif()

# The tests build the examples as a project of their own. This tells the linter how.
add_executable(vshvm_example EXCLUDE_FROM_ALL examples/embed.cpp)
target_link_libraries(vshvm_example PRIVATE vshvm::vshvm)

include(cmake/safety_tests.cmake)

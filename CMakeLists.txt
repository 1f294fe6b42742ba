cmake_minimum_required(VERSION 3.25)
project(vshvm VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The same objects go into the program, the shared library and the bindings.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Every allocation reads a thread-local variable. This makes that cheap in a shared library too.
  set_source_files_properties(text/meter.cpp vm/kernel/context.cpp PROPERTIES COMPILE_OPTIONS -mtls-dialect=gnu2)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
add_link_options(LINKER:--gc-sections) # It also drops the parts of LLVM's library that need others.
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

include(cmake/sanitizers.cmake)
include(cmake/libraries.cmake)
include(cmake/time_zones.cmake)
include(cmake/unicode_properties.cmake)

# A folder is a library of all the sources in it. It includes only from the folders that it depends on.
function(add_folder folder)
  string(REPLACE "/" "_" name "vshvm_${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/cli/main.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder(text llvm_adt time_zones ${TEXT_LIBRARIES})
add_folder(frontend vshvm_text)
add_folder(compiler vshvm_frontend)
add_folder(vm/fs vshvm_text)
add_folder(vm/kernel vshvm_vm_fs ${BOOST_CONTEXT})
add_folder(vm/shell vshvm_compiler vshvm_vm_kernel)
add_folder(builtins vshvm_vm_shell)
add_folder(coreutils vshvm_vm_kernel ${COREUTILS_LIBRARIES})
# Values are written a word at a time, and loading both words at once then stalls the processor.
file(GLOB_RECURSE jq_sources coreutils/jq/*.cpp)
set_source_files_properties(${jq_sources} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
add_folder(embed vshvm_builtins vshvm_coreutils)
target_include_directories(vshvm_embed PUBLIC ${PROJECT_SOURCE_DIR}/embed/include)
add_folder(cli vshvm_embed)
target_compile_definitions(vshvm_cli INTERFACE VSHVM_VERSION="${PROJECT_VERSION}")

# Each shared library and each relocation is paid for at every start.
add_executable(vshvm cli/main.cpp)
target_link_libraries(vshvm PRIVATE vshvm_cli)
target_link_options(vshvm PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed,--exclude-libs,ALL)

# These two are built only when named.
find_package(GTest QUIET)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
if(GTest_FOUND AND test_sources)
  add_executable(vshvm_tests EXCLUDE_FROM_ALL ${test_sources})
  target_compile_options(vshvm_tests PRIVATE -O0) # Optimising GoogleTest's macros takes longer than the tests run.
  target_link_libraries(vshvm_tests PRIVATE vshvm_cli GTest::gtest_main)
endif()

find_package(benchmark QUIET)
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
if(benchmark_FOUND AND bench_sources)
  add_executable(vshvm_bench EXCLUDE_FROM_ALL ${bench_sources})
  target_link_libraries(vshvm_bench PRIVATE vshvm_embed benchmark::benchmark_main)
endif()

include(cmake/safety_tests.cmake)

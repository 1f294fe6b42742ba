# The engine as WebAssembly, built by Debian's Emscripten. scripts/build-wasm runs this.
cmake_minimum_required(VERSION 3.25)
project(vshvm_wasm LANGUAGES C CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${root} CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros
                              CCACHE_COMPILERTYPE=clang CCACHE_DEPEND=1 ccache)
set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
# What every browser has had since 2023. With bulk memory, Clang 14 would want threads for thread-local variables.
set(features -msign-ext -mnontrapping-fptoint -msimd128)
# The native build gives the other warnings.
add_compile_options(${features} -Os -DNDEBUG -fvisibility=hidden -Wno-everything -Werror=shift-count-overflow
                    -Werror=constant-conversion)
# Exceptions go by way of JavaScript, since Asyncify cannot work on WebAssembly's own. So does each call that has a
# destructor behind it, which makes it pay to keep the inlining that Emscripten's -Os turns off.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fexceptions> -finline-functions)
include_directories(${PROJECT_BINARY_DIR}/generated)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH) # The time zones are this machine's files.

include(${root}cmake/common_headers.cmake)
include(${root}cmake/time_zones.cmake)
include(${root}cmake/regex_libraries.cmake)
include(libraries.cmake)

foreach(folder IN ITEMS base text frontend compiler vm builtins coreutils host embed profiler terminal tools search
                        bindings/node/bridge bindings/node/wasm)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}${folder}/*.cpp)
  list(APPEND sources ${found})
endforeach()
# These need an operating system or a later C++ library. This folder stands in for those that JavaScript uses.
foreach(left_out IN ITEMS "vm/kernel/(context|clock)" "text/format/floats" "host/files/[a-z_]+" "embed/plugin_(files|store)"
                          "embed/host_program_set" "embed/c/[a-z_]+" "search/(installed_embedder|onnx_model|word_pieces)")
  list(FILTER sources EXCLUDE REGEX "/${left_out}\\.cpp$")
endforeach()

add_library(engine OBJECT ${sources})
target_include_directories(engine PRIVATE ${root} ${root}embed/include)
target_include_directories(engine SYSTEM PRIVATE /usr/lib/llvm-14/include)
target_compile_definitions(engine PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
# Narrowing is of 64-bit amounts that the meter has bounded, to a 32-bit size_t.
target_compile_options(engine PRIVATE -Wno-c++11-narrowing)
target_precompile_headers(engine PRIVATE ${common_headers})
target_link_libraries(engine PUBLIC time_zones oniguruma re2 ${c_libraries})
file(READ ${root}package.json manifest)
string(JSON version GET ${manifest} version)
set_source_files_properties(${root}embed/sandbox.cpp PROPERTIES COMPILE_DEFINITIONS VSHVM_VERSION="${version}")

# vshvm.wasm, and vshvm.js, which loads it.
add_executable(vshvm)
target_link_libraries(vshvm PRIVATE engine)
set_target_properties(vshvm PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/imports.js)
target_link_options(vshvm PRIVATE ${features} -O1 -fexceptions --no-entry --js-library=${PROJECT_SOURCE_DIR}/imports.js
                    LINKER:--wrap=_ZN5vshvm10checkStackEv
                    -sEXPORTED_FUNCTIONS=_handle,_malloc,_free -sENVIRONMENT=web -sFILESYSTEM=0
                    -sMODULARIZE -sEXPORT_ES6 -sUSE_ES6_IMPORT_META=0
                    -sWASM_BIGINT -sDYNAMIC_EXECUTION=0 -sPRINTF_LONG_DOUBLE
                    -sTOTAL_STACK=1MB -sINITIAL_MEMORY=32MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
                    # context.cpp drives Asyncify itself: Emscripten's fibers cannot switch under a callback.
                    -sBINARYEN_EXTRA_PASSES=--asyncify,--pass-arg=asyncify-imports@env.invoke_*,-O1)

add_custom_command(OUTPUT NOTICES DEPENDS ${copyrights}
                   COMMAND cat ${copyrights} ${licences}/* /usr/share/doc/emscripten/copyright > NOTICES)
add_custom_target(notices ALL DEPENDS NOTICES)

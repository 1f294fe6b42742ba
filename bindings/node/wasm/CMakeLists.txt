# The engine as WebAssembly. scripts/build-wasm runs this.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_TOOLCHAIN_FILE ${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)
project(vshvm_wasm LANGUAGES C CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${root} CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros ccache)
set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
# The native build gives the other warnings.
add_compile_options(-Os -DNDEBUG -fvisibility=hidden -Wno-everything -Werror=shift-count-overflow -Werror=constant-conversion)
include_directories(${PROJECT_BINARY_DIR}/generated)

include(${root}cmake/time_zones.cmake)
include(${root}cmake/unicode_properties.cmake)
include(libraries.cmake)

# A member cannot be added from prelude.h, so a copy of the header gets C++20's constructor from two iterators.
file(READ ${CMAKE_SYSROOT}/include/c++/v1/string_view header)
set(anchor "basic_string_view(const basic_string_view&) _NOEXCEPT = default;")
string(REPLACE "${anchor}" "${anchor}
  template <class It, class End> requires(!is_integral_v<End>)
  constexpr basic_string_view(It first, End last) : __data(std::to_address(first)), __size(last - first) {}" header "${header}")
file(CONFIGURE OUTPUT generated/string_view CONTENT "@header@" @ONLY)

foreach(folder IN ITEMS base text frontend compiler vm builtins coreutils host embed profiler terminal tools search bindings/node/bridge bindings/node/wasm)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}${folder}/*.cpp)
  list(APPEND sources ${found})
endforeach()
# These need an operating system. This folder stands in for those that JavaScript uses.
foreach(left_out IN ITEMS "vm/kernel/(context|clock)" "vm/fs/host[a-z_]*" "embed/plugin_(files|store)" "embed/(c|cases|volume)/[a-z_]+"
                          "embed/search/(installed_embedder|onnx_model|word_pieces)")
  list(FILTER sources EXCLUDE REGEX "/${left_out}\\.cpp$")
endforeach()

add_library(engine OBJECT ${sources})
target_include_directories(engine PRIVATE ${root} ${root}embed/include)
target_include_directories(engine SYSTEM PRIVATE /usr/lib/llvm-14/include)
target_compile_definitions(engine PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
# Narrowing is of 64-bit amounts that the meter has bounded, to a 32-bit size_t.
target_compile_options(engine PRIVATE -Wno-c++11-narrowing "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(engine PRIVATE prelude.h)
target_link_libraries(engine PRIVATE ${c_libraries})
file(READ ${root}package.json manifest)
string(JSON version GET ${manifest} version)
set_source_files_properties(${root}embed/sandbox.cpp PROPERTIES COMPILE_DEFINITIONS VSHVM_VERSION="${version}")
set_source_files_properties(system.cpp PROPERTIES COMPILE_OPTIONS --embed-dir=${PROJECT_BINARY_DIR}/generated
                                                  OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/generated/time_zones.bin)
set_target_properties(time_zones PROPERTIES EXCLUDE_FROM_ALL ON)

# The first slots of the table are for the module that invokes.mjs writes.
set(system_libraries printf_long_double c++ c++abi c dlmalloc compiler_rt stubs)
list(TRANSFORM system_libraries PREPEND -l)
add_custom_command(
  OUTPUT linked.wasm DEPENDS engine $<TARGET_OBJECTS:engine> ${c_libraries} COMMAND_EXPAND_LISTS
  COMMAND wasm-ld-22 -o linked.wasm --no-entry --strip-all --import-undefined --import-table --growable-table
          --table-base=4 --stack-first -z stack-size=1048576 --max-memory=4294901760 --wrap=_ZN5vshvm10checkStackEv
          --export=malloc --export=free --export=stackSave --export=stackRestore --export=setThrew
          --export=handle --export=__wasm_call_ctors "$<FILTER:$<TARGET_OBJECTS:engine>,EXCLUDE,\\.pch$>"
          -L${PROJECT_BINARY_DIR} "-l$<JOIN:${c_libraries},;-l>"
          -L${CMAKE_SYSROOT}/lib/wasm32-emscripten ${system_libraries}
  VERBATIM)
add_custom_command(
  OUTPUT optimised.wasm DEPENDS linked.wasm
  COMMAND wasm-opt linked.wasm -o optimised.wasm --mvp-features --enable-sign-ext --enable-bulk-memory --enable-simd
          --enable-nontrapping-float-to-int --enable-mutable-globals --strip-producers --strip-target-features
          --asyncify "--pass-arg=asyncify-imports@env.invoke_*" -O1
  VERBATIM)
add_custom_command(OUTPUT vshvm.wasm DEPENDS optimised.wasm invokes.mjs
                   COMMAND node ${PROJECT_SOURCE_DIR}/invokes.mjs optimised.wasm vshvm.wasm)
add_custom_command(OUTPUT NOTICES DEPENDS ${copyrights}
                   COMMAND cat ${copyrights} /usr/share/doc/emscripten/copyright > NOTICES)
add_custom_target(wasm ALL DEPENDS vshvm.wasm NOTICES)

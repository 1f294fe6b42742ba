# How each library of libraries.cmake is built when the system's will not do. The sources are their makers' releases, as
# Debian 13 keeps them. Only what vshvm calls is compiled, and no build script of theirs is run.

# fetch_source(NAME file checksum folder [ONLY pattern...]) sets `source`. `file` is the path in Debian's pool.
macro(fetch_source name file checksum folder)
  string(REGEX MATCH "([^/_]+)_(.+)\\.orig" ignored ${file})
  fetch_package(${name}_source FROM debian NAME ${CMAKE_MATCH_1} VERSION ${CMAKE_MATCH_2} FILE ${file} SHA256 ${checksum}
                FOLDER ${folder} ${ARGN})
  set(source ${${name}_source})
endmacro()

# compile_library(NAME LICENCE file... SOURCES glob... [EXCLUDE regex] [HEADERS folder...] [DEFINES definition...])
# The paths are inside `source`.
function(compile_library name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" EXCLUDE "LICENCE;SOURCES;HEADERS;DEFINES")
  foreach(paths IN ITEMS the_LICENCE the_SOURCES the_HEADERS)
    list(TRANSFORM ${paths} PREPEND ${source}/)
  endforeach()
  file(GLOB files ${the_SOURCES})
  if(the_EXCLUDE)
    list(FILTER files EXCLUDE REGEX "${the_EXCLUDE}[^/]*$")
  endif()
  add_library(lib_${name} STATIC ${files})
  target_include_directories(lib_${name} SYSTEM PUBLIC ${the_HEADERS})
  target_compile_definitions(lib_${name} PRIVATE ${the_DEFINES})
  target_compile_options(lib_${name} PRIVATE -w -O2)
  set_target_properties(lib_${name} PROPERTIES C_VISIBILITY_PRESET hidden C_COMPILER_LAUNCHER "${ccache_launcher}")
  add_notice(${name} ${the_LICENCE})
endfunction()

function(build_llvm)
  fetch_source(llvm l/llvm-toolchain-19/llvm-toolchain-19_19.1.7.orig.tar.xz
               ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce llvm-toolchain-19_19.1.7/llvm
               ONLY LICENSE.TXT include/llvm/ADT include/llvm/Config include/llvm/Support include/llvm-c
                    lib/Support/SmallVector.cpp)
  compile_library(llvm LICENCE LICENSE.TXT SOURCES lib/Support/SmallVector.cpp HEADERS include
                  DEFINES LLVM_ENABLE_EXCEPTIONS LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
  set(generated ${PROJECT_BINARY_DIR}/generated/llvm)
  foreach(header IN ITEMS abi-breaking.h llvm-config.h)
    configure_file(${source}/include/llvm/Config/${header}.cmake ${generated}/llvm/Config/${header})
  endforeach()
  # LLVM's own way to report this would bring in most of its support library.
  file(CONFIGURE OUTPUT ${generated}/out_of_memory.cpp CONTENT [[
#include <llvm/Support/ErrorHandling.h>
#include <new>
void llvm::report_bad_alloc_error(const char *, bool) { throw std::bad_alloc(); }
]])
  target_sources(lib_llvm PRIVATE ${generated}/out_of_memory.cpp)
  target_include_directories(lib_llvm SYSTEM PUBLIC ${generated})
endfunction()

# Context, for its switch of stacks, and Beast, with the parts of Boost that their headers include.
function(build_boost)
  set(parts align asio assert beast bind config container_hash context core date_time describe endian intrusive io move
            mp11 mpl numeric/conversion optional preprocessor smart_ptr static_assert static_string system throw_exception
            type_traits utility)
  list(TRANSFORM parts REPLACE ".+" "libs/\\0/include")
  fetch_source(boost b/boost1.83/boost1.83_1.83.0.orig.tar.xz
               404df4b4072fc7f2d4483d4fc2d61ff6f554dd80c9a812652684d5952e881c91 boost
               ONLY LICENSE_1_0.txt libs/context/src ${parts})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(processor arm64_aapcs)
  elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set(processor x86_64_sysv)
  else()
    message(FATAL_ERROR "Boost.Context is not built here for ${CMAKE_SYSTEM_PROCESSOR}. Install Boost 1.81 or later.")
  endif()
  set(format elf)
  if(APPLE)
    set(format macho)
  endif()
  compile_library(boost LICENCE LICENSE_1_0.txt SOURCES libs/context/src/asm/*_${processor}_${format}_gas.S HEADERS ${parts})
  # The C compiler assembles them, which spares CMake a search for an assembler.
  get_target_property(files lib_boost SOURCES)
  set_source_files_properties(${files} PROPERTIES LANGUAGE C COMPILE_OPTIONS -xassembler-with-cpp)
endfunction()

function(build_utf8proc)
  fetch_source(utf8proc u/utf8proc/utf8proc_2.9.0.orig.tar.gz
               18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1 utf8proc-2.9.0)
  compile_library(utf8proc LICENCE LICENSE.md SOURCES utf8proc.c HEADERS . DEFINES UTF8PROC_STATIC)
endfunction()

function(build_zlib)
  fetch_source(zlib z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
               60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb zlib-1.3.1)
  compile_library(zlib LICENCE LICENSE SOURCES *.c EXCLUDE /gz HEADERS .)
endfunction()

function(build_libdeflate)
  fetch_source(libdeflate libd/libdeflate/libdeflate_1.23.orig.tar.gz
               1ab18349b9fb0ce8a0ca4116bded725be7dcbfa709e19f6f983d99df1fb8b25f libdeflate-1.23)
  compile_library(libdeflate LICENCE COPYING SOURCES lib/*.c lib/*/cpu_features.c HEADERS .)
endfunction()

function(build_bzip2)
  fetch_source(bzip2 b/bzip2/bzip2_1.0.8.orig.tar.gz
               ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269 bzip2-1.0.8)
  compile_library(bzip2 LICENCE LICENSE HEADERS .
                  SOURCES blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
endfunction()

function(build_xz)
  fetch_source(xz x/xz-utils/xz-utils_5.8.1.orig.tar.xz
               0b54f79df85912504de0b14aec7971e3f964491af1812d83447005807513cd9e xz-5.8.1 ONLY COPYING* src)
  set(features CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 ENCODERS DECODERS MF_BT2 MF_BT3 MF_BT4 MF_HC3 MF_HC4 STDBOOL_H STDINT_H
               INTTYPES_H)
  foreach(filter IN ITEMS LZMA1 LZMA2 DELTA X86 ARM ARM64 ARMTHUMB POWERPC SPARC IA64 RISCV)
    list(APPEND features ENCODER_${filter} DECODER_${filter})
  endforeach()
  list(TRANSFORM features PREPEND HAVE_)
  compile_library(xz LICENCE COPYING COPYING.0BSD SOURCES src/liblzma/*/*.c HEADERS src/liblzma/api
                  EXCLUDE "(_mt|_small|gen\\.c|hardware|outqueue|lzip)" DEFINES ${features} TUKLIB_FAST_UNALIGNED_ACCESS)
  foreach(part IN ITEMS ../common common check lz lzma rangecoder delta simple)
    target_include_directories(lib_xz PRIVATE ${source}/src/liblzma/${part})
  endforeach()
endfunction()

function(build_zstd)
  fetch_source(zstd libz/libzstd/libzstd_1.5.7+dfsg.orig.tar.xz
               0c092ef267edce57ba7f3f2645c861f72eaf5e76273c6c3632869423464b90a5 zstd-1.5.7 ONLY LICENSE lib)
  compile_library(zstd LICENCE LICENSE SOURCES lib/common/*.c lib/compress/*.c lib/decompress/*.c HEADERS lib
                  DEFINES ZSTD_DISABLE_ASM ZSTD_TRACE=0)
endfunction()

# This is its portable C. A system's copy has assembly, which hashes faster.
function(build_nettle)
  fetch_source(nettle n/nettle/nettle_3.10.1.orig.tar.gz
               b0fcdd7fc0cdea6e80dcf1dd85ba794af0d5b4a57e26397eee3bc193272d9132 nettle-3.10.1)
  compile_library(nettle LICENCE AUTHORS COPYING.LESSERv3 COPYINGv3 EXCLUDE compat DEFINES HAVE_ALLOCA=1
                  SOURCES md5*.c sha1*.c sha2*.c sha3*.c sha5*.c sm3*.c ripemd160*.c write-*.c hmac.c aes-*.c aes[12]*.c
                          cbc*.c ctr*.c memxor*.c base16-encode.c memeql-sec.c)
  # Without alloca, its HMAC uses a long key's digest after that array has gone.
  target_compile_options(lib_nettle PRIVATE -include alloca.h)
  file(GLOB headers ${source}/*.h)
  file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/generated/nettle/nettle)
  target_include_directories(lib_nettle SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated/nettle)
endfunction()

function(build_libyaml)
  fetch_source(libyaml liby/libyaml/libyaml_0.2.5.orig.tar.gz
               fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e libyaml-0.2.5)
  compile_library(libyaml LICENCE License SOURCES src/*.c HEADERS include
                  DEFINES YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
endfunction()

function(build_tomlplusplus)
  fetch_source(tomlplusplus t/tomlplusplus/tomlplusplus_3.4.0+ds.orig.tar.xz
               0ae736e13a49cc8a0aa7799705cf18bd93f5f56624613e6aa554b65fe2d72768 marzer-tomlplusplus-3017243
               ONLY LICENSE include)
  add_library(lib_tomlplusplus INTERFACE)
  target_include_directories(lib_tomlplusplus SYSTEM INTERFACE ${source}/include)
  add_notice(tomlplusplus ${source}/LICENSE)
endfunction()

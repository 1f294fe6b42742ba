# The C libraries that the engine uses, compiled from the Debian sources that scripts/build-wasm has fetched.

# add_c_library(NAME PACKAGE SOURCES glob... [EXCLUDE regex] [HEADERS folder...] [DEFINES definition...])
function(add_c_library name package)
  cmake_parse_arguments(PARSE_ARGV 2 the "" EXCLUDE "SOURCES;HEADERS;DEFINES")
  file(GLOB copyright ${CMAKE_BINARY_DIR}/sources/${package}-*/debian/copyright)
  cmake_path(SET folder NORMALIZE ${copyright}/../..)
  list(TRANSFORM the_SOURCES PREPEND ${folder})
  list(TRANSFORM the_HEADERS PREPEND ${folder})
  file(GLOB sources ${the_SOURCES})
  if(the_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${the_EXCLUDE})
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} SYSTEM PUBLIC ${the_HEADERS})
  target_compile_definitions(${name} PRIVATE ${the_DEFINES})
  set(${name}_folder ${folder} PARENT_SCOPE)
  set(c_libraries ${c_libraries} ${name} PARENT_SCOPE)
  set(copyrights ${copyrights} ${copyright} PARENT_SCOPE)
endfunction()

add_c_library(z zlib SOURCES *.c EXCLUDE "/gz[a-z]+\\.c$" HEADERS .)
add_c_library(deflate libdeflate SOURCES lib/*.c HEADERS .)
add_c_library(bz2 bzip2 SOURCES blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c HEADERS .
              DEFINES BZ_NO_STDIO)
add_c_library(zstd libzstd SOURCES lib/common/*.c lib/compress/*.c lib/decompress/*.c HEADERS lib
              DEFINES ZSTD_NO_INLINE ZSTD_NO_INTRINSICS ZSTD_TRACE=0 HUF_FORCE_DECOMPRESS_X1)
add_c_library(yaml libyaml SOURCES src/*.c HEADERS include
              DEFINES YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
add_c_library(utf8proc utf8proc SOURCES utf8proc.c HEADERS .)

add_c_library(nettle nettle SOURCES md5*.c sha1*.c sha2*.c sha3*.c sha5*.c sm3*.c ripemd160*.c write-*.c
                                    hmac.c aes-*.c aes[12]*.c cbc*.c ctr*.c memxor*.c EXCLUDE compat DEFINES HAVE_ALLOCA=1)
# Without alloca, its HMAC uses a long key's digest after that array has gone.
target_compile_options(nettle PRIVATE -include alloca.h)
file(GLOB nettle_headers ${nettle_folder}*.h)
file(COPY ${nettle_headers} DESTINATION generated/nettle)

set(lzma_features CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 ENCODERS DECODERS MF_BT2 MF_BT3 MF_BT4 MF_HC3 MF_HC4 STDBOOL_H
                  STDINT_H INTTYPES_H LIMITS_H STRING_H)
foreach(filter IN ITEMS LZMA1 LZMA2 DELTA X86 ARM ARM64 ARMTHUMB POWERPC SPARC IA64)
  list(APPEND lzma_features ENCODER_${filter} DECODER_${filter})
endforeach()
list(TRANSFORM lzma_features PREPEND HAVE_)
add_c_library(lzma xz-utils SOURCES src/liblzma/*/*.c EXCLUDE "_mt|_small|tablegen|hardware|outqueue|lzip"
              HEADERS src/liblzma/api DEFINES ${lzma_features})
foreach(part IN ITEMS ../common common check lz lzma rangecoder delta simple)
  target_include_directories(lzma PRIVATE ${lzma_folder}src/liblzma/${part})
endforeach()

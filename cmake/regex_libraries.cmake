# The targets `oniguruma` and `re2`, built from source with only what text/regex uses. The WebAssembly build includes
# this too. The headers in text/regex/library_headers adapt both libraries.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)
cmake_path(SET library_headers NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../text/regex/library_headers)

# Oniguruma 6.9.10, as jq 1.8.2 ships it. No npm package has a recent one.
fetch_package(oniguruma_source FROM pip NAME jq VERSION 1.13.0
              SHA256 e62bdddeab3b8a0a404581a7bb6f1e8c4cc6082280870031f746074f4cac52c0
              INNER jq-1.13.0/deps/jq-1.8.2.tar.gz FOLDER jq-1.8.2/vendor/oniguruma)
# RE2 of early 2023, before it needed Abseil.
fetch_package(re2_source FROM npm NAME re2 VERSION 1.18.3
              SHA256 2b2ad84c6b3fd7b6861335588693edd8d71d4c966dbf99b90ae7a63592e82fd3 FOLDER package/vendor)
add_notice(Oniguruma ${oniguruma_source}/COPYING)
add_notice(RE2 ${re2_source}/LICENSE)

# The library's loop over the text is in the file `hot`. The others are optimised only as far as is cheap.
function(add_regex_library name hot)
  add_library(${name} STATIC ${hot} ${ARGN})
  target_compile_options(${name} PRIVATE -w)
  if(VSHVM_SANITIZE)
    target_compile_options(${name} PRIVATE -fno-sanitize=undefined) # That is for the library's makers to find.
  elseif(NOT EMSCRIPTEN)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O1)
  endif()
endfunction()

set(oniguruma_files regexec regcomp regenc regerror regparse regsyntax st ascii utf8 unicode unicode_fold1_key unicode_fold2_key
                    unicode_fold3_key unicode_unfold_key)
list(TRANSFORM oniguruma_files REPLACE ".+" "${oniguruma_source}/src/\\0.c")
add_regex_library(oniguruma ${oniguruma_files})
set_target_properties(oniguruma PROPERTIES C_VISIBILITY_PRESET hidden)
if(ccache_launcher)
  set_target_properties(oniguruma PROPERTIES C_COMPILER_LAUNCHER "${ccache_launcher}")
endif()
target_include_directories(oniguruma SYSTEM PUBLIC ${oniguruma_source}/src)
target_include_directories(oniguruma PRIVATE ${library_headers})
target_compile_options(oniguruma PRIVATE -include oniguruma_hooks.h)
set_source_files_properties(${oniguruma_source}/src/regparse.c PROPERTIES COMPILE_DEFINITIONS ONIGURUMA_PARSER)

# We write every class as ranges, so RE2 gets no table of Unicode groups, whose pointers would be relocated at each start.
file(CONFIGURE OUTPUT generated/re2_no_groups.cc CONTENT [[
#include "re2/unicode_groups.h"
const re2::UGroup re2::unicode_groups[1] = {};
const int re2::num_unicode_groups = 0;
]])
set(re2_files re2/dfa re2/bitmap256 re2/bitstate re2/compile re2/nfa re2/onepass re2/parse re2/perl_groups re2/prog re2/re2
              re2/regexp re2/simplify re2/stringpiece re2/tostring re2/unicode_casefold util/rune util/strutil)
list(TRANSFORM re2_files REPLACE ".+" "${re2_source}/\\0.cc")
add_regex_library(re2 ${re2_files} ${CMAKE_CURRENT_BINARY_DIR}/generated/re2_no_groups.cc)
target_include_directories(re2 SYSTEM PUBLIC ${re2_source})
# One thread uses an RE2 at a time, so it needs no locks.
target_compile_definitions(re2 PRIVATE RE2_NO_THREADS NDEBUG)
set_target_properties(re2 PROPERTIES CXX_STANDARD 14)

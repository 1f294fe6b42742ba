# -DVSHVM_SANITIZE=KIND builds everything with Clang's sanitizers. tests/harness/sanitized_builds.py configures each kind.
set(VSHVM_SANITIZE "" CACHE STRING "address (with undefined behaviour), thread, or fuzz (address, with coverage)")
option(VSHVM_CHECKS "Test each CHECK, as the builds with sanitizers do" OFF)
if(VSHVM_CHECKS OR VSHVM_SANITIZE)
  add_compile_definitions(VSHVM_CHECKS)
endif()
if(NOT VSHVM_SANITIZE)
  return()
elseif(NOT VSHVM_SANITIZE MATCHES "^(address|thread|fuzz)$")
  message(FATAL_ERROR "VSHVM_SANITIZE must be address, thread or fuzz, not ${VSHVM_SANITIZE}")
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
if(VSHVM_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
elseif(VSHVM_SANITIZE STREQUAL fuzz)
  list(APPEND sanitizers -fsanitize=fuzzer-no-link)
endif()
# Tests take less time to run than to optimise, and the usual build has given its warnings.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")
if(VSHVM_SANITIZE STREQUAL fuzz)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
endif()
add_compile_options(${sanitizers} -w -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
# Each shell call has a frame of the dispatch loop, and unoptimised ones leave no room for the default depth.
set_source_files_properties(vm/shell/dispatch.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

set(CMAKE_CXX_COMPILER_LAUNCHER "")

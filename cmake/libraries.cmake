# The libraries that are linked in. Each is the target lib_NAME: the system's copy if that is usable, and otherwise
# what build_NAME() of library_sources.cmake makes.
option(VSHVM_FROM_SOURCE "Build every library that is linked in from pinned source, whatever the system has" OFF)
include(${CMAKE_CURRENT_LIST_DIR}/library_sources.cmake)

# Whether the header in `folder` meets the preprocessor's `condition`.
function(meets result folder header condition)
  try_compile(passed SOURCE_FROM_CONTENT probe.c "#include <${header}>\n#if !(${condition})\n#error\n#endif\nint main(void) {}\n"
              CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${folder} NO_CACHE)
  set(${result} ${passed} PARENT_SCOPE)
endfunction()

# Whether the named functions of `library` can go into a shared library that hides them, as ours does.
function(can_share result library)
  list(TRANSFORM ARGN PREPEND -Wl,--undefined=)
  set(passed ON)
  if(library MATCHES "\\.a$" AND NOT APPLE) # There, all code is position-independent.
    try_compile(passed SOURCE_FROM_CONTENT probe.c "int probe;\n" NO_CACHE
                LINK_OPTIONS -shared -Wl,--exclude-libs,ALL ${ARGN} LINK_LIBRARIES ${library})
  endif()
  set(${result} ${passed} PARENT_SCOPE)
endfunction()

# Debian's libbz2.a cannot go into a shared library, because of how it refers to the standard streams. It uses them only
# to trace, which we never ask for, so it is first linked by itself, to variables of our own.
function(mend_bzip2 variable)
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(CONFIGURE OUTPUT ${folder}/bzip2_streams.c CONTENT
       "__attribute__((visibility(\"hidden\"))) void *__wrap_stdin, *__wrap_stdout, *__wrap_stderr;\n")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -r -o ${folder}/bzip2.o ${folder}/bzip2_streams.c
                          -Wl,--wrap=stdin,--wrap=stdout,--wrap=stderr,--whole-archive ${${variable}} ERROR_QUIET)
  execute_process(COMMAND ${CMAKE_AR} rcs ${folder}/libbz2.a ${folder}/bzip2.o ERROR_QUIET)
  set(${variable} ${folder}/libbz2.a PARENT_SCOPE)
endfunction()

# Sets SYSTEM_NAME in the cache to what to link, or `reason` to why the system's copy will not do. The arguments are
# those of use_library().
function(find_on_system name)
  find_path(${name}_INCLUDE ${the_HEADER} HINTS ${the_HINTS})
  set(folder ${${name}_INCLUDE})
  if(NOT folder)
    set(reason "the system has no ${the_HEADER}" PARENT_SCOPE)
    return()
  endif()
  if(the_REQUIRES)
    meets(usable ${folder} ${the_HEADER} "${the_REQUIRES}")
  endif()
  if(the_REQUIRES AND NOT usable)
    set(reason "the system's version does not meet ${the_REQUIRES}" PARENT_SCOPE)
    return()
  elseif(NOT the_LIBRARY)
    set(SYSTEM_${name} "" CACHE INTERNAL "")
    return()
  endif()
  # An archive is preferred to a shared library, each of which adds to every start of the program.
  foreach(file IN ITEMS lib${the_LIBRARY}.a ${the_LIBRARY})
    unset(library)
    find_library(library ${file} HINTS ${folder}/../lib NO_CACHE)
    if(library MATCHES "libbz2\\.a$" AND NOT APPLE)
      mend_bzip2(library)
    endif()
    if(library)
      can_share(usable ${library} ${the_CALLS})
    endif()
    if(library AND usable)
      set(SYSTEM_${name} ${library} CACHE INTERNAL "")
      return()
    endif()
  endforeach()
  set(reason "the system has no lib${the_LIBRARY} that can go into a shared library" PARENT_SCOPE)
endfunction()

# use_library(NAME HEADER file [LIBRARY name [CALLS function...]] [REQUIRES condition] [HINTS include-folder...])
function(use_library name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "HEADER;LIBRARY;REQUIRES" "CALLS;HINTS")
  set(reason "")
  if(VSHVM_FROM_SOURCE)
    set(reason "VSHVM_FROM_SOURCE is on")
  elseif(NOT DEFINED SYSTEM_${name} OR NOT EXISTS ${${name}_INCLUDE}/${the_HEADER})
    unset(${name}_INCLUDE CACHE)
    find_on_system(${name})
  endif()
  if(reason)
    add_to_summary("builds from source" "${name}: ${reason}")
    cmake_language(CALL build_${name})
    return()
  endif()
  add_library(lib_${name} INTERFACE)
  target_include_directories(lib_${name} SYSTEM INTERFACE ${${name}_INCLUDE})
  target_link_libraries(lib_${name} INTERFACE ${SYSTEM_${name}})
  add_system_notice(${name} ${${name}_INCLUDE}/${the_HEADER})
endfunction()

# Whoever installs through a package manager may have no checkout in which to run scripts/install.
if(NOT DEFINED SYSTEM_llvm AND NOT VSHVM_FROM_SOURCE)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/install --list OUTPUT_VARIABLE missing_packages
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(missing_packages)
    message(WARNING "If the build fails, first run: apt-get install ${missing_packages}")
  endif()
endif()

# A compiler that brings its own C library, as conda-forge's does, cannot use the headers and archives in /usr.
if(/usr/include IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  foreach(version RANGE 14 30)
    list(APPEND llvm_folders /usr/lib/llvm-${version}/include)
  endforeach()
elseif(NOT APPLE AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
endif()
use_library(llvm HEADER llvm/Config/llvm-config.h LIBRARY LLVMSupport REQUIRES "LLVM_VERSION_MAJOR >= 14" HINTS ${llvm_folders})
target_compile_definitions(lib_llvm INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
use_library(boost HEADER boost/version.hpp LIBRARY boost_context REQUIRES "BOOST_VERSION >= 108100")
use_library(utf8proc HEADER utf8proc.h LIBRARY utf8proc CALLS utf8proc_category
            REQUIRES "UTF8PROC_VERSION_MAJOR * 100 + UTF8PROC_VERSION_MINOR >= 208")
use_library(zlib HEADER zlib.h LIBRARY z CALLS deflate inflate)
use_library(libdeflate HEADER libdeflate.h LIBRARY deflate CALLS libdeflate_deflate_compress libdeflate_crc32)
use_library(bzip2 HEADER bzlib.h LIBRARY bz2 CALLS BZ2_bzCompress)
use_library(xz HEADER lzma.h LIBRARY lzma CALLS lzma_stream_encoder lzma_stream_decoder)
use_library(zstd HEADER zstd.h LIBRARY zstd CALLS ZSTD_compressStream2 ZSTD_decompressStream)
# SM3 came in 3.8, and 4.0 changes how a digest is read.
use_library(nettle HEADER nettle/version.h LIBRARY nettle CALLS nettle_sha256 nettle_aes128
            REQUIRES "NETTLE_VERSION_MAJOR == 3 && NETTLE_VERSION_MINOR >= 8")
use_library(libyaml HEADER yaml.h LIBRARY yaml CALLS yaml_parser_parse)
use_library(tomlplusplus HEADER toml++/toml.h)

# ONNX Runtime is loaded from the sgrep plugin's folder, so the build needs only its header.
fetch_package(onnx_headers FROM debian NAME libonnxruntime-dev VERSION 1.21.0+dfsg-1 OPTIONAL
              FILE o/onnxruntime/libonnxruntime-dev_1.21.0+dfsg-1_amd64.deb
              SHA256 14f7d959d5deacbcf1504830d4189f91fc67382b399ed9ae9d3aa9c4050ced08
              INNER data.tar.xz FOLDER usr/include/onnxruntime)
if(NOT EXISTS ${onnx_headers})
  leave_out("sgrep's own model" "ONNX Runtime's header needs Debian's archive. "
            "Set VSHVM_DEBIAN_MIRROR, or give -DVSHVM_ONNX_HEADERS=FOLDER.")
endif()
set_source_files_properties(search/onnx_model.cpp PROPERTIES COMPILE_OPTIONS -isystem${onnx_headers})

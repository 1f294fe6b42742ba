# Archives are preferred to shared libraries, each of which adds to every start of the program.
function(find_archive variable name)
  find_library(${variable} NAMES lib${name}.a ${name} HINTS ${ARGN} REQUIRED)
endfunction()

find_path(LLVM_INCLUDE llvm/ADT/StringMap.h HINTS /usr/lib/llvm-14/include REQUIRED)
find_archive(LLVM_SUPPORT LLVMSupport /usr/lib/llvm-14/lib)
add_library(llvm_adt INTERFACE)
target_include_directories(llvm_adt SYSTEM INTERFACE ${LLVM_INCLUDE})
target_compile_definitions(llvm_adt INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
target_link_libraries(llvm_adt INTERFACE ${LLVM_SUPPORT})

find_archive(UTF8PROC utf8proc)
set(TEXT_LIBRARIES ${UTF8PROC})

find_archive(BOOST_CONTEXT boost_context)

foreach(name IN ITEMS z deflate bz2 lzma zstd nettle yaml)
  find_archive(LIBRARY_${name} ${name})
  list(APPEND COREUTILS_LIBRARIES ${LIBRARY_${name}})
endforeach()

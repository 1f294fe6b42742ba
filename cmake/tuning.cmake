# Link-time optimisation for the folders that every script runs through. The commands gain little from it, and would
# triple the time of each link.
option(VSHVM_LTO "Optimise the shell and the kernel at link time" ON)
if(VSHVM_LTO AND CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(folder IN ITEMS frontend compiler vm_fs vm_kernel vm_shell builtins embed)
    target_compile_options(vshvm_${folder} PRIVATE -flto=auto)
    target_link_options(vshvm_${folder} INTERFACE -flto=auto)
  endforeach()
  # The rest of text/ is loops that are already whole, and the meter must never be inlined.
  set_source_files_properties(text/cache.cpp text/chunk.cpp text/strings.cpp PROPERTIES COMPILE_OPTIONS -flto=auto)
endif()

# The programs that test containment. Each is built only when named. They reach into the library with the linker's
# --wrap, so it carries no hooks for them.
set(wrap_allocation LINKER:--wrap=_ZN5vshvm8allocateEm,--wrap=_ZN5vshvm10deallocateEPvm)

file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
add_executable(vshvm_fuzz EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(vshvm_fuzz PRIVATE vshvm_cli)
target_link_options(vshvm_fuzz PRIVATE -fsanitize=fuzzer ${wrap_allocation})
set_source_files_properties(tests/fuzz/mutations.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_executable(vshvm_faults EXCLUDE_FROM_ALL tests/safety/faults.cpp)
target_link_libraries(vshvm_faults PRIVATE vshvm_api)
target_link_options(vshvm_faults PRIVATE ${wrap_allocation} LINKER:--wrap=_ZN5vshvm12chargeMemoryEm
                    LINKER:--wrap=_ZN5vshvm10chargeWorkEm,--wrap=_ZN5vshvm7Context6resumeEv)

add_library(vshvm_confine MODULE EXCLUDE_FROM_ALL tests/safety/confine.cpp)

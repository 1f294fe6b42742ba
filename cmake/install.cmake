# `cmake --install` gives the program, the library, its headers, the plugins, and packages for CMake and pkg-config.
include(CMakePackageConfigHelpers)

install(TARGETS vshvm)
install(TARGETS vshvm_library EXPORT vshvm INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS vshvm_headers EXPORT vshvm INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY embed/include/vshvm TYPE INCLUDE)
install(TARGETS ${plugin_targets} DESTINATION ${CMAKE_INSTALL_LIBDIR}/vshvm)
install(DIRECTORY ${licences} TYPE DOC)
install(FILES LICENSE TYPE DOC)

# The program writes these itself.
function(install_manual form folder name)
  set(file ${PROJECT_BINARY_DIR}/manual.${form})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:vshvm>\" manual ${form} OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder} RENAME ${name})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  install_manual(man ${CMAKE_INSTALL_MANDIR}/man1 vshvm.1)
  install_manual(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions vshvm)
  install_manual(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _vshvm)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vshvm)
install(EXPORT vshvm NAMESPACE vshvm:: FILE vshvmConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(vshvmConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vshvmConfigVersion.cmake DESTINATION ${package_folder})

# The prefix is found from the file's own place, so that `--prefix` works and the tree can be moved.
file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(CONFIGURE OUTPUT vshvm.pc @ONLY CONTENT [[
prefix=${pcfiledir}/@to_prefix@
libdir=${prefix}/@CMAKE_INSTALL_LIBDIR@

Name: vshvm
Description: Bash and the GNU tools in an in-process sandbox
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/@CMAKE_INSTALL_INCLUDEDIR@
Libs: -L${libdir} -lvshvm
]])
install(FILES ${PROJECT_BINARY_DIR}/vshvm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(vshvm_python NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(vshvm_python PROPERTIES OUTPUT_NAME _native)
link_api(vshvm_python c_exports.map)
target_link_options(vshvm_python PRIVATE ${static_cxx_library})
add_dependencies(vshvm_python vshvm)

# The wheel has the program itself, not a Python script that starts it. Each of the two finds plugins near itself.
if(SKBUILD)
  file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  add_notice(nanobind ${nanobind_licence})
  # nanobind has this library inside it, and that has its licence only as a comment.
  file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h header)
  string(REGEX REPLACE "#ifndef.*" "" comment "${header}")
  file(WRITE ${licences}/robin-map.txt "${comment}")
  install(TARGETS vshvm_python DESTINATION vshvm COMPONENT python)
  install(DIRECTORY ${licences} DESTINATION vshvm COMPONENT python)
  install(TARGETS vshvm DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  foreach(folder IN ITEMS vshvm/plugins ${SKBUILD_DATA_DIR}/${CMAKE_INSTALL_LIBDIR}/vshvm)
    install(TARGETS ${plugin_targets} DESTINATION ${folder} COMPONENT python)
  endforeach()
endif()

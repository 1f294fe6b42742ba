# The Node addon, where Node's headers are installed. bindings/node/build.mjs puts it into the npm package.
find_path(NODE_INCLUDE node_api.h PATH_SUFFIXES node)
if(NOT NODE_INCLUDE)
  leave_out("the Node addon" "Node's headers were not found. npm names them when it builds the package.")
  return()
endif()

file(GLOB addon_sources CONFIGURE_DEPENDS bindings/node/bridge/*.cpp bindings/node/native/*.cpp)
add_library(vshvm_node MODULE ${addon_sources})
target_include_directories(vshvm_node SYSTEM PRIVATE ${NODE_INCLUDE})
set_target_properties(vshvm_node PROPERTIES PREFIX "" OUTPUT_NAME vshvm SUFFIX .node)
link_api(vshvm_node c_exports.map)
add_dependencies(vshvm_node ${plugin_targets})

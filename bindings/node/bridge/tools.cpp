#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {

void Bridge::toolDefinitions(In, Out out) {
  const std::vector<ToolDefinition> all = vshvm::toolDefinitions();
  out.integer(all.size());
  for (const ToolDefinition &tool : all)
    out.bytes(tool.name).bytes(tool.description).bytes(tool.inputSchema);
}

void Bridge::formatTool(In in, Out out) {
  const ToolDefinition tool{in.text(), in.text(), in.text()};
  out.bytes(vshvm::formatTool(tool, parseToolProvider(in.bytes())));
}

void Bridge::describe(In in, Out out) {
  const OpenSession &open = sessionOf(in);
  out.bytes(describeSandbox(open.session, open.mounts));
}

} // namespace vshvm::js

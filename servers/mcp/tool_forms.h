// Tools and their results as the protocol has them. Where no session says which sandbox is meant, each tool has one
// more parameter for that, the handle, and each result gives it back.
#pragma once

#include "host/json_writer.h"

#include <vshvm/tools.h>

namespace vshvm::servers::mcp {

inline constexpr std::string_view kHandleName = "sandbox";

// These two write the members of a result.
void writeToolList(JsonWriter &json, const Session &session, std::span<const Mount> mounts, bool takesHandles);
void writeCallResult(JsonWriter &json, const ToolResult &result);

void addHandle(ToolResult &result, std::string_view handle, bool isNew);
// A JSON object without that member.
std::string withoutHandle(std::string_view arguments);

} // namespace vshvm::servers::mcp

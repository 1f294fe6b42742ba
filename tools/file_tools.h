// The tools that work on files with no script. They throw SandboxError, or InvalidInput for a bad argument.
#pragma once

#include "tools/arguments.h"

#include <vshvm/tools.h>

namespace vshvm {

// The bytes of a file, which must not be binary.
std::string readText(const FileTree &files, std::string_view path);

ToolResult readFileTool(const FileTree &files, const ToolArguments &arguments, size_t maxLength);
ToolResult writeFileTool(const FileTree &files, const ToolArguments &arguments);
ToolResult listDirectoryTool(const FileTree &files, const ToolArguments &arguments, size_t maxLength);
// text_editor.cpp
ToolResult textEditorTool(const FileTree &files, const ToolArguments &arguments, size_t maxLength);

} // namespace vshvm

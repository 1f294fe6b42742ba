#include "tools/file_tools.h"

#include "host/json_writer.h"
#include "host/text.h"

namespace vshvm {

std::string readText(const FileTree &files, std::string_view path) {
  std::string bytes = files.read(path);
  if (contains(bytes, '\0'))
    throw SandboxError(
        joinAll('\'', path, "' is a binary file of ", bytes.size(), " bytes; look at it with bash, by od or base64"));
  return bytes;
}

ToolResult readFileTool(const FileTree &files, const ToolArguments &arguments, size_t maxLength) {
  const std::string text = keepHeadAndTail(readText(files, arguments.text("path")), maxLength);
  return {text, jsonObject("content", text)};
}

ToolResult writeFileTool(const FileTree &files, const ToolArguments &arguments) {
  const std::string_view path = arguments.text("path"), content = arguments.text("content");
  files.write(path, content);
  JsonWriter json;
  json.beginObject().member("success", true).member("path", path).member("bytes", content.size());
  return {joinAll("Wrote ", content.size(), " bytes to ", path), json.endObject().take()};
}

ToolResult listDirectoryTool(const FileTree &files, const ToolArguments &arguments, size_t maxLength) {
  const std::vector<FileEntry> entries = files.list(arguments.text("path"));
  std::string text;
  std::vector<std::string_view> names, directories;
  for (const FileEntry &entry : entries) {
    if (maxLength != 0 && text.size() + entry.name.size() >= maxLength)
      break;
    appendAll(text, withValidUtf8(entry.name), entry.kind == FileKind::Directory ? "/\n" : "\n");
    names.push_back(entry.name);
    if (entry.kind == FileKind::Directory)
      directories.push_back(entry.name);
  }
  JsonWriter json;
  json.beginObject().key("entries").list(names).key("directories").list(directories);
  if (const size_t omitted = entries.size() - names.size()) {
    appendAll(text, "[truncated: ", omitted, " more entries]\n");
    json.member("omitted", omitted);
  }
  return {text, json.endObject().take()};
}

} // namespace vshvm

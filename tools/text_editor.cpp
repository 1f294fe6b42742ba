// The text editor that Anthropic's models are trained on. An edit leaves every other byte of the file as it was.
#include "host/json_writer.h"
#include "host/text.h"
#include "tools/file_tools.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr int64_t kLinesAroundEdit = 4;

int64_t countNewlines(std::string_view text) { return std::count(text.begin(), text.end(), '\n'); }
int64_t countLines(std::string_view text) { return countNewlines(text) + (!text.empty() && !text.ends_with('\n')); }

size_t offsetAfterLines(std::string_view text, int64_t count, size_t offset = 0) {
  for (; count > 0 && offset < text.size(); --count)
    offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
  return offset;
}

// As `cat -n` has them.
std::string numberLines(std::string_view text, int64_t first, int64_t last) {
  constexpr size_t kWidth = 6;
  std::string numbered;
  size_t offset = offsetAfterLines(text, first - 1);
  for (int64_t number = first; number <= last && offset < text.size(); ++number) {
    const size_t end = offsetAfterLines(text, 1, offset);
    const Piece digits(number);
    numbered.append(kWidth - std::min(kWidth, digits.view().size()), ' ');
    appendAll(numbered, digits.view(), '\t', text.substr(offset, end - offset));
    offset = end;
  }
  return numbered;
}

void listVisible(const FileTree &files, const std::string &directory, int depth, std::string &text) {
  for (const FileEntry &entry : files.list(directory)) {
    if (entry.name.starts_with('.'))
      continue;
    const bool isDirectory = entry.kind == FileKind::Directory;
    const std::string path = joinAll(directory, entry.name, isDirectory ? "/" : "");
    text += path;
    try {
      std::string below;
      if (isDirectory && depth > 1)
        listVisible(files, path, depth - 1, below);
      appendAll(text, '\n', below);
    } catch (const FileError &) {
      text += " (cannot be listed)\n";
    }
  }
}

std::string view(const FileTree &files, std::string_view path, const ToolArguments &arguments) {
  if (files.stat(path).kind == FileKind::Directory) {
    if (arguments.has("view_range"))
      throw InvalidInput(joinAll("'view_range' is for a file, and ", path, " is a directory"));
    std::string text = joinAll("Two levels of ", path, ", without hidden files:\n");
    listVisible(files, joinAll(path, path.ends_with('/') ? "" : "/"), 2, text);
    return text;
  }
  const std::string text = readText(files, path);
  const int64_t count = countLines(text);
  if (count == 0)
    return joinAll(path, " is empty");
  if (!arguments.has("view_range"))
    return numberLines(text, 1, count);
  const std::vector<int64_t> range = arguments.integers("view_range");
  if (range.size() != 2 || range[0] < 1 || range[0] > count || (range[1] != -1 && range[1] < range[0]))
    throw InvalidInput(joinAll("'view_range' must be [first, last], where first is from 1 to ", count,
                               ", and last is no less, or -1 for the end"));
  return numberLines(text, range[0], range[1] == -1 ? count : range[1]);
}

// A model writes LF whatever the file has.
std::string withLineEndsOf(std::string_view file, std::string_view text) {
  const size_t newline = file.find('\n');
  if (newline == kNotFound || newline == 0 || file[newline - 1] != '\r' || contains(text, '\r'))
    return std::string(text);
  std::string converted;
  for (const char c : text)
    converted.append(c == '\n', '\r') += c;
  return converted;
}

std::string splice(const FileTree &files, std::string_view path, std::string text, size_t offset, size_t size,
                   std::string_view replacement) {
  files.write(path, text.replace(offset, size, replacement));
  const int64_t line = 1 + countNewlines(std::string_view(text).substr(0, offset));
  return joinAll("The file ", path, " has been edited. Around the change it now reads:\n",
                 numberLines(text, std::max<int64_t>(line - kLinesAroundEdit, 1),
                             line + countNewlines(replacement) + kLinesAroundEdit));
}

[[noreturn]] void refuseSeveral(std::string_view path, std::string_view text, std::string_view wanted) {
  constexpr size_t kMostListed = 10;
  std::vector<std::string> lines;
  for (size_t offset = text.find(wanted); offset != kNotFound && lines.size() < kMostListed;
       offset = text.find(wanted, offset + 1))
    lines.push_back(std::to_string(1 + countNewlines(text.substr(0, offset))));
  throw InvalidInput(joinAll("nothing was replaced: 'old_str' occurs more than once in ", path, ", as at lines ",
                             joinWith(lines, ", "), "; give more of the text around it"));
}

std::string replace(const FileTree &files, std::string_view path, const ToolArguments &arguments) {
  std::string text = readText(files, path), wanted(arguments.text("old_str"));
  if (wanted.empty())
    throw InvalidInput("'old_str' must not be empty; use the command insert or create");
  if (!contains(text, wanted))
    wanted = withLineEndsOf(text, wanted);
  const size_t offset = text.find(wanted);
  if (offset == kNotFound)
    throw InvalidInput(joinAll("nothing was replaced: 'old_str' does not occur in ", path, "; it must match exactly"));
  if (text.find(wanted, offset + 1) != kNotFound)
    refuseSeveral(path, text, wanted);
  const std::string replacement = withLineEndsOf(text, arguments.has("new_str") ? arguments.text("new_str") : "");
  return splice(files, path, std::move(text), offset, wanted.size(), replacement);
}

std::string insert(const FileTree &files, std::string_view path, const ToolArguments &arguments) {
  std::string text = readText(files, path);
  const int64_t line = arguments.integer("insert_line"), count = countLines(text);
  if (line < 0 || line > count)
    throw InvalidInput(joinAll("'insert_line' must be from 0, for the start of the file, to ", count));
  // The earlier versions of the tool call it new_str.
  const std::string_view given = arguments.text(arguments.has("new_str") ? "new_str" : "insert_text");
  const size_t offset = offsetAfterLines(text, line);
  const bool followsOpenLine = offset > 0 && text[offset - 1] != '\n';
  const std::string added = withLineEndsOf(
      text, joinAll(followsOpenLine ? "\n" : "", given, followsOpenLine || given.ends_with('\n') ? "" : "\n"));
  return splice(files, path, std::move(text), offset, 0, added);
}

std::string carryOut(const FileTree &files, const ToolArguments &arguments) {
  const std::string_view command = arguments.text("command"), path = arguments.text("path");
  if (command == "view")
    return view(files, path, arguments);
  if (command == "str_replace")
    return replace(files, path, arguments);
  if (command == "insert")
    return insert(files, path, arguments);
  if (command != "create")
    throw InvalidInput(
        joinAll("unknown command '", command, "'; the commands are view, create, str_replace and insert"));
  files.write(path, arguments.text("file_text"));
  return joinAll("File created successfully at: ", path);
}

} // namespace

ToolResult textEditorTool(const FileTree &files, const ToolArguments &arguments, size_t maxLength) {
  const std::string text = keepHeadAndTail(carryOut(files, arguments), maxLength);
  return {text, jsonObject("content", text)};
}

} // namespace vshvm

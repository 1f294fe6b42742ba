#include "coreutils/compare/patch/ed_script.h"

#include <algorithm>

namespace vshvm::patch {
namespace {

constexpr std::string_view kEnd = ".\n", kDropDot = "s/.//\n";

struct EdCommand {
  char verb = 0;
  std::optional<int64_t> first, last; // Without them, the current line.
  std::span<const std::string_view> text;
  size_t length = 1; // In lines of the script.
};

std::optional<EdCommand> parseCommand(std::span<const std::string_view> lines) {
  const std::string_view line = lines.empty() ? "" : withoutNewline(lines[0]);
  if (line.empty() || (lines[0] != kDropDot && !contains("acdi", line.back())))
    return {};
  if (lines[0] == kDropDot)
    return EdCommand{'s'};
  const std::string_view range = line.substr(0, line.size() - 1);
  EdCommand command{line.back(), parseInteger(range.substr(0, range.find(','))),
                    parseInteger(range.substr(range.find(',') + 1))};
  if (!range.empty() && (!isDigit(range[0]) || !command.first || !command.last))
    return {};
  if (command.verb == 'd')
    return command;
  const size_t end = std::find(lines.begin(), lines.end(), kEnd) - lines.begin();
  chargeWork(end);
  command.text = lines.subspan(1, end - 1);
  command.length = end + 1;
  return end < lines.size() ? std::optional(command) : std::nullopt;
}

} // namespace

size_t edScriptLength(std::span<const std::string_view> lines) {
  size_t length = 0;
  if (!lines.empty() && isDigit(lines[0][0]))
    while (const std::optional<EdCommand> command = parseCommand(lines.subspan(length)))
      length += command->length;
  return length;
}

std::optional<String> runEdScript(std::span<const std::string_view> script, std::string_view original) {
  Lines lines;
  appendLines(lines, original);
  int64_t current = std::ssize(lines);
  while (const std::optional<EdCommand> command = parseCommand(script)) {
    script = script.subspan(command->length);
    const int64_t first = command->first.value_or(current), last = command->last.value_or(current);
    if (first > last || last > std::ssize(lines) || first < (command->verb != 'a'))
      return {};
    chargeWork(8 + lines.size() - last);
    if (command->verb == 's') {
      lines[last - 1].remove_prefix(lines[last - 1].size() > 1);
      continue;
    }
    const int64_t start = command->verb == 'a' ? last : first - 1;
    lines.erase(lines.begin() + start, lines.begin() + (contains("cd", command->verb) ? last : start));
    lines.insert(lines.begin() + start, command->text.begin(), command->text.end());
    current = start + std::ssize(command->text);
  }
  String text;
  for (const std::string_view line : lines)
    append(text, withoutNewline(line), '\n');
  return text;
}

} // namespace vshvm::patch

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
  // The lines up to the place of the last edit, and those after it in reverse, so that an edit costs only the distance.
  Lines lines, after;
  appendLines(lines, original);
  const auto moveTo = [&](size_t count) {
    chargeWork(8 + std::max(count, lines.size()) - std::min(count, lines.size()));
    for (; lines.size() > count; lines.pop_back())
      after.push_back(lines.back());
    for (; lines.size() < count; after.pop_back())
      lines.push_back(after.back());
  };
  while (const std::optional<EdCommand> command = parseCommand(script)) {
    script = script.subspan(command->length);
    const int64_t current = std::ssize(lines);
    const int64_t first = command->first.value_or(current), last = command->last.value_or(current);
    if (first > last || last > current + std::ssize(after) || first < (command->verb != 'a'))
      return {};
    moveTo(last);
    if (command->verb == 's') {
      lines.back().remove_prefix(lines.back().size() > 1);
      continue;
    }
    if (command->verb == 'i')
      moveTo(first - 1);
    else if (command->verb != 'a')
      lines.resize(first - 1);
    lines.insert(lines.end(), command->text.begin(), command->text.end());
  }
  moveTo(lines.size() + after.size());
  String text;
  for (const std::string_view line : lines)
    append(text, withoutNewline(line), '\n');
  return text;
}

} // namespace vshvm::patch

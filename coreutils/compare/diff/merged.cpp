// Both files as one text, laid out by the line and group formats. -D is a set of those.
#include "coreutils/compare/diff/output.h"
#include "text/format/format.h"

namespace vshvm::diff {
namespace {

class Merger : Comparison {
public:
  explicit Merger(const Comparison &comparison) : Comparison(comparison), out_(proc.out()) {}

  void print() {
    for (const Change &change : changes) {
      if (change.isIgnored)
        continue;
      printGroup(kUnchanged, {{group_.before.end, change.before.start}, {group_.after.end, change.after.start}});
      printGroup(!change.before.size() ? kNew : change.after.size() ? kChanged : kOld, change);
    }
    printGroup(kUnchanged,
               {{group_.before.end, before.text.lines.size()}, {group_.after.end, after.text.lines.size()}});
  }

private:
  String groupFormat(Group kind) const {
    if (options.groupFormats[kind])
      return *options.groupFormats[kind];
    if (kind == kChanged)
      return groupFormat(kOld) + groupFormat(kNew);
    return kind == kUnchanged ? String("%=") : options.groupFormats[kChanged].value_or(kind == kOld ? "%<" : "%>");
  }

  void printGroup(Group kind, const Change &group) {
    group_ = group;
    const String format = groupFormat(kind);
    if (std::string_view rest = format; group.before.size() || group.after.size())
      expandGroup(rest, {}, true);
  }

  // Lower case is for the old lines and upper case for the new.
  std::optional<int64_t> groupNumber(char letter) const {
    const Range range = isUpper(letter) ? group_.after : group_.before;
    const size_t numbers[] = {range.start, range.start + 1, range.end, range.end + 1, range.size()};
    const size_t which = std::string_view("eflmn").find(toLower(letter));
    return which == kNotFound ? std::nullopt : std::optional<int64_t>(numbers[which]);
  }

  std::optional<int64_t> takeOperand(std::string_view &format, char ending) const {
    const std::string_view text = format.substr(0, format.find(ending));
    if (text.size() == format.size())
      return {};
    format.remove_prefix(text.size() + 1);
    return text.size() == 1 && isAlpha(text[0]) ? groupNumber(text[0]) : parseInteger(text);
  }

  // Up to and including `ending`.
  void expandGroup(std::string_view &format, std::optional<char> ending, bool prints) {
    checkStack();
    while (!format.empty() && format[0] != ending) {
      proc.work();
      std::string_view rest = format.substr(std::min<size_t>(2, format.size()));
      const char letter = format[0] == '%' && format.size() > 1 ? format[1] : '\0';
      if (contains("<=>", letter)) {
        if (prints)
          printLines(letter == '<' ? kOld : letter == '>' ? kNew : kUnchanged);
        format = rest;
      } else if (std::optional<int64_t> left, right;
                 letter == '(' && (left = takeOperand(rest, '=')) && (right = takeOperand(rest, '?'))) {
        expandGroup(format = rest, ':', prints && left == right);
        expandGroup(format, ')', prints && left != right);
      } else {
        const String text = expandCommon(format, [this](char name) { return groupNumber(name); });
        out_.write(prints ? std::string_view(text) : "");
      }
    }
    format.remove_prefix(!format.empty());
  }

  void printLines(Group kind) {
    const Range range = kind == kNew ? group_.after : group_.before;
    for (size_t number = range.start; number < range.end; ++number) {
      const std::string_view line = (kind == kNew ? after : before).text.lines[number];
      std::string_view format = options.lineFormats[kind] ? std::string_view(*options.lineFormats[kind]) : "%l\n";
      while (proc.work(), !format.empty()) {
        if (format.starts_with("%l") || format.starts_with("%L")) {
          out_.write(format[1] == 'l' ? withoutNewline(line) : line);
          format.remove_prefix(2);
        } else {
          out_.write(expandCommon(
              format, [&](char name) { return name == 'n' ? std::optional<int64_t>(number + 1) : std::nullopt; }));
        }
      }
    }
  }

  // Takes a plain byte, %%, %c'C', %c'\OOO', or a printf conversion followed by the letter of a number.
  static String expandCommon(std::string_view &format, llvm::function_ref<std::optional<int64_t>(char)> numberOf) {
    String text(1, format[0]);
    size_t size = 1 + format.starts_with("%%");
    Conversion conversion;
    if (const size_t close = format.starts_with("%c'") ? format.find('\'', 4) : kNotFound; close != kNotFound) {
      text[0] = format[3] == '\\' ? '\0' : format[3];
      for (const char digit : format.substr(4, close - 4))
        text[0] = static_cast<char>(text[0] * 8 + digit - '0');
      size = close + 1;
    } else if (const size_t end = format[0] == '%' ? parseConversion(format, 1, conversion) : format.size();
               end + 1 < format.size() && contains("doxX", conversion.letter = format[end])) {
      if (const std::optional<int64_t> number = numberOf(format[end + 1])) {
        appendInteger(text.erase(), conversion, *number);
        size = end + 2;
      }
    }
    format.remove_prefix(size);
    return text;
  }

  Writer &out_;
  Change group_;
};

} // namespace

void printMerged(const Comparison &comparison) { Merger(comparison).print(); }

} // namespace vshvm::diff

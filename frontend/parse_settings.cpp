#include "frontend/parse_settings.h"

#include "base/pacer.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr std::string_view kReservedWords[] = {"if",     "then",  "else",  "elif", "fi",   "case",  "esac",     "for",
                                               "select", "while", "until", "do",   "done", "in",    "function", "time",
                                               "{",      "}",     "!",     "[[",   "]]",   "coproc"};

// The offset of the closer that ends what starts before `offset`, or kNotFound.
size_t findCloser(std::string_view text, size_t offset, char opener, char closer) {
  checkStack();
  Pacer pacer;
  for (int depth = 0; offset < text.size(); pacer.step()) {
    const char c = text[offset];
    if (c == closer && depth == 0)
      return offset;
    if (c == closer)
      --depth;
    else if (c == opener)
      ++depth;
    offset = closer == '"' && c == '\'' ? offset + 1 : skipQuoted(text, offset);
  }
  return kNotFound;
}

} // namespace

size_t findUnescaped(std::string_view text, size_t offset, char closer) {
  while (offset < text.size() && text[offset] != closer)
    offset += text[offset] == '\\' ? 2 : 1;
  return offset;
}

const Aliases::Entry *Aliases::find(std::string_view name) const {
  const auto place = entries.find(name);
  return place != entries.end() ? &*place : nullptr;
}

void Aliases::set(std::string_view name, std::string_view text) {
  Entry entry{String(name), String(text)};
  remove(name);
  entries.insert(std::move(entry));
}

bool Aliases::remove(std::string_view name) {
  const auto place = entries.find(name);
  if (place == entries.end())
    return false;
  entries.erase(place);
  return true;
}

std::span<const std::string_view> reservedWords() { return kReservedWords; }

bool isReservedWord(std::string_view word) {
  return std::find(std::begin(kReservedWords), std::end(kReservedWords), word) != std::end(kReservedWords);
}

bool isDeclarationCommand(std::string_view name) {
  return name == "local" || name == "declare" || name == "export" || name == "readonly" || name == "typeset" ||
         name == "alias";
}

size_t skipQuoted(std::string_view text, size_t offset) {
  const char next = offset + 1 < text.size() ? text[offset + 1] : '\0';
  size_t last = offset;
  switch (text[offset]) {
  case '\\': last = offset + 1; break;
  case '\'': last = text.find('\'', offset + 1); break;
  case '"': last = findCloser(text, offset + 1, '\0', '"'); break;
  case '`': last = findUnescaped(text, offset + 1, '`'); break;
  case '$':
    if (next == '(')
      last = findCloser(text, offset + 2, '(', ')');
    else if (next == '{')
      last = findCloser(text, offset + 2, '{', '}');
    break;
  default: break;
  }
  return std::min(last, text.size() - 1) + 1;
}

size_t referenceLength(std::string_view text) {
  const size_t length = nameLength(text);
  if (length == 0 || length == text.size() || text[length] != '[')
    return length;
  const size_t closer = findCloser(text, length + 1, '[', ']');
  return closer == kNotFound ? 0 : closer + 1;
}

size_t assignmentPrefixLength(std::string_view text) {
  const size_t length = referenceLength(text);
  if (length == 0)
    return 0;
  const std::string_view rest = text.substr(length);
  if (rest.starts_with('='))
    return length + 1;
  return rest.starts_with("+=") ? length + 2 : 0;
}

} // namespace vshvm

// What the parser needs from a shell, and the small pieces of syntax that others need from the parser.
#pragma once

#include "base/ref.h"
#include "text/strings.h"

#include <set>

namespace vshvm {

struct SourcePosition {
  size_t offset = 0;
  int line = 1;
};

enum class SyntaxErrorEffect : uint8_t {
  Stops,       // With status 2.
  KeepsStatus, // As after a mistake in [[ ]], where bash stops with the last command's status.
  SkipsLine,   // As after one in a=(...), where it goes on with the next line.
};

struct Aliases : Counted {
  struct Entry {
    String name;
    String text;
  };
  struct ByName {
    using is_transparent = void;
    static std::string_view nameOf(const Entry &entry) { return entry.name; }
    static std::string_view nameOf(std::string_view name) { return name; }
    bool operator()(const auto &left, const auto &right) const { return nameOf(left) < nameOf(right); }
  };
  std::set<Entry, ByName, Allocator<Entry>> entries;

  const Entry *find(std::string_view name) const;
  void set(std::string_view name, std::string_view text);
  bool remove(std::string_view name);
};

// The shell state that changes how source is read.
struct ParseSettings {
  const Aliases *aliases = nullptr; // Null if there are none to expand.
  bool extglob = false;
  bool posix = false;
  bool utf8 = true;

  uint32_t bits() const { return uint32_t{extglob} | uint32_t{posix} << 1 | uint32_t{utf8} << 2; }
};

std::span<const std::string_view> reservedWords();
bool isReservedWord(std::string_view word);
// Whether its arguments are read as assignments, as those of `declare` are.
bool isDeclarationCommand(std::string_view name);
inline bool isSpecialParameter(char c) { return c && contains("@*#?-$!", c); }

// Whether it ends in a backslash that is not itself escaped.
inline bool endsInEscape(std::string_view text) { return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 1; }
// How `text` starts as NAME or NAME[SUBSCRIPT], with quotes and nested brackets in the subscript skipped. 0 if not.
size_t referenceLength(std::string_view text);
// The length of `text` up to and including the = of an assignment. 0 if it is none.
size_t assignmentPrefixLength(std::string_view text);
// The offset of the next `closer` that has no backslash before it, or one that is past the end.
size_t findUnescaped(std::string_view text, size_t offset, char closer);
// The offset just after the quoted text or the expansion that starts at `offset`, or else after that one character.
size_t skipQuoted(std::string_view text, size_t offset);

} // namespace vshvm

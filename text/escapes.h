// Backslash escapes, which every tool reads a little differently.
#pragma once

#include "text/strings.h"

namespace vshvm {

enum class EscapeDialect : uint8_t {
  AnsiC,        // $'...' and ${x@E}. The caller cuts the result at its first NUL.
  BashEcho,     // echo -e
  BashFormat,   // printf's format
  BashArgument, // printf's %b
  GnuEcho,      // The same three for the programs.
  GnuFormat,
  GnuArgument,
};

// The control character that a, b, f, n, r, t or v stands for, or 0.
char controlForLetter(char letter);
// The reverse.
char letterForControl(char control);

struct Escape {
  size_t end;                    // Where the text goes on.
  bool stopsOutput = false;      // It was \c.
  std::string_view problem = {}; // What printf would complain of.
};

// Appends what the escape whose backslash is at `offset` stands for.
Escape appendEscape(String &out, std::string_view text, size_t offset, EscapeDialect dialect, bool utf8);
// Appends `text` with its escapes replaced. False if a \c asked for output to stop there.
bool appendUnescaped(String &out, std::string_view text, EscapeDialect dialect, bool utf8);

} // namespace vshvm

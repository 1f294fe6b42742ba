#include "text/quote.h"

#include "text/escapes.h"
#include "text/scan.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

// Calls visit(bytes, isPrintable) for each character.
template <class Visit> void forEachCharacter(std::string_view text, bool utf8, Visit visit) {
  for (size_t offset = 0, count = 1; offset < text.size(); ++count) {
    const Character character = decodeCharacter(text, offset, utf8);
    visit(text.substr(offset, character.length),
          isPrintable(text[offset]) || isInClass(character.code, CharClass::Print));
    offset += character.length;
    if (count % 256 == 0)
      chargeWork(256);
  }
}

void appendUnprintable(String &out, std::string_view bytes) {
  for (const unsigned char byte : bytes) {
    out += '\\';
    if (const char letter = letterForControl(static_cast<char>(byte)))
      out += letter;
    else
      append(out, byte >> 6, byte >> 3 & 7, byte & 7);
  }
}

bool isTildeSpecial(std::string_view text, size_t offset) {
  return offset == 0 || text[offset - 1] == '=' || text[offset - 1] == ':';
}

bool needsGnuQuotes(std::string_view name, bool utf8) {
  static constexpr ByteSet kSpecial(" !\"$&'()*;<=>?[\\^`|");
  return name.empty() || name[0] == '#' || name[0] == '~' || name == "{" || name == "}" ||
         kSpecial.findIn(name) != kNotFound || needsAnsiCQuotes(name, utf8);
}

// Whether double quotes would do for both C and the shell.
bool suitsDoubleQuotes(std::string_view name, bool utf8) {
  static constexpr ByteSet kUnsuitable("!\"$&()*;<=>?[\\^`|{}");
  return kUnsuitable.findIn(name) == kNotFound && findEitherByte(name, '#', '~', 1) == kNotFound &&
         !needsAnsiCQuotes(name, utf8);
}

} // namespace

bool needsAnsiCQuotes(std::string_view text, bool utf8) {
  bool needed = false;
  forEachCharacter(text, utf8, [&](std::string_view, bool printable) { needed |= !printable; });
  return needed;
}

bool hasShellSyntax(std::string_view text) {
  static constexpr ByteSet kSpecial(" \t\n'\"\\|&;()<>!{}*[?]^$`");
  for (size_t offset = 0; offset < text.size(); ++offset)
    if (kSpecial.has(text[offset]) || (text[offset] == '~' && isTildeSpecial(text, offset)))
      return true;
  return text.starts_with('#');
}

void appendAnsiCQuoted(String &out, std::string_view text, bool utf8) {
  out += "$'";
  forEachCharacter(text, utf8, [&](std::string_view bytes, bool printable) {
    if (bytes[0] == '\033')
      out += "\\E";
    else if (!printable)
      appendUnprintable(out, bytes);
    else
      append(out, bytes[0] == '\\' || bytes[0] == '\'' ? "\\" : "", bytes);
  });
  out += '\'';
}

void appendSingleQuoted(String &out, std::string_view text) {
  if (text == "'") {
    out += "\\'";
    return;
  }
  out += '\'';
  for (size_t at; (at = text.find('\'')) != kNotFound; text.remove_prefix(at + 1)) {
    append(out, text.substr(0, at), "'\\''");
    chargeWork(4);
  }
  append(out, text, '\'');
}

void appendDoubleQuoted(String &out, std::string_view text) {
  static constexpr ByteSet kSpecial("\"$\\`");
  out += '"';
  appendWithBackslashes(out, text, kSpecial);
  out += '"';
}

void appendBackslashQuoted(String &out, std::string_view text, bool utf8) {
  static constexpr ByteSet kSpecial(" \t\n'\"\\|&;()<>!{}*[?]^$`,");
  if (needsAnsiCQuotes(text, utf8))
    return appendAnsiCQuoted(out, text, utf8);
  if (text.empty())
    out += "''";
  for (size_t offset = 0; offset < text.size(); ++offset) {
    const char c = text[offset];
    if (kSpecial.has(c) || (c == '#' && offset == 0) || (c == '~' && isTildeSpecial(text, offset)))
      out += '\\';
    out += c;
  }
}

void appendAlwaysQuoted(String &out, std::string_view text, bool utf8) {
  if (needsAnsiCQuotes(text, utf8))
    appendAnsiCQuoted(out, text, utf8);
  else
    appendSingleQuoted(out, text);
}

void appendDeclareQuoted(String &out, std::string_view text, bool utf8) {
  if (needsAnsiCQuotes(text, utf8))
    appendAnsiCQuoted(out, text, utf8);
  else
    appendDoubleQuoted(out, text);
}

void appendTraceQuoted(String &out, std::string_view text, bool utf8) {
  if (text.empty() || hasShellSyntax(text))
    appendSingleQuoted(out, text);
  else if (needsAnsiCQuotes(text, utf8))
    appendAnsiCQuoted(out, text, utf8);
  else
    out += text;
}

String quoteName(std::string_view name, bool utf8) {
  if (contains(name, '\'') && suitsDoubleQuotes(name, utf8))
    return concat('"', name, '"');
  String out = "'";
  bool inEscapes = false;
  forEachCharacter(name, utf8, [&](std::string_view bytes, bool printable) {
    if (bytes[0] == '\'') {
      out += "'\\''";
    } else if (printable) {
      append(out, inEscapes ? "''" : "", bytes);
    } else {
      out += inEscapes ? "" : "'$'";
      appendUnprintable(out, bytes);
    }
    inEscapes = !printable;
  });
  return out += '\'';
}

String quoteIfNeeded(std::string_view name, bool utf8) {
  return contains(name, ':') ? quoteName(name, utf8) : quoteForShell(name, utf8);
}

String quoteForShell(std::string_view name, bool utf8) {
  return needsGnuQuotes(name, utf8) ? quoteName(name, utf8) : String(name);
}

String quoteValue(std::string_view text, bool utf8) {
  String out = utf8 ? "‘" : "'";
  appendCEscaped(out, text, utf8, utf8 ? "" : "'");
  return out += utf8 ? "’" : "'";
}

void appendCEscaped(String &out, std::string_view text, bool utf8, std::string_view alsoEscaped) {
  forEachCharacter(text, utf8, [&](std::string_view bytes, bool printable) {
    if (printable)
      append(out, bytes[0] == '\\' || contains(alsoEscaped, bytes[0]) ? "\\" : "", bytes);
    else
      appendUnprintable(out, bytes);
  });
}

} // namespace vshvm

#include "compiler/program.h"

#include "text/regex/regex.h"

#include <algorithm>

namespace vshvm {

const Program::Statement *Program::statementAt(const Instruction *instruction) const {
  const auto after = std::partition_point(statements.begin(), statements.end(), [&](const Statement &each) {
    return each.start <= instruction - code.data();
  });
  return after == statements.begin() ? nullptr : &after[-1];
}

void Program::clear() {
  code.clear();
  constants.clear();
  names.clear();
  bodies.clear();
  statements.clear();
  functions.clear();
  patterns.clear();
  recoveries.clear();
  bounds.clear();
  text.clear();
}

void appendEscaped(String &out, std::string_view text, Escaping escaping) {
  switch (escaping) {
  case Escaping::None: out += text; break;
  case Escaping::Pattern: appendEscapedPattern(out, text); break;
  case Escaping::Regex: appendEscapedRegex(out, text); break;
  case Escaping::Replacement:
  case Escaping::Subscript:
  case Escaping::Key:
    for (const char c : text) {
      if (escaping == Escaping::Replacement ? c == '&' || c == '\\' : contains("$`'\"\\[]", c))
        out += '\\';
      out += c;
    }
  }
}

} // namespace vshvm

// A compiled sed script: a flat list of instructions, in which blocks and labels have become jumps.
#pragma once

#include "text/regex/regex.h"

namespace vshvm::sed {

struct Pattern {
  Ref<Regex> regex; // Null for //, which is whichever was used last.
  String text;
  RegexFlags flags = 0;
};

struct Address {
  enum class Type : uint8_t { None, Line, Every, Last, Matching, After, Multiple }; // -, 3, 1~2, $, /x/, +3, ~3
  Type type = Type::None;
  uint32_t pattern = 0;
  uint64_t number = 0, step = 0;
};

// Literal text, and then a group or a change of case.
struct ReplacementPart {
  static constexpr uint8_t kNoGroup = UINT8_MAX;
  String literal;
  uint8_t group = kNoGroup;
  char conversion = 0; // U, L, E, u or l.
};

struct Substitution {
  static constexpr uint32_t kNoFile = UINT32_MAX;
  uint32_t pattern = 0, file = kNoFile;
  Vector<ReplacementPart> parts;
  size_t groupsNeeded = 1, first = 1;
  bool everywhere = false, evaluates = false, convertsCase = false;
  bool printsBefore = false, printsAfter = false; // Of evaluating.
};

struct Transliteration {
  Vector<char> bytes; // A table, when every character is one byte.
  Vector<std::pair<char32_t, char32_t>> characters;
};

struct Instruction {
  char letter = 0; // As in the script. `{` jumps past its block when it is not selected.
  bool negated = false;
  bool readsBefore = false; // It was `0r`.
  Address first, last;
  // A jump's target, a place in one of the script's tables, or the number of q, Q or l.
  uint32_t operand = 0;
};

struct Script : Cached {
  static constexpr uint32_t kNoNumber = UINT32_MAX;

  RegexDialect dialect = RegexDialect::Basic;
  Vector<Instruction> code;
  Vector<Pattern> patterns;
  Vector<Substitution> substitutions;
  Vector<Transliteration> transliterations;
  Vector<String> texts;                   // Of a, i, c, e and r.
  Vector<String> readFiles, writtenFiles; // Of R, and of w and W.
  bool isQuiet = false;                   // It starts with #n.
};

// What -e or -f gave.
struct ScriptPart {
  std::string_view text;
  std::string_view file = {};
};

struct Dialect {
  bool extended = false, utf8 = false, nulLines = false, sandboxed = false;
  bool isPosixOnly = false;      // --posix: none of GNU's extensions.
  bool hasPlainBrackets = false; // That, or POSIXLY_CORRECT: there are no escapes inside brackets.
};

struct Mistake {
  String message;
  int status = 1;
};

// Null after a mistake.
Ref<Script> compile(std::span<const ScriptPart> parts, Dialect dialect, Mistake &mistake);

} // namespace vshvm::sed

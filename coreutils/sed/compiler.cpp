// A script has no nesting but blocks, so it is parsed straight into instructions.
#include "base/sizes.h"
#include "base/string_map.h"
#include "base/switches.h"
#include "coreutils/sed/script.h"
#include "text/escapes.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm::sed {
namespace {

enum class TextUse : uint8_t { Plain, Pattern, Replacement };

constexpr int kEnd = -1;

// Just past a bracket expression whose contents start at `offset`, or else the end of the line. In one, the delimiter
// is ordinary.
size_t endOfBracket(std::string_view text, size_t offset) {
  const auto accept = [&](char c) { offset += offset < text.size() && text[offset] == c ? 1 : 0; };
  accept('^');
  accept(']');
  while (offset < text.size() && text[offset] != '\n' && text[offset] != ']') {
    if (text[offset++] != '[' || offset == text.size() || !contains(":.=", text[offset]))
      continue;
    const char closing[] = {text[offset++], ']'};
    while (offset < text.size() && text[offset] != '\n' && !text.substr(offset).starts_with({closing, 2}))
      ++offset;
    accept(closing[0]);
    accept(']');
  }
  accept(']');
  return offset;
}

class Compiler {
public:
  Compiler(Script &script, Dialect dialect) : script_(script), dialect_(dialect) {}

  void compilePart(const ScriptPart &part) {
    part_ = part;
    offset_ = 0;
    expressionCount_ += part.file.empty();
    script_.isQuiet |= std::exchange(isFirstPart_, false) && part.text.starts_with("#n");
    if (textContinues_)
      readText();
    while (skipWhile([](int c) { return c == ';' || isSpace(c); }) != kEnd)
      compileCommand();
    if (textContinues_ && dialect_.isPosixOnly)
      fail("incomplete command");
  }

  void finish() {
    if (!blocks_.empty())
      throw Mistake{concat(blocks_.back().where, "unmatched `{'")};
    if (textContinues_ && !pendingText_.empty())
      script_.texts.back() = replaceEscapes(pendingText_, TextUse::Plain);
    for (const auto &[name, index] : jumps_) {
      chargeWork(8);
      const size_t *target = labels_.find(name);
      if (!target && !name.empty())
        throw Mistake{concat("can't find label for jump to `", name, '\''), 4};
      script_.code[index].operand = name.empty() ? script_.code.size() : *target;
    }
  }

private:
  struct Jump {
    std::string_view name;
    size_t index;
  };
  struct Block {
    size_t index;
    String where;
  };

  int peek() const { return offset_ < part_.text.size() ? static_cast<unsigned char>(part_.text[offset_]) : kEnd; }
  int take() { return peek() == kEnd ? kEnd : static_cast<unsigned char>(part_.text[offset_++]); }
  bool accept(char c) { return peek() == c && ++offset_; }
  template <class Test> int skipWhile(Test test) {
    while (peek() != kEnd && test(peek()))
      ++offset_;
    return peek();
  }
  int skipBlanks() { return skipWhile(isBlank); }
  template <class Test> std::string_view takeWhile(Test test) {
    const size_t start = offset_;
    skipWhile(test);
    return part_.text.substr(start, offset_ - start);
  }
  uint64_t takeNumber() {
    const std::string_view digits = takeWhile(isDigit);
    return digits.empty() ? 0 : parseInteger(digits).value_or(INT64_MAX);
  }

  String where(size_t column) const {
    if (part_.file.empty())
      return concat("-e expression #", expressionCount_, ", char ", column, ": ");
    chargeScan(offset_);
    return concat("file ", part_.file, " line ", 1 + countByte(part_.text.substr(0, offset_), '\n'), ": ");
  }
  template <class... Parts> [[noreturn]] void fail(const Parts &...parts) const {
    throw Mistake{concat(where(offset_), parts...)};
  }

  // The byte that the escape just after a backslash stands for.
  std::optional<char> takeEscape(std::string_view text, size_t &offset) const {
    const char letter = text[offset];
    if (letter == '\n' || (letter != 'b' && controlForLetter(letter))) {
      ++offset;
      return letter == '\n' ? letter : controlForLetter(letter);
    }
    if (letter == 'c' && offset + 1 < text.size()) {
      const char key = text[offset + 1];
      if (key == '\\' && !text.substr(offset + 2).starts_with('\\'))
        fail("recursive escaping after \\c not allowed");
      offset += key == '\\' ? 3 : 2;
      return static_cast<char>(toUpper(key) ^ 0x40);
    }
    const int base = letter == 'd' ? 10 : letter == 'o' ? 8 : letter == 'x' ? 16 : 0;
    if (!base)
      return std::nullopt;
    const size_t start = ++offset;
    int value = 0;
    for (; offset < text.size() && offset - start < (base == 16 ? 2 : 3) && hexValue(text[offset]) >= 0 &&
           hexValue(text[offset]) < base;
         ++offset)
      value = value * base + hexValue(text[offset]);
    return offset == start ? letter : static_cast<char>(value);
  }

  String replaceEscapes(std::string_view text, TextUse use) const {
    String out;
    out.reserve(text.size());
    for (size_t offset = 0; offset < text.size();) {
      if (text[offset] == '[' && use == TextUse::Pattern && dialect_.hasPlainBrackets) {
        const size_t end = endOfBracket(text, offset + 1);
        out += text.substr(offset, end - offset);
        offset = end;
      } else if (const char c = text[offset++]; c != '\\' || offset == text.size()) {
        out += c;
      } else if (text.substr(offset) == "c") { // With no letter to control, only the backslash is left.
        out += use == TextUse::Replacement ? "\\\\" : use == TextUse::Pattern ? "\\" : "";
        break;
      } else if (const std::optional<char> byte = takeEscape(text, offset)) {
        if (use == TextUse::Replacement && (byte == '&' || byte == '\\'))
          out += '\\';
        out += *byte;
      } else {
        if (use != TextUse::Plain)
          out += '\\';
        out += text[offset++];
      }
    }
    return out;
  }

  // Up to the delimiter, which a backslash escapes.
  String takeDelimited(int delimiter, TextUse use, std::string_view unterminated) {
    if (delimiter >= 0x80 && dialect_.utf8)
      fail("delimiter character is not a single-byte character");
    String out;
    for (int c; delimiter != kEnd && peek() != kEnd && (peek() != '\n' || delimiter == '\n');) {
      if ((c = take()) == delimiter)
        return out;
      if (c == '\\' && peek() != kEnd) {
        if ((c = take()) != '\n' && (c != delimiter || (use == TextUse::Replacement && c == '&')))
          out += '\\';
        out += static_cast<char>(c);
      } else if (out += static_cast<char>(c); c == '[' && use == TextUse::Pattern) {
        const size_t end = endOfBracket(part_.text, offset_);
        out += part_.text.substr(offset_, end - offset_);
        offset_ = end;
      }
    }
    fail(unterminated);
  }

  uint32_t addPattern(std::string_view text, RegexFlags flags) {
    if (text.empty() && flags)
      fail("cannot specify modifiers on empty regexp");
    Pattern pattern{nullptr, replaceEscapes(text, TextUse::Pattern),
                    flags | kRegexStrict | (dialect_.isPosixOnly ? kRegexPosixOnly : 0) |
                        (dialect_.utf8 ? kRegexUtf8 : 0) | (dialect_.nulLines ? kRegexNulLines : 0)};
    if (String error;
        !text.empty() && !(pattern.regex = Regex::compile(pattern.text, script_.dialect, pattern.flags, error))) {
      if (error.starts_with("character class syntax"))
        throw Mistake{error, 4};
      fail(error);
    }
    script_.patterns.push_back(std::move(pattern));
    return script_.patterns.size() - 1;
  }

  // address: number ('~' number)? | ('+' | '~') number | '$' | '/' regex '/' [IM]* | '\' c regex c [IM]*
  Address parseAddress() {
    using enum Address::Type;
    if (peek() == '/' || accept('\\')) {
      const String text = takeDelimited(take(), TextUse::Pattern, "unterminated address regex");
      RegexFlags flags = 0;
      while (!dialect_.isPosixOnly && (skipBlanks() == 'I' || peek() == 'M'))
        flags |= take() == 'I' ? kRegexIgnoreCase : kRegexMultiline;
      return {Matching, addPattern(text, flags)};
    }
    if (isDigit(peek())) {
      const uint64_t number = takeNumber();
      const uint64_t step = skipBlanks() == '~' && !dialect_.isPosixOnly ? (take(), skipBlanks(), takeNumber()) : 0;
      return {step ? Every : Line, 0, number, step};
    }
    if ((peek() == '+' || peek() == '~') && !dialect_.isPosixOnly) {
      const Address::Type type = take() == '+' ? After : Multiple;
      skipBlanks();
      return {type, 0, takeNumber()};
    }
    return {accept('$') ? Last : None};
  }

  void parseAddresses(Instruction &instruction) {
    using enum Address::Type;
    if ((instruction.first = parseAddress()).type >= After)
      fail("invalid usage of +N or ~N as first address");
    if (instruction.first.type != None && skipBlanks() == ',') {
      take();
      skipBlanks();
      if ((instruction.last = parseAddress()).type == None) {
        take();
        fail("unexpected `,'");
      }
    }
    skipBlanks();
    if (instruction.first.type == Line && instruction.first.number == 0 &&
        (instruction.last.type != Matching || dialect_.isPosixOnly)) {
      if (take() != 'r' || instruction.last.type != None || dialect_.isPosixOnly)
        fail("invalid usage of line address 0");
      --offset_;
      instruction.first.number = 1;
      instruction.readsBefore = true;
    }
    instruction.negated = accept('!');
    skipBlanks();
  }

  void endCommand() {
    if (skipBlanks() != '}' && peek() != '#')
      if (const int c = take(); c != kEnd && c != '\n' && c != ';')
        fail("extra characters after command");
  }

  std::string_view takeLabel() {
    skipBlanks();
    return takeWhile([](int c) { return !isSpace(c) && c != ';' && c != '}' && c != '#'; });
  }

  std::string_view takeFileName() {
    if (dialect_.sandboxed)
      fail("e/r/w commands disabled in sandbox mode");
    skipBlanks();
    const std::string_view name = takeWhile([](int c) { return c != '\n'; });
    take();
    if (name.empty())
      fail("missing filename in r/R/w/W commands");
    return name;
  }

  static uint32_t intern(Vector<String> &names, std::string_view name) {
    chargeWork(names.size());
    const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    if (index == names.size())
      names.emplace_back(name);
    return index;
  }

  // A backslash at the end of one -e carries the text on into the next.
  void readText() {
    for (int c; (c = take()) != kEnd && c != '\n'; pendingText_ += static_cast<char>(c)) {
      if (c == '\\' && peek() == kEnd) {
        pendingText_ += '\n';
        return;
      }
      if (c == '\\')
        pendingText_ += static_cast<char>(std::exchange(c, take()));
    }
    script_.texts.back() = replaceEscapes(pendingText_ += '\n', TextUse::Plain);
    textContinues_ = false;
  }

  uint32_t parseText(char letter) {
    script_.texts.emplace_back();
    if (letter == 'e' && dialect_.sandboxed)
      fail("e/r/w commands disabled in sandbox mode");
    if (letter == 'e' && (skipBlanks() == kEnd || peek() == '\n'))
      return script_.texts.size() - 1;
    if (skipBlanks() == kEnd)
      fail("expected \\ after `a', `c' or `i'");
    pendingText_.clear();
    textContinues_ = true;
    const bool hasBackslash = accept('\\');
    if (!hasBackslash && dialect_.isPosixOnly) {
      take();
      fail("expected \\ after `a', `c' or `i'");
    }
    if (peek() != kEnd) {
      if (hasBackslash)
        accept('\n');
      readText();
    }
    return script_.texts.size() - 1;
  }

  void parseReplacement(std::string_view text, Substitution &substitution) const {
    ReplacementPart part;
    for (size_t offset = 0; offset < text.size(); ++offset) {
      const bool isEscape = text[offset] == '\\' && offset + 1 < text.size();
      const char c = text[offset += isEscape];
      if (isEscape ? isDigit(c) : c == '&') {
        part.group = isEscape ? c - '0' : 0;
        substitution.groupsNeeded = std::max<size_t>(substitution.groupsNeeded, part.group + 1);
      } else if (isEscape && contains("ULEul", c) && !dialect_.isPosixOnly) {
        part.conversion = c;
        substitution.convertsCase = true;
      } else {
        part.literal += c;
        continue;
      }
      substitution.parts.push_back(std::exchange(part, {}));
    }
    if (!part.literal.empty())
      substitution.parts.push_back(std::move(part));
  }

  RegexFlags parseSubstitutionFlags(Substitution &substitution) {
    RegexFlags flags = 0;
    for (bool hasNumber = false; skipBlanks() != '}' && peek() != '#';) {
      const int c = take();
      if (c == kEnd || c == '\n' || c == ';' || (c == '\r' && accept('\n')))
        break;
      if (c == 'w') {
        substitution.file = intern(script_.writtenFiles, takeFileName());
        break;
      }
      if (dialect_.isPosixOnly && contains("iImMe", static_cast<char>(c)))
        fail("unknown option to `s'");
      if (c == 'i' || c == 'I' || c == 'm' || c == 'M') {
        flags |= c == 'i' || c == 'I' ? kRegexIgnoreCase : kRegexMultiline;
      } else if (c == 'e') {
        if (dialect_.sandboxed)
          fail("e/r/w commands disabled in sandbox mode");
        substitution.evaluates = true;
      } else if (c == 'g' || c == 'p') {
        if (std::exchange(c == 'g'                 ? substitution.everywhere
                          : substitution.evaluates ? substitution.printsAfter
                                                   : substitution.printsBefore,
                          true))
          fail("multiple `", static_cast<char>(c), "' options to `s' command");
      } else if (!isDigit(c)) {
        fail("unknown option to `s'");
      } else if (std::exchange(hasNumber, true)) {
        fail("multiple number options to `s' command");
      } else if (--offset_; (substitution.first = toSize(takeNumber())) == 0) {
        fail("number option to `s' command may not be zero");
      }
    }
    return flags;
  }

  uint32_t parseSubstitution() {
    constexpr std::string_view kUnterminated = "unterminated `s' command";
    const int delimiter = take();
    const String pattern = takeDelimited(delimiter, TextUse::Pattern, kUnterminated);
    Substitution substitution;
    parseReplacement(
        replaceEscapes(takeDelimited(delimiter, TextUse::Replacement, kUnterminated), TextUse::Replacement),
        substitution);
    substitution.pattern = addPattern(pattern, parseSubstitutionFlags(substitution));
    if (const Ref<Regex> &regex = script_.patterns.back().regex;
        regex && !dialect_.isPosixOnly && substitution.groupsNeeded > regex->groupCount() + 1)
      fail("invalid reference \\", substitution.groupsNeeded - 1, " on `s' command's RHS");
    script_.substitutions.push_back(std::move(substitution));
    return script_.substitutions.size() - 1;
  }

  uint32_t parseTransliteration() {
    const int delimiter = take();
    const auto takeList = [&] {
      return replaceEscapes(takeDelimited(delimiter, TextUse::Plain, "unterminated `y' command"), TextUse::Plain);
    };
    const String from = takeList(), to = takeList();
    Transliteration table;
    size_t fromOffset = 0, toOffset = 0;
    while (fromOffset < from.size() && toOffset < to.size()) {
      const Character source = decodeCharacter(from, fromOffset, dialect_.utf8),
                      target = decodeCharacter(to, toOffset, dialect_.utf8);
      table.characters.emplace_back(source.code, target.code);
      fromOffset += source.length;
      toOffset += target.length;
    }
    if (fromOffset < from.size() || toOffset < to.size())
      fail("strings for `y' command are different lengths");
    if (!dialect_.utf8 || (takesQuickPaths() && isAscii(from) && to.size() == from.size())) {
      table.bytes.resize(256);
      for (size_t byte = 0; byte < 256; ++byte)
        table.bytes[byte] = static_cast<char>(byte);
      for (size_t index = from.size(); index-- > 0;)
        table.bytes[static_cast<unsigned char>(from[index])] = to[index];
    }
    script_.transliterations.push_back(std::move(table));
    endCommand();
    return script_.transliterations.size() - 1;
  }

  // Those that make no instruction.
  void parseMarker(char letter, bool hasAddress) {
    if (letter == '#') {
      if (hasAddress)
        fail("comments don't accept any addresses");
      skipWhile([](int c) { return c != '\n'; });
    } else if (letter == ':') {
      if (hasAddress)
        fail(": doesn't want any addresses");
      const std::string_view name = takeLabel();
      if (name.empty())
        fail("\":\" lacks a label");
      labels_[name] = script_.code.size();
    } else if (letter == 'v') {
      if (takeLabel() > "4.9")
        fail("expected newer version of sed");
    } else {
      if (blocks_.empty())
        fail("unexpected `}'");
      if (hasAddress)
        fail("`}' doesn't want any addresses");
      script_.code[blocks_.back().index].operand = script_.code.size();
      blocks_.pop_back();
      endCommand();
    }
  }

  uint32_t parseOperand(const Instruction &instruction) {
    const char letter = instruction.letter;
    switch (letter) {
    case 's': return parseSubstitution();
    case 'y': return parseTransliteration();
    case '{': blocks_.push_back({script_.code.size(), where(0)}); return 0;
    case 'a':
    case 'c':
    case 'e':
    case 'i': return parseText(letter);
    case 'b':
    case 't':
    case 'T': jumps_.push_back({takeLabel(), script_.code.size()}); return 0;
    case 'r': script_.texts.emplace_back(takeFileName()); return script_.texts.size() - 1;
    case 'R': return intern(script_.readFiles, takeFileName());
    case 'w':
    case 'W': return intern(script_.writtenFiles, takeFileName());
    case '!': fail("multiple `!'s");
    default: break;
    }
    if (!contains("=dDFgGhHlnNpPqQxz", letter))
      fail("unknown command: `", letter, '\'');
    if (toLower(letter) == 'q' && instruction.last.type != Address::Type::None)
      fail("command only uses one address");
    const uint32_t number = contains("lqQ", letter) && !dialect_.isPosixOnly && isDigit(skipBlanks())
                                ? std::min<uint64_t>(takeNumber(), INT32_MAX)
                                : Script::kNoNumber;
    endCommand();
    return number;
  }

  // command: (address (',' address)?)? '!'? letter operand
  void compileCommand() {
    const size_t start = offset_;
    Instruction instruction;
    parseAddresses(instruction);
    if (peek() == kEnd)
      fail("missing command");
    instruction.letter = static_cast<char>(take());
    if (dialect_.isPosixOnly && contains("eFQRTvWz", instruction.letter))
      fail("unknown command: `", instruction.letter, '\'');
    if (dialect_.isPosixOnly && contains("ail=r", instruction.letter) && instruction.last.type != Address::Type::None)
      fail("command only uses one address");
    if (contains("#:v}", instruction.letter)) {
      parseMarker(instruction.letter, instruction.first.type != Address::Type::None);
    } else {
      instruction.operand = parseOperand(instruction);
      script_.code.push_back(instruction);
    }
    chargeWork(16 + offset_ - start);
  }

  Script &script_;
  const Dialect dialect_;
  ScriptPart part_;
  size_t offset_ = 0, expressionCount_ = 0;
  StringMap<size_t> labels_;
  Vector<Jump> jumps_;
  Vector<Block> blocks_;
  String pendingText_;
  bool textContinues_ = false, isFirstPart_ = true;
};

} // namespace

Ref<Script> compile(std::span<const ScriptPart> parts, Dialect dialect, Mistake &mistake) {
  Ref<Script> script = makeRef<Script>();
  script->dialect = dialect.extended ? RegexDialect::Extended : RegexDialect::Basic;
  try {
    Compiler compiler(*script, dialect);
    for (const ScriptPart &part : parts)
      compiler.compilePart(part);
    compiler.finish();
    return script;
  } catch (Mistake &thrown) {
    mistake = std::move(thrown);
    return nullptr;
  }
}

} // namespace vshvm::sed

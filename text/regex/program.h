// A regular expression as instructions. The backtracker runs them; the DFA and the prefilters are derived from them.
#pragma once

#include "text/byte_vector.h"
#include "text/regex/syntax.h"

namespace vshvm::regex {

enum class Op : uint8_t {
  Byte,          // Take the byte `value`, which is a whole character.
  Letter,        // Take the ASCII letter `value`, in either case.
  Multibyte,     // Take the character `value`.
  Set,           // Take a character of set `value`.
  Run,           // Take as many of set `value` as will do; `target` is its RunScanner.
  Split,         // Go on, or else go to `target`. If `flag`, in the other order.
  Jump,          // Go to `target`.
  Save,          // Put the position in register `value`.
  LeaveIfStuck,  // Go to `target` if register `value` holds the position: a loop's body took nothing.
  Anchor,        // Fail unless Anchor `value` holds.
  BackReference, // Take what group `value` took; if `flag`, in either case.
  Enter,         // Match what follows, up to its Leave, as Enclosure `value` says. Then go to `target`.
  StepBack,      // Move back `value` characters.
  Leave,
  Match,
};

struct Instruction {
  Op op;
  bool flag = false; // For a Run: giving characters back cannot help.
  uint32_t value = 0;
  uint32_t target = 0;
  uint32_t choice = 0; // Numbers the Splits and Runs.

  bool takesCharacter() const { return op <= Op::Run; }
};

// What can happen from an instruction on.
struct Outlook {
  enum class Ending : uint8_t { Never, AtTextEnd, Maybe, Surely }; // Of a match, without taking anything more.
  ByteSet bytes;                                                   // Otherwise the next byte is one of these.
  Ending ending = Ending::Never;

  bool allows(std::string_view text, size_t position) const {
    return position < text.size() ? bytes.has(text[position]) || ending >= Ending::Maybe : ending != Ending::Never;
  }
  bool operator==(const Outlook &) const = default;
};

// A set's single bytes as a few ranges, to test sixteen at once.
struct RunScanner {
  static constexpr size_t kMostRanges = 4;
  UnsignedByteVector firsts[kMostRanges], spans[kMostRanges];
  bool isUsable;
};

// What is on one side of a position, as far as anchors care.
enum class Side : uint8_t { Edge, Terminator, Word, Other };
// For every anchor but TextEndOrFinalNewline.
bool anchorHolds(Anchor anchor, Side before, Side after);

struct Program {
  // Empty, with the reason in the syntax, if it cannot be compiled.
  static std::optional<Program> compile(Syntax &syntax, NodeId root);

  bool accepts(const Instruction &instruction, char32_t code) const;
  // The bytes that a character which the instruction takes can start with.
  ByteSet leadingBytes(const Instruction &instruction) const;
  Side sideOf(char32_t code) const {
    if (code < 0x80)
      return isNameChar(static_cast<int>(code))          ? Side::Word
             : code == static_cast<char32_t>(terminator) ? Side::Terminator
                                                         : Side::Other;
    return !asciiWords && isInClass(code, CharClass::Word) ? Side::Word : Side::Other;
  }
  Side sideBefore(std::string_view text, size_t position) const {
    return position == 0
               ? Side::Edge
               : sideOf(utf8 && !isAscii(text[position - 1]) ? decodeUtf8Before(text, position).code
                                                             : decodeCharacter(text, position - 1, false).code);
  }
  Side sideAfter(std::string_view text, size_t position) const {
    return position == text.size() ? Side::Edge : sideOf(decodeCharacter(text, position, utf8).code);
  }

  Vector<Instruction> code;
  Vector<Outlook> outlooks; // One for each instruction.
  Vector<CharSet> sets;
  Vector<RunScanner> scanners;
  uint32_t registerCount = 0; // Two for each group, the whole match first; then one for each loop that needs it.
  uint32_t choiceCount = 0;
  std::optional<Anchor> startAnchor;  // TextStart or LineStart, if every match begins with it.
  std::optional<uint32_t> leadingRun; // A Run that every match begins with: failing once rules out the rest of the run.
  char terminator = '\n';
  bool utf8 = false, asciiWords = false, longest = false, notEmpty = false;
  bool isRegular = true;       // What follows an instruction depends on the position alone.
  bool isDeterministic = true; // The next byte settles every choice.
};

// Fills in the outlooks and all that follows from them.
void analyze(Program &program);

} // namespace vshvm::regex

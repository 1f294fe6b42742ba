// A regular expression as instructions. The backtracker runs them, and the prefilters are derived from them.
#pragma once

#include "text/byte_vector.h"
#include "text/regex/syntax.h"

#include <array>

namespace vshvm::regex {

enum class Op : uint8_t {
  Byte,          // Take the byte `value`, which is a whole character.
  Letter,        // Take the ASCII letter `value`, in either case.
  Multibyte,     // Take the character `value`.
  Set,           // Take a character of set `value`.
  Run,           // Take as many of set `value` as will do.
  Split,         // Go on, or else go to `target`. If `flag`, in the other order.
  Switch,        // Of the Splits that follow, skip those that table `value` rules out by the next byte.
  Jump,          // Go to `target`.
  Save,          // Put the position in register `value`.
  Rank,          // Note that this is branch `value` of the whole pattern.
  FailIfStuck,   // Fail if register `value` holds the position and register `target` does not.
  LeaveIfStuck,  // Go to `target` if register `value` holds the position: a loop's body took nothing.
  Anchor,        // Fail unless Anchor `value` holds.
  BackReference, // Take what group `value` took; if `flag`, in either case.
  Match,
};

struct Instruction {
  Op op;
  bool flag = false; // For a Run: giving characters back cannot help.
  // How many instructions from here the backtracker can take in one step: Bytes and Letters, or copies of one Set.
  uint16_t stretch = 1;
  uint32_t value = 0;
  uint32_t target = 0;
  uint32_t choice = 0;         // Numbers the Splits and Runs.
  uint64_t word = 0, mask = 0; // For a stretch of bytes: what the next eight must be, in the bits that matter.

  bool takesCharacter() const { return op <= Op::Run; }
};

// What can happen from an instruction on.
struct Outlook {
  enum class Ending : uint8_t { Never, AtTextEnd, Maybe, Surely }; // Of a match, without taking anything more.
  ByteSet bytes;                                                   // Otherwise the next byte is one of these.
  Ending ending = Ending::Never;
  int16_t onlyByte = -1; // After a Run: an ASCII byte, if short of the end of the text nothing else will do.

  bool allows(std::string_view text, size_t position) const {
    return position < text.size() ? bytes.has(text[position]) || ending >= Ending::Maybe : ending != Ending::Never;
  }
  bool operator==(const Outlook &) const = default;
};

// Tests sixteen bytes at once for being in a set, if it is a few ranges.
class ByteScanner {
public:
  ByteScanner() = default;
  explicit ByteScanner(const ByteSet &members);

  // The first position from `from` on whose byte is a member, if kMember, or else is not; or the size of the text.
  // With kPassesHigh, it stops only at ASCII.
  template <bool kMember, bool kPassesHigh = false>
  [[gnu::always_inline]] size_t find(std::string_view text, size_t from) const {
    const size_t size = text.size();
    if (!isRanges_ || size < kVectorSize) {
      while (from < size && (members_.has(text[from]) != kMember || (kPassesHigh && !isAscii(text[from]))))
        ++from;
      return from;
    }
    for (; from + kVectorSize <= size; from += kVectorSize)
      if (const uint32_t found = test<kMember, kPassesHigh>(text.data() + from))
        return from + std::countr_zero(found);
    return std::min<size_t>(size, from + std::countr_zero(test<kMember, kPassesHigh>(text.end() - kVectorSize) >>
                                                          (from + kVectorSize - size)));
  }

private:
  static constexpr size_t kMostRanges = 5;
  template <bool kMember, bool kPassesHigh> uint32_t test(const char *at) const {
    const ByteVector bytes = loadBytes(at);
    // Each range is moved to start at the lowest signed value, where one comparison bounds it.
    const auto outside = [&](size_t range) {
      return reinterpret_cast<ByteVector>(
          reinterpret_cast<SignedLanes>(reinterpret_cast<UnsignedByteVector>(bytes) + shifts_[range]) > lasts_[range]);
    };
    const uint32_t others = highBits(outside(0) & outside(1) & outside(2) & outside(3) & outside(4));
    return (kMember ? others ^ 0xFFFF : others) & (kPassesHigh ? ~highBits(bytes) : 0xFFFF);
  }

  using SignedLanes = signed char __attribute__((vector_size(kVectorSize)));
  UnsignedByteVector shifts_[kMostRanges];
  SignedLanes lasts_[kMostRanges];
  ByteSet members_;
  bool isRanges_ = false;
};

// The same as decodeCharacter, with no call for the two-byte characters that most alphabets use.
[[gnu::always_inline]] inline Character characterAt(std::string_view text, size_t position, bool utf8) {
  const unsigned lead = static_cast<unsigned char>(text[position]);
  if (lead - 0xC2 < 0xE0 - 0xC2 && utf8 && position + 1 < text.size() && isContinuationByte(text[position + 1]))
    return {(lead & 0x1F) << 6 | (text[position + 1] & 0x3F), 2};
  return decodeCharacter(text, position, utf8);
}

// A stray byte is a character of its own.
inline bool startsCharacter(std::string_view text, size_t offset) {
  for (size_t back = 1; back < kLongestCharacter && back <= offset; ++back)
    if (decodeUtf8(text, offset - back).length > back)
      return false;
  return true;
}

inline constexpr ByteSet kAsciiWordBytes("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

struct Program {
  // Empty, with the reason in the syntax, if it cannot be compiled.
  static std::optional<Program> compile(Syntax &syntax, NodeId root);

  // The bytes that a character which the instruction takes can start with.
  ByteSet leadingBytes(const Instruction &instruction) const;
  // The end of the run of a set's members that starts at `position`. `count` gets how many there are.
  [[gnu::always_inline]] size_t endOfRun(uint32_t set, std::string_view text, size_t position, size_t &count) const {
    const size_t end = scanners[set].find<false>(text, position);
    count = end - position;
    return end == text.size() || isAscii(text[end]) || !utf8 ? end : endOfMultibyteRun(set, text, end, count);
  }
  [[gnu::always_inline]] bool setHas(uint32_t set, char32_t code) const {
    if (code < 0x80)
      return sets[set].bytes().has(code);
    const uint64_t question = uint64_t{set} << 32 | code << 1;
    const uint64_t known = memberships.empty() ? 0 : memberships[(code + 97 * set) % kMemberships];
    if ((known | 1) == (question | 1))
      return known & 1;
    return learnMembership(set, code, question);
  }
  bool learnMembership(uint32_t set, char32_t code, uint64_t question) const;
  size_t endOfMultibyteRun(uint32_t set, std::string_view text, size_t position, size_t &count) const;
  bool isWideWordCharacter(char32_t code) const;
  bool isWordCharacter(char32_t code) const {
    return code < 0x80 ? kAsciiWordBytes.has(code) : !asciiWords && isWideWordCharacter(code);
  }
  bool isAfterWord(std::string_view text, size_t position) const {
    if (position == 0)
      return false;
    if (isAscii(text[position - 1]))
      return isWordCharacter(text[position - 1]);
    return utf8 && isWordCharacter(decodeUtf8Before(text, position).code);
  }
  bool isBeforeWord(std::string_view text, size_t position) const {
    return position < text.size() && isWordCharacter(decodeCharacter(text, position, utf8).code);
  }

  Vector<Instruction> code;
  Vector<Outlook> outlooks; // One for each instruction.
  Vector<std::array<uint32_t, 256>> switchTables;
  Vector<CharSet> sets;
  Vector<ByteScanner> scanners; // For each set, of the members that need no decoding.
  // Where attempts begin. If any match will do, they leave out the Runs at the start, which may as well be empty.
  struct Entry {
    uint32_t pc = 0;
    ByteScanner firstBytes;
  } entry;
  std::optional<Entry> entryForAnyMatch;
  // Recent answers of setHas, kept once there have been enough questions.
  static constexpr size_t kMemberships = 2048;
  mutable Vector<uint64_t> memberships;
  mutable size_t membershipQuestions = 0;
  uint32_t registerCount = 0; // Two for each group, the whole match first; then one for each loop that needs it.
  uint32_t choiceCount = 0;
  uint32_t stretchCost = 1;          // The most work that lies between one Split and the next.
  std::optional<Anchor> startAnchor; // TextStart or LineStart, if every match begins with it.
  // A Run that every match begins with, after any copies of its set: one failure rules out the rest of the run.
  uint32_t leadingRun = UINT32_MAX;
  char terminator = '\n';
  bool isInLines = false, utf8 = false, asciiWords = false, longest = false;
  bool hasPerlWords = false;           // Marks and connecting punctuation are part of a word.
  bool isRanked = false;               // Of the matches at one place, the first with the lowest Rank counts.
  bool looksAhead = false;             // The match that is reported ends at register 1.
  bool hasEmptyRounds = false;         // Some repeat checks whether a round took anything.
  bool isRegular = true;               // It has no back-reference, so what follows depends on the position alone.
  bool startsInsideCharacters = false; // It has a stray byte of UTF-8, so a match may start at any byte.
  bool isDeterministic = true;         // The next byte settles every choice.
};

// Fills in the outlooks and all that follows from them.
void analyze(Program &program);

} // namespace vshvm::regex

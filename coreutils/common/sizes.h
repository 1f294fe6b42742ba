// Counts and sizes, as arguments and for people to read.
#pragma once

#include "coreutils/common/arguments.h"

namespace vshvm {

// The multipliers that an argument may end in. After a power, B means thousands and iB changes nothing.
inline constexpr std::string_view kSizeSuffixes = "bkKmMGTPEZY";

struct ParsedSize {
  enum class Problem : uint8_t { None, NotANumber, BadSuffix, TooLarge };
  uint64_t value = 0; // UINT64_MAX if it is too large.
  Problem problem = Problem::None;

  bool isValid() const { return problem == Problem::None; }
  bool isNumber() const { return problem == Problem::None || problem == Problem::TooLarge; }
};

// A base of 0 allows 0x and 0 in front.
ParsedSize parseSize(std::string_view text, std::string_view suffixes = {}, unsigned base = 10);

struct CountRange {
  uint64_t lowest = 0, highest = UINT64_MAX;
};
// Ends the command with "NAME: COMPLAINT: ‘text’" if it is not a number in range.
uint64_t parseCountOrDie(Process &proc, std::string_view text, std::string_view complaint, CountRange range = {},
                         std::string_view suffixes = {}, int status = 1);
// The same in other words: "NAME: invalid suffix in OPTION argument 'text'".
uint64_t sizeOrDie(Process &proc, ParsedSize size, std::string_view option, std::string_view text, int status = 1);

// As 1.5K, rounded up. The base is 1024 or 1000.
String humanSize(uint64_t bytes, unsigned base = 1024);

// How ls, du and df show a number of bytes.
struct SizeUnit {
  uint64_t bytes = 1;
  unsigned humanBase = 0;
  String suffix = {};

  // The argument of --block-size.
  static SizeUnit parse(Process &proc, std::string_view text, std::string_view option, int status = 1);
  // From that variable, BLOCK_SIZE or BLOCKSIZE.
  static std::optional<SizeUnit> fromEnvironment(Process &proc, std::string_view variable);
  String show(uint64_t size) const;
};

} // namespace vshvm

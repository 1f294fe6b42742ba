// Reading a builtin's arguments, with bash's rules and messages.
#pragma once

#include "builtins/letter_scanner.h"
#include "vm/shell/shell.h"

namespace vshvm {

using Words = std::span<Value>;

inline constexpr int kUsageStatus = 2;

// Takes the options off the front of `words`. `letters` is as for getopt; after a leading +, they may start with + too.
class Flags {
public:
  Flags(Shell &shell, Words &words, std::string_view letters) {
    if (!words.empty() &&
        (words[0].isInteger() || words[0].view().starts_with('-') || words[0].view().starts_with('+')))
      failed_ = !parse(shell, words, letters);
  }

  // A mistake has been reported, or --help answered: return kUsageStatus.
  bool failed() const { return failed_; }
  bool has(char letter) const { return on_ & bitOf(letter); }
  bool hasPlus(char letter) const { return off_ & bitOf(letter); }
  bool isEmpty() const { return !on_ && !off_; }
  // The last argument given to the option.
  std::optional<std::string_view> argument(char letter) const;
  // Which of `letters` came last, or 0.
  char lastOf(std::string_view letters) const;

  struct Given {
    char letter;
    bool isPlus;
    std::string_view argument;
  };
  // The first few dozen, in order.
  std::span<const Given> given() const { return {given_, count_}; }

private:
  static constexpr size_t kMostKept = 48;
  static constexpr uint64_t bitOf(char letter) { return uint64_t{1} << (letter & 63); }
  bool parse(Shell &shell, Words &words, std::string_view letters);

  uint64_t on_ = 0, off_ = 0;
  size_t count_ = 0;
  bool failed_ = false;
  union { // Left uninitialised.
    Given given_[kMostKept];
  };
};

template <size_t kSize> struct Letters {
  constexpr Letters(const char (&letters)[kSize]) { std::copy_n(letters, kSize, text); }
  char text[kSize];
};

// The Builtin::Run of a builtin that starts by reading its options.
template <Letters kLetters, int (*kRun)(Shell &, const Flags &, Words)> int withFlags(Shell &shell, Words words) {
  const Flags flags(shell, words, kLetters.text);
  return flags.failed() ? kUsageStatus : kRun(shell, flags, words);
}

// Each prints what its name says, and returns the status that goes with it.
int printUsage(Shell &shell);
int invalidOption(Shell &shell, std::string_view option);
int invalidName(Shell &shell, std::string_view name);
void printBuiltinHelp(Writer &out, const Builtin &builtin);

// In POSIX mode an error in a special builtin ends the shell, unless `command` ran it. Returns `status`.
int endIfPosix(Shell &shell, int status);

// An integer, with blanks around it or not.
std::optional<int64_t> toNumber(std::string_view text);
inline std::optional<int64_t> toNumber(const Value &word) {
  return word.isInteger() ? word.integer() : toNumber(word.view());
}
// An open descriptor, or null after a message.
OpenFile *descriptorArgument(Shell &shell, std::string_view text);
// Passes over a leading `--`, for a builtin that has no options and takes negative numbers.
inline Words withoutDashes(Words words) { return !words.empty() && words[0].view() == "--" ? words.subspan(1) : words; }
String joinWords(Words words);

// What `set` and `declare` print with no arguments. In declare.cpp.
int printAllDefinitions(Shell &shell);

} // namespace vshvm

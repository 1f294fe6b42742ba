// Tells whether and where the first match ends, at one table look-up a byte. States are built as the text reaches them.
// A character of several bytes is decoded and takes one step, so sets need no automaton over UTF-8.
#pragma once

#include "text/regex/program.h"

namespace vshvm::regex {

class Dfa : public Metered {
public:
  static constexpr size_t kGaveUp = kNotFound - 1;

  static bool canRun(const Program &program);
  explicit Dfa(const Program &program);

  // Where the earliest-ending match that starts at or after `from` ends, kNotFound or kGaveUp.
  size_t findEnd(std::string_view text, size_t from);

private:
  // A state is the offset of its row in the table. These mark what is not one.
  static constexpr uint32_t kUnknown = UINT32_MAX, kMatched = kUnknown - 1, kDead = kUnknown - 2, kFull = kUnknown - 3;
  static constexpr uint32_t kEndColumn = 0, kMultibyteColumn = 1;

  struct State {
    uint32_t first, count; // In threads_: the instructions that are about to run.
    Side before;
  };
  struct KnownCharacter {
    char32_t code = 0;
    uint32_t column = 0;
  };

  void findByteColumns();
  String signatureOf(char32_t code) const;
  uint32_t columnFor(char32_t code);
  uint32_t intern(std::span<const uint32_t> threads, Side before);
  uint32_t step(uint32_t state, uint32_t column);
  uint32_t transition(uint32_t state, uint32_t column);
  size_t follow(std::string_view text, size_t position, uint32_t &state) const;
  bool startOver(size_t bytesSinceLast);

  const Program &program_;
  uint16_t byteColumns_[256] = {};
  Vector<char32_t> examples_; // A character for each column.
  Vector<Instruction> tests_; // The distinct ways to take a character.
  Vector<String> signatures_; // Of the columns for longer characters, which are the last.
  Vector<KnownCharacter> knownCharacters_;
  uint32_t rowSize_ = 0;
  bool seesWords_ = false;

  Vector<uint32_t> table_;
  Vector<State> states_;
  Vector<uint32_t> threads_;
  Vector<uint32_t> index_;                                        // States by hash.
  uint32_t starts_[4] = {kUnknown, kUnknown, kUnknown, kUnknown}; // By Side.
  size_t bytesScanned_ = 0;

  Vector<uint32_t> visitedIn_, pending_, next_;
  uint32_t visit_ = 0;
};

} // namespace vshvm::regex

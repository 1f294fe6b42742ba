// Reads a stream of JSON texts that arrives in pieces, without recursion, and words its errors as jq does.
#pragma once

#include "coreutils/jq/value.h"

namespace vshvm::jq {

// For parsing and for printing.
inline constexpr size_t kDeepestJson = 10000;

class JsonParser {
public:
  struct Options {
    bool stream = false;         // Gives [path, leaf] events in place of whole texts.
    bool errorsAsEvents = false; // And an error as [message, path].
    bool sequence = false;       // Texts start with RS, and an error skips to the next.
  };

  JsonParser() = default;
  explicit JsonParser(Options options) : options_(options), skipping_(options.sequence) {}

  // The bytes must last until next() asks for more.
  void feed(std::string_view bytes);
  // No more will come after what has been fed.
  void finish() { finished_ = true; }
  // A text, or an Error. False when it needs more input, or at the end.
  bool next(Value &result);

  size_t linesPassed() const { return line_ - 1; }
  std::string_view unread() const { return textBetween(cursor_, end_); }

private:
  // A message, or null.
  using Problem = const char *;
  enum class Open : uint8_t { None, Array, Object, Member };
  enum class Partial : uint8_t { None, String, Escape, Word };
  struct Level {
    Open kind;
    size_t start; // Of its contents in values_.
    size_t index; // How many commas it has had.
  };

  Problem scan();
  Problem scanString();
  void scanPlainTokens();
  Problem scanWord();
  Problem decodeWord(std::string_view word);
  Problem add(Value value);
  Problem open(Open kind);
  Problem colon();
  Problem comma();
  Problem close(Open kind);
  Problem endRecord();
  Problem endInput();
  void emitLeaf();
  Value path() const;
  void skipToRecord();
  void passLines(const char *from, const char *to);
  size_t offset(const char *place) const { return fed_ - (end_ - place); }
  Value fail(Problem problem, bool atEnd);
  void reset();

  Options options_;
  const char *cursor_ = nullptr, *end_ = nullptr;
  size_t fed_ = 0, line_ = 1, lineStart_ = 0;
  bool finished_ = false, stopped_ = false, skipping_ = false;

  Partial partial_ = Partial::None; // A token that the last piece ended in.
  String token_, decoded_;

  Level level_{Open::None, 0, 0};
  Vector<Level> outerLevels_;
  Vector<Value> values_;  // The contents of all open containers.
  bool hasValue_ = false; // The last of them is not yet followed by a separator.
  bool valueWasStreamed_ = false;
  Vector<Value> events_;
};

// Exactly one text, or an Error.
Value parseJson(std::string_view text);
// An array of all the texts, or an Error.
Value parseAllJson(std::string_view text);

} // namespace vshvm::jq

// Sort keys. A line's keys are turned once into bytes whose plain order is the wanted one, so that sorting, merging and
// checking only ever compare bytes.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// The letters that may follow a key or be given as options.
class SortFlags {
public:
  static constexpr std::string_view kLetters = "bdfgihMnRrV";
  static constexpr uint16_t bitOf(char letter) { return static_cast<uint16_t>(1U << kLetters.find(letter)); }

  void add(char letter) { bits_ |= bitOf(letter); }
  template <char kLetter> bool has() const {
    constexpr uint16_t kBit = bitOf(kLetter);
    return bits_ & kBit;
  }
  bool empty() const { return bits_ == 0; }
  bool isOnlyReverse() const { return (bits_ & ~bitOf('r')) == 0; }
  // Ends the command if they contradict each other.
  void check(Process &proc) const;

private:
  uint16_t bits_ = 0;
};

struct SortKey {
  static constexpr size_t kEndOfLine = SIZE_MAX;

  size_t startField = 0, startByte = 0; // From 0.
  size_t endField = kEndOfLine;
  size_t endByte = 0; // How much of the last field to take, with 0 for all.
  bool skipsBlanksAtEnd = false;
  SortFlags flags;

  // The argument of -k.
  static SortKey parse(Process &proc, std::string_view text);
  std::string_view in(std::string_view line, std::optional<char> separator) const;
  // Only as much of that as counts, such as the number at its start.
  std::string_view significantPartIn(std::string_view line, std::optional<char> separator) const;
};

class KeyEncoder {
public:
  KeyEncoder(std::span<const SortKey> keys, std::optional<char> separator, uint64_t seed)
      : keys_(keys), separator_(separator), seed_(seed) {}

  // Valid until the next call.
  std::string_view encode(std::string_view line);

private:
  char *room(size_t size);
  void add(std::string_view bytes);
  std::string_view filter(std::string_view text, SortFlags flags);
  void addText(std::string_view text);
  void addNumber(std::string_view text, bool hasUnit);
  void addFloat(std::string_view text);
  void addWord(uint64_t word);
  void invertFrom(size_t start);

  std::span<const SortKey> keys_;
  std::optional<char> separator_;
  uint64_t seed_;
  String buffer_, filtered_, scratch_;
  size_t size_ = 0; // How much of the buffer is in use.
};

} // namespace vshvm

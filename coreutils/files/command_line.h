// What xargs and find -exec share.
#pragma once

#include "text/strings.h"

namespace vshvm {

// A command and its arguments, while they are collected.
class CommandLine {
public:
  // As in the real tools, it counts a terminator for each word.
  static constexpr size_t kUsualSize = 128 << 10;

  void add(std::string_view word) {
    text_ += word;
    ends_.push_back(text_.size());
  }
  // Adds `word` with every `placeholder` in it replaced.
  void addReplacing(std::string_view word, std::string_view placeholder, std::string_view replacement);
  void truncate(size_t count) {
    ends_.resize(count);
    text_.resize(count ? ends_.back() : 0);
  }
  size_t count() const { return ends_.size(); }
  size_t size() const { return text_.size() + ends_.size(); }
  // Valid until it changes.
  Vector<std::string_view> words() const;

private:
  String text_;
  Vector<size_t> ends_;
};

} // namespace vshvm

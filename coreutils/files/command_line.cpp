#include "coreutils/files/command_line.h"

#include "text/scan.h"

namespace vshvm {

void CommandLine::addReplacing(std::string_view word, std::string_view placeholder, std::string_view replacement) {
  for (size_t found = 0; !placeholder.empty() && (found = findLiteral(word, placeholder)) != kNotFound;) {
    append(text_, word.substr(0, found), replacement);
    word.remove_prefix(found + placeholder.size());
  }
  add(word);
}

Vector<std::string_view> CommandLine::words() const {
  Vector<std::string_view> words;
  words.reserve(ends_.size());
  size_t start = 0;
  for (const size_t end : ends_) {
    words.emplace_back(text_.data() + start, end - start);
    start = end;
  }
  return words;
}

} // namespace vshvm

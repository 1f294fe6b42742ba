// The tokens that an uncased BERT model reads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace vshvm {

class WordPieces {
public:
  // One piece a line. Throws SandboxError.
  explicit WordPieces(std::string_view vocabulary);

  // Of valid UTF-8: at most `most`, with the marks of the start and the end.
  std::vector<int64_t> tokens(std::string_view text, size_t most) const;

private:
  void appendWord(std::vector<int64_t> &tokens, const std::string &word) const;
  int64_t special(const std::string &name) const;

  std::unordered_map<std::string, int64_t> numbers_;
  int64_t start_, end_, unknown_;
};

} // namespace vshvm

#include "search/word_pieces.h"

#include "text/strings.h"
#include "text/utf8.h"

#include <vshvm/error.h>

#include <algorithm>
#include <utf8proc.h>
#include <utility>

namespace vshvm {
namespace {

constexpr size_t kLongestWord = 100; // In characters.

bool isIdeograph(int32_t code) {
  constexpr std::pair<int32_t, int32_t> kRanges[] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                                     {0x20000, 0x2A6DF}, {0x2A700, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return std::any_of(kRanges, std::end(kRanges),
                     [&](const auto &range) { return code >= range.first && code <= range.second; });
}

enum class Role : uint8_t { Dropped, Separator, Alone, Letter };

Role roleOf(int32_t code) {
  const std::string_view category = utf8proc_category_string(code);
  if (code == '\t' || code == '\n' || code == '\r' || category[0] == 'Z')
    return Role::Separator;
  if (category == "Cc" || category == "Cf" || category == "Co" || category == "Mn" || code == kReplacementCharacter)
    return Role::Dropped;
  return category[0] == 'P' || (code < 0x80 && !isAlnum(code)) || isIdeograph(code) ? Role::Alone : Role::Letter;
}

} // namespace

WordPieces::WordPieces(std::string_view vocabulary) {
  for (int64_t number = 0; !vocabulary.empty(); ++number) {
    const std::string_view piece = vocabulary.substr(0, vocabulary.find('\n'));
    numbers_.emplace(piece, number);
    vocabulary.remove_prefix(std::min(piece.size() + 1, vocabulary.size()));
  }
  start_ = special("[CLS]");
  end_ = special("[SEP]");
  unknown_ = special("[UNK]");
}

int64_t WordPieces::special(const std::string &name) const {
  return numbers_.contains(name) ? numbers_.at(name) : throw SandboxError("the model's vocabulary has no " + name);
}

// The longest piece that fits, again and again. A word that cannot be covered is unknown as a whole.
void WordPieces::appendWord(std::vector<int64_t> &tokens, const std::string &word) const {
  const size_t before = tokens.size();
  for (size_t start = 0, end = 0; start < word.size(); start = end) {
    auto piece = numbers_.end();
    for (end = countCharacters(word) > kLongestWord ? start : word.size(); end > start; --end)
      if ((piece = numbers_.find((start ? "##" : "") + word.substr(start, end - start))) != numbers_.end())
        break;
    if (end == start) {
      tokens.resize(before);
      return tokens.push_back(unknown_);
    }
    tokens.push_back(piece->second);
  }
}

std::vector<int64_t> WordPieces::tokens(std::string_view text, size_t most) const {
  std::vector<int64_t> all{start_};
  std::string word;
  const auto endWord = [&] { appendWord(all, std::exchange(word, {})); };
  for (size_t place = 0; place < text.size() && all.size() < most;) {
    const Character next = decodeUtf8(text, place);
    place += next.length;
    int32_t parts[8];
    const auto count =
        utf8proc_decompose_char(static_cast<int32_t>(next.code), parts, std::size(parts), UTF8PROC_DECOMPOSE, nullptr);
    for (const int32_t part : std::span(parts, std::clamp<ptrdiff_t>(count, 0, std::ssize(parts)))) {
      const Role role = roleOf(part);
      char bytes[kLongestCharacter];
      if (role == Role::Separator || role == Role::Alone)
        endWord();
      if (role == Role::Letter || role == Role::Alone)
        word.append(bytes, encodeUtf8(bytes, utf8proc_tolower(part)));
      if (role == Role::Alone)
        endWord();
    }
  }
  endWord();
  all.resize(std::min(all.size(), most - 1));
  all.push_back(end_);
  return all;
}

} // namespace vshvm

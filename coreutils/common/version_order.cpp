#include "coreutils/common/version_order.h"

#include "base/pacer.h"

#include <array>

namespace vshvm {
namespace {

constexpr char kEndOfRun = 1;

// A tilde sorts before the end of a run, then come letters, then everything else.
constexpr std::array<char, 256> kRanks = [] {
  std::array<char, 256> ranks{};
  int next = kEndOfRun + 1;
  for (const bool takesLetters : {true, false})
    for (int c = 0; c < 256; ++c)
      if (isAlpha(c) == takesLetters && !isDigit(c) && c != '~')
        ranks[c] = static_cast<char>(next++);
  return ranks;
}();

// Without the extensions, which match (\.[A-Za-z~][A-Za-z0-9~]*)*$.
std::string_view stemOf(std::string_view name) {
  for (size_t start = name.size(); start-- > 0;) {
    if (name[start] == '.' && start + 1 < name.size() && !isDigit(name[start + 1]))
      name = name.substr(0, start);
    else if (!isAlnum(name[start]) && name[start] != '~')
      break;
  }
  return name;
}

void appendRuns(String &key, std::string_view text) {
  size_t i = 0;
  Pacer pacer;
  do {
    for (; i < text.size() && !isDigit(text[i]); ++i, pacer.step())
      key += kRanks[static_cast<unsigned char>(text[i])];
    key += kEndOfRun;
    while (i < text.size() && text[i] == '0')
      ++i;
    const size_t start = i;
    while (i < text.size() && isDigit(text[i]))
      ++i;
    appendCountKey(key, i - start);
    key += text.substr(start, i - start);
  } while (i < text.size());
  key += kEndOfRun;
}

} // namespace

void appendCountKey(String &key, uint64_t count) {
  key += static_cast<char>(std::min<uint64_t>(count, UINT8_MAX));
  for (int shift = 56; count >= UINT8_MAX && shift >= 0; shift -= 8)
    key += static_cast<char>(count >> shift);
}

void appendVersionKey(String &key, std::string_view name) {
  chargeWork(1 + name.size());
  key += static_cast<char>(name.empty() ? 0 : name == "." ? 1 : name == ".." ? 2 : name[0] == '.' ? 3 : 4);
  appendRuns(key, stemOf(name));
  appendRuns(key, name);
}

} // namespace vshvm

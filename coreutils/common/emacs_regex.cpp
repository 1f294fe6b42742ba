#include "coreutils/common/emacs_regex.h"

namespace vshvm {

String emacsToBasicRegex(std::string_view pattern) {
  String basic;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '[') {
      const size_t close = std::min(pattern.find(']', i + 2 + (pattern.substr(i + 1, 1) == "^")), pattern.size() - 1);
      basic += pattern.substr(i, close - i + 1);
      i = close;
      continue;
    }
    const bool isEscaped = pattern[i] == '\\' && i + 1 < pattern.size();
    i += isEscaped;
    if (contains("+?", pattern[i]) ? !isEscaped : isEscaped && !contains("{}", pattern[i]))
      basic += '\\';
    basic += pattern[i];
  }
  return basic;
}

} // namespace vshvm

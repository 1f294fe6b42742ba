#include "coreutils/text/tr_set.h"

#include "base/pacer.h"
#include "base/sizes.h"
#include "coreutils/common/sizes.h"
#include "text/escapes.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

class SetParser {
public:
  SetParser(Process &proc, std::string_view text) : proc_(proc) { unescape(text); }

  TrSet parse() {
    while (next_ < text_.size()) {
      proc_.work(4);
      set_.endsWithClass = false;
      if (isPlain(next_, '[') && (parseNamed() || parseRepeat()))
        continue;
      if (next_ + 2 < text_.size() && isPlain(next_ + 1, '-'))
        parseRange();
      else
        set_.bytes += text_[next_++];
    }
    return std::move(set_);
  }

private:
  void unescape(std::string_view text) {
    Pacer pacer;
    for (size_t i = 0; i < text.size(); pacer.step()) {
      char c = text[i++];
      const bool isEscape = c == '\\' && i < text.size();
      if (isEscape && isOctalDigit(text[i])) {
        unsigned value = 0;
        for (const size_t start = i; i < std::min(start + 3, text.size()) && isOctalDigit(text[i]); ++i) {
          if (value >= 040) {
            proc_.warn("warning: the ambiguous octal escape \\", text.substr(start, 3),
                       " is being\n\tinterpreted as the 2-byte sequence \\0", text.substr(start, 2), ", ", text[i]);
            break;
          }
          value = value * 8 + (text[i] - '0');
        }
        c = static_cast<char>(value);
      } else if (isEscape) {
        c = text[i++];
        c = controlForLetter(c) ? controlForLetter(c) : c;
      } else if (c == '\\') {
        proc_.warn("warning: an unescaped backslash at end of string is not portable");
      }
      text_ += c;
      isEscaped_ += static_cast<char>(isEscape);
    }
  }

  bool isPlain(size_t index, char c) const { return index < text_.size() && text_[index] == c && !isEscaped_[index]; }
  std::string_view between(size_t start, size_t end) const {
    return std::string_view(text_).substr(start, end - start);
  }
  static String shown(std::string_view text) {
    String escaped;
    appendCEscaped(escaped, text, false);
    return escaped;
  }

  void parseRange() {
    const unsigned char first = text_[next_], last = text_[next_ + 2];
    if (last < first)
      proc_.die(1, "range-endpoints of '", shown(between(next_, next_ + 3)),
                "' are in reverse collating sequence order");
    for (unsigned c = first; c <= last; ++c)
      set_.bytes += static_cast<char>(c);
    next_ += 3;
  }

  // [:NAME:] or [=c=]
  bool parseNamed() {
    const char mark = isPlain(next_ + 1, ':') ? ':' : '=';
    if (!isPlain(next_ + 1, mark))
      return false;
    size_t end = next_ + 2;
    for (; end < text_.size() && !(isPlain(end, mark) && isPlain(end + 1, ']')); ++end)
      proc_.work();
    if (end == text_.size())
      return false;
    const std::string_view name = between(next_ + 2, end);
    if (name.empty())
      proc_.die(1, mark == ':' ? "missing character class name '[::]'" : "missing equivalence class character '[==]'");
    const std::optional<CharClass> found = findCharClass(name);
    if (mark == '=' ? name.size() > 1 : !found || *found > CharClass::Xdigit) {
      if (const size_t close = text_.find_first_not_of("0123456789", next_ + 3); name[0] == '*' && isPlain(close, ']'))
        return false;
      if (mark == ':')
        proc_.die(1, "invalid character class ", quoted(proc_, name));
      proc_.die(1, shown(name), ": equivalence class operand must be a single character");
    }
    next_ = end + 2;
    if (mark == '=') {
      set_.hasEquivalence = true;
      set_.bytes += name;
    } else {
      addClass(*found);
    }
    return true;
  }

  void addClass(CharClass charClass) {
    set_.hasClass = set_.endsWithClass = true;
    if (charClass == CharClass::Upper || charClass == CharClass::Lower)
      set_.caseClassesAt.push_back(set_.bytes.size());
    else
      set_.hasOtherClass = true;
    for (char32_t c = 0; c < 0x80; ++c)
      if (isInClass(c, charClass))
        set_.bytes += static_cast<char>(c);
  }

  // [c*] or [c*COUNT]
  bool parseRepeat() {
    if (!isPlain(next_ + 2, '*'))
      return false;
    size_t end = next_ + 3;
    for (; end < text_.size() && !isEscaped_[end] && text_[end] != ']'; ++end)
      proc_.work();
    if (!isPlain(end, ']'))
      return false;
    const std::string_view digits = between(next_ + 3, end);
    const ParsedSize count = digits.empty() ? ParsedSize() : parseSize(digits, {}, digits[0] == '0' ? 8 : 10);
    if (!count.isValid())
      proc_.die(1, "invalid repeat count ", quoted(proc_, digits), " in [c*n] construct");
    if (count.value == 0) {
      set_.fillAt = set_.bytes.size();
      set_.fill = text_[next_ + 1];
      ++set_.fillCount;
    }
    requireMemory(toSize(count.value));
    set_.bytes.append(count.value, text_[next_ + 1]);
    next_ = end + 1;
    return true;
  }

  Process &proc_;
  String text_, isEscaped_;
  size_t next_ = 0;
  TrSet set_;
};

} // namespace

TrSet TrSet::parse(Process &proc, std::string_view text) { return SetParser(proc, text).parse(); }

} // namespace vshvm

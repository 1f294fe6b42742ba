// Matching a pattern of any kind but General. It only views its literal, so it costs nothing to make.
#pragma once

#include "text/pattern/pattern.h"
#include "text/scan.h"

namespace vshvm {

// The methods are as Pattern's.
class LiteralPattern {
public:
  using Kind = Pattern::Kind;

  LiteralPattern() = default;
  explicit LiteralPattern(const Pattern &pattern) : kind_(pattern.kind()), literal_(pattern.literal()) {}
  // From a pattern's text. It stays General if that needs compiling.
  explicit LiteralPattern(std::string_view text) {
    static constexpr ByteSet kSpecial("*?[(\\");
    const bool starBefore = text.starts_with('*');
    text.remove_prefix(starBefore);
    const bool starAfter = text.ends_with('*');
    text.remove_suffix(starAfter);
    if (kSpecial.findIn(text) != kNotFound || (text.empty() && starAfter))
      return;
    literal_ = text;
    if (starBefore)
      kind_ = starAfter ? Kind::Contains : Kind::Suffix;
    else
      kind_ = starAfter ? Kind::Prefix : Kind::Exact;
  }

  bool isGeneral() const { return kind_ == Kind::General; }
  bool isEmpty() const { return kind_ == Kind::Exact && literal_.empty(); }
  bool isOneByte() const { return kind_ == Kind::Exact && literal_.size() == 1; }

  bool matches(std::string_view text) const {
    switch (kind_) {
    case Kind::Exact: return text == literal_;
    case Kind::Prefix: return text.starts_with(literal_);
    case Kind::Suffix: return text.ends_with(literal_);
    default: return findFirst(text) != kNotFound;
    }
  }

  size_t matchPrefix(std::string_view text, bool longest) const {
    size_t start;
    if (kind_ == Kind::Exact || kind_ == Kind::Prefix)
      start = text.starts_with(literal_) ? 0 : kNotFound;
    else
      start = longest && kind_ == Kind::Suffix ? findLast(text) : findFirst(text);
    if (start == kNotFound)
      return kNotFound;
    return longest && (kind_ == Kind::Prefix || kind_ == Kind::Contains) ? text.size() : start + literal_.size();
  }

  size_t matchSuffix(std::string_view text, bool longest) const {
    size_t start;
    if (kind_ == Kind::Exact || kind_ == Kind::Suffix)
      start = text.ends_with(literal_) ? text.size() - literal_.size() : kNotFound;
    else
      start = longest && kind_ == Kind::Prefix ? findFirst(text) : findLast(text);
    if (start == kNotFound)
      return kNotFound;
    return longest && (kind_ == Kind::Suffix || kind_ == Kind::Contains) ? text.size() : text.size() - start;
  }

  Span find(std::string_view text, size_t from) const {
    if (kind_ == Kind::Exact || kind_ == Kind::Prefix) {
      const size_t start = findFirst(text, from);
      return start == kNotFound ? Span{} : Span{start, kind_ == Kind::Exact ? start + literal_.size() : text.size()};
    }
    const size_t length = matchPrefix(text.substr(from), true);
    return length == kNotFound ? Span{} : Span{from, from + length};
  }

private:
  size_t findFirst(std::string_view text, size_t from = 0) const {
    const size_t found = literal_.size() == 1 ? text.find(literal_[0], from) : findLiteral(text, literal_, from);
    const size_t scanned = std::min(found, text.size()) - from;
    if (scanned > 256)
      chargeScan(scanned);
    return found;
  }

  size_t findLast(std::string_view text) const {
    if (literal_.empty())
      return text.size();
    for (size_t end = text.size();;) {
      const size_t last = findLastByte(text.substr(0, end), literal_.back());
      if (last == kNotFound || literal_.size() == 1)
        return last;
      if (text.substr(0, last + 1).ends_with(literal_))
        return last + 1 - literal_.size();
      chargeScan(end - last + literal_.size());
      end = last;
    }
  }

  Kind kind_ = Kind::General;
  std::string_view literal_;
};

} // namespace vshvm

// Without groups, a pattern is fixed-length segments with stars between them. Putting each middle segment at the first
// place where it fits is never wrong, so nothing backtracks.
#include "base/switches.h"
#include "text/pattern/syntax.h"

#include <optional>

namespace vshvm {
namespace {

using Type = PatternToken::Type;

// Matches short ASCII text against a short pattern in one pass, with no branch to mispredict. Bit N of the state says
// that the text so far may have matched N tokens, not counting stars.
class BitMatcher {
public:
  explicit BitMatcher(const PatternSyntax &syntax) {
    if (!takesQuickPaths() || syntax.flags & kPatternIgnoreCase || syntax.tokens.size() > kMostTokens)
      return;
    State bit = 1;
    for (const PatternToken token : syntax.tokens) {
      if (token.type == Type::Star) {
        staysAt_ |= bit;
        continue;
      }
      if (token.type == Type::Literal && token.value < kAscii)
        movesOn_[token.value] |= bit;
      for (char32_t code = 0; token.type != Type::Literal && code < kAscii; ++code)
        movesOn_[code] |= token.type == Type::Any || syntax.sets[token.value].bytes().has(code) ? bit : 0;
      bit <<= 1;
    }
    whole_ = bit;
  }

  // Empty if it cannot tell.
  std::optional<bool> matches(std::string_view text) const {
    if (!whole_ || text.size() > kLongestText)
      return std::nullopt;
    unsigned state = 1, allBytes = 0;
    for (size_t i = 0; i < text.size() && state; ++i) {
      const auto byte = static_cast<unsigned char>(text[i]);
      allBytes |= byte;
      state = (state & movesOn_[byte % kAscii]) << 1 | (state & staysAt_);
    }
    return allBytes < kAscii ? std::optional<bool>(state & whole_) : std::nullopt;
  }

private:
  using State = uint16_t;
  static constexpr size_t kMostTokens = 15, kLongestText = 32, kAscii = 0x80;

  State movesOn_[kAscii] = {};
  State staysAt_ = 0, whole_ = 0;
};

class SegmentMatcher final : public PatternMatcher {
public:
  explicit SegmentMatcher(PatternSyntax syntax) : syntax_(std::move(syntax)), bits_(syntax_) {
    const std::span<const PatternToken> tokens = syntax_.tokens;
    size_t start = 0;
    for (size_t i = 0; i <= tokens.size(); ++i) {
      if (i == tokens.size() || tokens[i].type == Type::Star) {
        segments_.push_back(segmentOf(tokens.subspan(start, i - start)));
        start = i + 1;
      }
    }
  }

  bool matches(std::string_view text) const override {
    if ((syntax_.flags & kPatternExplicitDot) && text.starts_with('.') &&
        (syntax_.tokens.empty() || syntax_.tokens[0].type != Type::Literal))
      return false;
    const std::optional<bool> known = bits_.matches(text);
    return known ? *known : matchesBySegments(text);
  }

  size_t matchPrefix(std::string_view text, bool longest) const override {
    const size_t from = placeAllButLast(text);
    if (from == kNotFound || segments_.size() == 1)
      return from;
    return (longest ? findLast(segments_.back(), text, from) : findFirst(segments_.back(), text, from)).end;
  }

  size_t matchSuffix(std::string_view text, bool longest) const override {
    size_t start = startOf(segments_.back(), text, text.size());
    for (size_t i = segments_.size() - 1; i-- > 0 && start != kNotFound;) {
      const std::string_view rest = text.substr(0, start);
      start = (i == 0 && longest ? findFirst(segments_[i], rest, 0) : findLast(segments_[i], rest, 0)).start;
    }
    return start == kNotFound ? kNotFound : text.size() - start;
  }

  Span find(std::string_view text, size_t from) const override {
    const Span first = findFirst(segments_[0], text, from);
    if (!first.found() || segments_.size() == 1)
      return first;
    const size_t length = matchPrefix(text.substr(first.start), true);
    return length == kNotFound ? Span{} : Span{first.start, first.start + length};
  }

private:
  struct Segment {
    std::span<const PatternToken> tokens;
    ByteSet mayStart, mayEnd; // With all that are not ASCII, so that a search skips only whole characters.
  };

  Segment segmentOf(std::span<const PatternToken> tokens) const {
    return tokens.empty() ? Segment{} : Segment{tokens, bytesFor(tokens.front()), bytesFor(tokens.back())};
  }

  ByteSet bytesFor(PatternToken token) const {
    ByteSet bytes;
    const bool isKnown = takesQuickPaths() && !(syntax_.flags & kPatternIgnoreCase);
    if (isKnown && token.type == Type::Set)
      bytes = syntax_.sets[token.value].bytes();
    else if (isKnown && token.type == Type::Literal)
      bytes.add(std::min<char32_t>(token.value, 0x80));
    else
      bytes.addRange(0, 0x7F);
    bytes.addRange(0x80, 0xFF);
    return bytes;
  }

  [[gnu::noinline]] bool matchesBySegments(std::string_view text) const {
    if (segments_.size() == 1)
      return endOf(segments_[0], text, 0) == text.size();
    const size_t tail = startOf(segments_.back(), text, text.size());
    return tail != kNotFound && placeAllButLast(text.substr(0, tail)) != kNotFound;
  }

  size_t placeAllButLast(std::string_view text) const {
    size_t end = endOf(segments_[0], text, 0);
    for (size_t i = 1; i + 1 < segments_.size() && end != kNotFound; ++i)
      end = findFirst(segments_[i], text, end).end;
    return end;
  }

  [[gnu::always_inline]] size_t endOf(const Segment &segment, std::string_view text, size_t offset) const {
    for (const PatternToken token : segment.tokens) {
      if (offset == text.size())
        return kNotFound;
      const Character character = syntax_.after(text, offset);
      if (!syntax_.accepts(token, character.code))
        return kNotFound;
      offset += character.length;
    }
    return offset;
  }

  [[gnu::always_inline]] size_t startOf(const Segment &segment, std::string_view text, size_t offset) const {
    for (size_t i = segment.tokens.size(); i-- > 0;) {
      if (offset == 0)
        return kNotFound;
      const Character character = syntax_.before(text, offset);
      if (!syntax_.accepts(segment.tokens[i], character.code))
        return kNotFound;
      offset -= character.length;
    }
    return offset;
  }

  static void chargeTry(const Segment &segment, size_t &owed) {
    owed += segment.tokens.size();
    if (owed > 1024) {
      chargeWork(owed);
      owed = 0;
    }
  }

  Span findFirst(const Segment &segment, std::string_view text, size_t from) const {
    if (segment.tokens.empty())
      return {from, from};
    for (size_t owed = 0;; from += syntax_.after(text, from).length) {
      const size_t candidate = std::min(segment.mayStart.findIn(text, from), text.size());
      owed += (candidate - from) / 4;
      from = candidate;
      chargeTry(segment, owed);
      const size_t end = endOf(segment, text, from);
      if (end != kNotFound)
        return {from, end};
      if (from == text.size())
        return {};
    }
  }

  Span findLast(const Segment &segment, std::string_view text, size_t from) const {
    if (segment.tokens.empty())
      return {text.size(), text.size()};
    text.remove_prefix(from);
    for (size_t end = text.size(), owed = 0;; end -= syntax_.before(text, end).length) {
      const size_t tried = end;
      while (end > 0 && !segment.mayEnd.has(text[end - 1]))
        --end;
      owed += (tried - end) / 4;
      chargeTry(segment, owed);
      const size_t start = startOf(segment, text, end);
      if (start != kNotFound)
        return {from + start, from + end};
      if (end == 0)
        return {};
    }
  }

  PatternSyntax syntax_;
  BitMatcher bits_;
  Vector<Segment> segments_;
};

} // namespace

PatternMatcher *makeSegmentMatcher(PatternSyntax syntax) { return new SegmentMatcher(std::move(syntax)); }

} // namespace vshvm

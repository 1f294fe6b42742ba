// The tree that every dialect is parsed into.
#pragma once

#include "text/pattern/char_set.h"
#include "text/regex/regex.h"

namespace vshvm::regex {

using NodeId = uint32_t;
inline constexpr NodeId kNoNode = UINT32_MAX;
inline constexpr uint32_t kUnbounded = UINT32_MAX;

enum class Anchor : uint8_t {
  TextStart,
  TextEnd,
  TextEndOrFinalNewline,
  LineStart,
  LineEnd,
  WordBoundary,
  NotWordBoundary,
  WordStart,
  WordEnd,
  NotAfterWord,
  NotBeforeWord,
};

// What a group does besides grouping, if it does not capture.
enum class Enclosure : uint8_t { Atomic, Ahead, NotAhead, Behind, NotBehind };

// Where the next attempt starts when one is abandoned: at the next character, where this one got to, or nowhere.
enum class Cut : uint8_t { Prune, Skip, Commit };

struct Node {
  enum class Type : uint8_t {
    Character,
    Set,
    Anchor,
    Sequence,
    Alternatives,
    Repeat,
    Capture,
    Rank, // Ends a branch of a list that has been reordered, and gives its place in that list.
    BackReference,
    Enclosed,
    Keep,
    Call,      // Of a group, or with 0, of the whole pattern.
    GroupTest, // Whether a group has matched, or with 0, whether this is inside a call.
    Abandon,
    SearchStart,
    Cluster,
    StepBack,
  };
  Type type;
  bool foldsCase = false;
  bool lazy = false;
  // A code point, a set's index, an Anchor, a group's number, an Enclosure, a Cut, or a repeat's least count.
  uint32_t value = 0;
  uint32_t most = 0;
  NodeId child = kNoNode, sibling = kNoNode;
};

struct Syntax {
  Syntax(RegexDialect dialect, RegexFlags flags) : dialect(dialect), flags(flags) {}

  bool utf8() const { return flags & kRegexUtf8; }
  bool takesLongest() const { return dialect < RegexDialect::Perl || (flags & kRegexLongest); }
  char terminator() const { return flags & kRegexNulLines ? '\0' : '\n'; }
  NodeId add(Node node) {
    nodes.push_back(node);
    return nodes.size() - 1;
  }
  NodeId addAnchor(Anchor anchor) { return add({.type = Node::Type::Anchor, .value = static_cast<uint32_t>(anchor)}); }

  RegexDialect dialect;
  RegexFlags flags;
  Vector<Node> nodes;
  Vector<CharSet> sets;
  uint32_t groupCount = 0;
  Vector<String> groupNames;
  String warnings;
  String error;
  bool asciiClasses = false; // For \w, \b and their like.
};

// Collects the children of a Sequence or Alternatives.
class NodeList {
public:
  explicit NodeList(Syntax &syntax) : syntax_(syntax) {}
  void add(NodeId node) {
    (first_ == kNoNode ? first_ : syntax_.nodes[last_].sibling) = node;
    last_ = node;
  }
  bool empty() const { return first_ == kNoNode; }
  NodeId finish(Node::Type type) {
    return !empty() && first_ == last_ ? first_ : syntax_.add({.type = type, .child = first_});
  }

private:
  Syntax &syntax_;
  NodeId first_ = kNoNode, last_ = kNoNode;
};

// What the parsers share. After an error the text appears to have ended, so they unwind without checking.
class ParserBase {
protected:
  ParserBase(Syntax &syntax, std::string_view text) : syntax_(syntax), text_(text) {}

  bool atEnd() const { return offset_ >= text_.size(); }
  char peek(size_t ahead = 0) const { return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0'; }
  bool lookingAt(std::string_view wanted) const { return !atEnd() && text_.substr(offset_).starts_with(wanted); }
  bool accept(std::string_view wanted) {
    const bool found = lookingAt(wanted);
    offset_ += found ? wanted.size() : 0;
    return found;
  }
  char32_t take() {
    const Character character = decodeCharacter(text_, offset_, syntax_.utf8());
    offset_ += character.length;
    return character.code;
  }
  // Saturates a little above any valid count.
  std::optional<uint32_t> takeNumber(int base = 10, size_t mostDigits = kNotFound);
  NodeId fail(std::string_view message);

  NodeId addCharacter(char32_t code, bool foldCase);
  NodeId addSet(CharSet set, bool negated, bool foldCase);
  NodeId addLineAnchor(bool atStart, bool multiline, Anchor otherwise);
  NodeId addRepeat(NodeId child, uint32_t least, uint32_t most, bool lazy = false) {
    return syntax_.add({.type = Node::Type::Repeat, .lazy = lazy, .value = least, .most = most, .child = child});
  }

  Syntax &syntax_;
  std::string_view text_;
  size_t offset_ = 0;
};

NodeId parsePosix(Syntax &syntax, std::string_view text);
NodeId parsePerl(Syntax &syntax, std::string_view text);
void factorAlternatives(Syntax &syntax, NodeId root);
// Any dialect, with what the flags add around it.
NodeId parse(Syntax &syntax, std::string_view text);
// Whether the pattern matches just its own bytes.
bool isPlainText(std::string_view pattern, RegexDialect dialect, RegexFlags flags);

} // namespace vshvm::regex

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

// What Perl's syntax has that only Oniguruma runs.
enum class Construct : uint8_t {
  Atomic, // These five enclose their child.
  Ahead,
  NotAhead,
  Behind,
  NotBehind,
  Condition, // Its children are the test and the two branches.
  InsideCall,
  SearchStart,
  Cluster,
  Prune,
  Skip,
  Commit,
};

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
    Keep, // The match that is reported starts here; or with the value 1, ends here.
    BackReference,
    Call,      // Of a group, or with 0, of the whole pattern.
    GroupTest, // Whether a group has matched.
    Construct,
  };
  Type type;
  bool foldsCase = false;
  bool lazy = false;
  // A code point, a set's index, an Anchor, a group's number, a Construct, or a repeat's least count.
  uint32_t value = 0;
  uint32_t most = 0;
  NodeId child = kNoNode, sibling = kNoNode;

  bool is(Construct construct) const { return type == Type::Construct && value == static_cast<uint32_t>(construct); }
  bool isVerb() const { return is(Construct::Prune) || is(Construct::Skip) || is(Construct::Commit); }
  bool refersToGroup() const { return type == Type::BackReference || type == Type::Call || type == Type::GroupTest; }
};

// What a Character matches, in either case if it folds.
CharSet setOfCharacter(const Node &node);

// In characters.
struct Lengths {
  uint64_t least = 0, most = 0;
};
Lengths lengthsOf(std::span<const Node> nodes, NodeId id);

struct Syntax {
  Syntax(RegexDialect dialect, RegexFlags flags) : dialect(dialect), flags(flags) {}

  bool utf8() const { return flags & kRegexUtf8; }
  bool takesLongest() const { return dialect < RegexDialect::Perl; }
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
  uint32_t charactersBehind = 0; // That the pattern takes before the place where a search starts.
  bool asciiClasses = false;     // For \w, \b and their like.
  bool needsOniguruma = false;
};

// Collects the children of a Sequence or Alternatives.
class NodeList {
public:
  explicit NodeList(Syntax &syntax) : syntax_(syntax) {}
  void add(NodeId node) {
    if (empty())
      first_ = node;
    else
      syntax_.nodes[last_].sibling = node;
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
    if (found)
      offset_ += wanted.size();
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

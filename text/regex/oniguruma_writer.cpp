// In Oniguruma a call overwrites the groups that it passes, and in PCRE it does not. So a group that is called is
// written a second time, at the end, with groups of its own. For that reason, and since with (?|...) several groups
// have one number, Oniguruma's numbers are not ours: a first pass finds them, and a second writes the references.
#include "text/regex/oniguruma_writer.h"

#include "base/check.h"
#include "base/string_map.h"
#include "base/switches.h"
#include "text/regex/pattern_writer.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

void makeAtomic(Syntax &syntax, NodeId id) {
  const NodeId inside = syntax.add(syntax.nodes[id]), next = syntax.nodes[id].sibling;
  syntax.nodes[inside].sibling = kNoNode;
  syntax.nodes[id] = {
      .type = Type::Construct, .value = static_cast<uint32_t>(Construct::Atomic), .child = inside, .sibling = next};
}

// A repeat of a set that ends the pattern never gives anything back. Unless it is told so, Oniguruma keeps a way back
// for each character, which for the rest of a long line takes thirty times its size.
void makeLastRepeatAtomic(Syntax &syntax, NodeId id) {
  Vector<Node> &nodes = syntax.nodes;
  if (std::any_of(nodes.begin(), nodes.end(), [](const Node &node) { return node.type == Type::Call; }))
    return;
  while ((nodes[id].type == Type::Sequence || nodes[id].type == Type::Capture) && nodes[id].child != kNoNode) {
    id = nodes[id].child;
    while (nodes[id].sibling != kNoNode)
      id = nodes[id].sibling;
  }
  if (nodes[id].type == Type::Repeat && nodes[nodes[id].child].type == Type::Set)
    makeAtomic(syntax, id);
}

// Just before the end of the text, going round and leaving are never both possible. So a repeat there may as well be
// atomic or lazy, and then it keeps no way back for each round. Nor does a group that nobody asks for need one.
void dropNeedlessWaysBack(Syntax &syntax) {
  Vector<Node> &nodes = syntax.nodes;
  if (std::any_of(nodes.begin(), nodes.end(), [](const Node &node) { return node.refersToGroup() || node.isVerb(); }))
    return;
  const auto end = static_cast<uint32_t>(syntax.flags & kRegexLines ? Anchor::LineEnd : Anchor::TextEnd);
  for (NodeId list = 0; list < nodes.size(); ++list) {
    if (nodes[list].type == Type::Capture && (syntax.flags & kRegexNoGroups))
      nodes[list].type = Type::Sequence;
    if (nodes[list].type != Type::Sequence)
      continue;
    for (NodeId id = nodes[list].child; id != kNoNode && nodes[id].sibling != kNoNode; id = nodes[id].sibling) {
      const Node node = nodes[id], next = nodes[node.sibling];
      const bool isEndless = node.type == Type::Repeat && node.most == kUnbounded && !node.lazy;
      if (!isEndless || next.type != Type::Anchor || next.value != end)
        continue;
      if (nodes[node.child].type == Type::Set)
        makeAtomic(syntax, id);
      else
        nodes[id].lazy = lengthsOf(nodes, node.child).least > 0;
    }
  }
}

class OnigurumaWriter final : PatternWriter {
public:
  OnigurumaWriter(Syntax &syntax, NodeId root)
      : PatternWriter(syntax.nodes, syntax.sets, syntax.utf8()), syntax_(syntax), bodies_(syntax.groupCount + 1, root),
        rangesOfSets_(syntax.sets.size()) {
    CharSet dot;
    dot.add('\n');
    dot.negate(!utf8_);
    dotRanges_ = dot.ranges(utf8_);
    for (NodeId id = nodes_.size(); id-- > 0;)
      if (nodes_[id].type == Type::Capture)
        bodies_[nodes_[id].value] = nodes_[id].child;
  }

  OnigurumaPattern run() {
    writeAll();
    if (hasReferences_) {
      knownNumbers_ = std::move(numbers_);
      writeAll();
    }
    return {std::move(text_), std::move(groups_)};
  }

private:
  struct Definition {
    String name;
    NodeId body;
    std::optional<uint32_t> calledGroup;
  };

  void writeAll() {
    text_.clear();
    groups_ = {0};
    numbers_ = StringMap<Vector<uint32_t>>();
    isCalled_.assign(bodies_.size(), false);
    isSetCalled_.assign(sets_.size(), false);
    speltRanges_ = 0;
    calledGroup_.reset();
    followsAssertion_ = false;
    write(bodies_[0]);
    while (!definitions_.empty()) {
      const Definition definition = std::move(definitions_.back());
      definitions_.pop_back();
      calledGroup_ = definition.calledGroup;
      writeGroup(definition.name, kUnbounded, definition.body);
      text_ += "{0}";
    }
    defineCalledSets();
  }

  void writeSet(const CharSet &set) override { writeRanges(set.ranges(utf8_)); }

  void writeSetNumber(uint32_t index) override {
    Vector<CharSet::Range> &ranges = rangesOfSets_[index];
    if (ranges.empty())
      ranges = sets_[index].ranges(utf8_);
    // A set such as \p{L} has hundreds of ranges. A call is slower to match, so only a long pattern gets those.
    constexpr size_t kFewestCalledRanges = 16, kMostSpeltRanges = 8192;
    if (ranges.size() >= kFewestCalledRanges && speltRanges_ >= bufferSize(kMostSpeltRanges)) {
      isSetCalled_[index] = true;
      append(text_, "\\g<s", index, '>');
      return;
    }
    speltRanges_ += ranges.size();
    // It has quicker instructions for a dot. But it would try a .* that only assertions come before once in each line.
    if (ranges == dotRanges_ && !followsAssertion_)
      text_ += '.';
    else
      writeRanges(ranges);
  }

  void defineCalledSets() {
    for (uint32_t index = 0; index < sets_.size(); ++index) {
      if (!isSetCalled_[index])
        continue;
      groups_.push_back(kUnbounded);
      append(text_, "(?<s", index, '>');
      // As one set, Oniguruma would copy it into each look-behind that ends with it.
      const std::span<const CharSet::Range> ranges = rangesOfSets_[index];
      writeRanges(ranges.first(ranges.size() - 1));
      text_ += '|';
      writeRanges(ranges.last(1));
      text_ += "){0}";
    }
  }

  void writeGroup(std::string_view name, uint32_t ourGroup, NodeId body) {
    numbers_[name].push_back(groups_.size());
    groups_.push_back(ourGroup);
    append(text_, "(?<", name, '>');
    write(body);
    text_ += ')';
  }

  bool hasGroup(NodeId id, uint32_t group) const {
    checkStack();
    chargeWork(1);
    for (NodeId child = nodes_[id].child; child != kNoNode; child = nodes_[child].sibling)
      if (hasGroup(child, group))
        return true;
    return nodes_[id].type == Type::Capture && nodes_[id].value == group;
  }

  String nameOfCopy(uint32_t group) const { return concat('g', group, '_', *calledGroup_); }
  void writeReference(std::string_view before, uint32_t group, std::string_view after) {
    const bool isInCopy = calledGroup_ && hasGroup(bodies_[*calledGroup_], group);
    const String name = isInCopy ? nameOfCopy(group) : concat('g', group);
    hasReferences_ = true;
    // Inside a call, a group means what that very call captured.
    const std::string_view level = isInCopy ? "+0" : "";
    std::string_view separator = "(?:";
    for (const uint32_t number : knownNumbers_[name]) {
      chargeWork(8);
      append(text_, separator, before, '<', number, level, '>', after);
      separator = "|";
    }
    text_ += ')';
  }

  void writeOperator(NodeId id) override {
    const Node &node = nodes_[id];
    // Oniguruma allows most operators in a look-behind only by way of a call.
    if (isLookingBehind_) {
      definitions_.push_back({concat('b', ++callsFromBehind_), id, calledGroup_});
      append(text_, "\\g<", definitions_.back().name, '>');
      return;
    }
    switch (node.type) {
    case Type::Anchor: writeAnchor(static_cast<Anchor>(node.value)); break;
    case Type::Capture:
      if (calledGroup_)
        writeGroup(nameOfCopy(node.value), kUnbounded, node.child);
      else
        writeGroup(concat('g', node.value), node.value, node.child);
      break;
    case Type::Keep: text_ += "\\K"; break;
    case Type::BackReference: writeReference(node.foldsCase ? "(?i:\\k" : "(?:\\k", node.value, ")"); break;
    case Type::GroupTest: writeReference("(?(", node.value, "))"); break;
    case Type::Call: writeCall(node.value); break;
    default: writeConstruct(node);
    }
    if (node.type != Type::Capture)
      followsAssertion_ = true;
  }

  void writeCall(uint32_t group) {
    if (!isCalled_[group])
      definitions_.push_back({concat('c', group), bodies_[group], group});
    isCalled_[group] = true;
    append(text_, "\\g<c", group, '>');
  }

  void writeAnchor(Anchor anchor) {
    const bool isInLines = syntax_.flags & kRegexLines;
    const std::string_view terminator = syntax_.terminator() == '\n' ? "\\n" : "\\x{0}";
    switch (anchor) {
    case Anchor::TextStart: text_ += "\\A"; break;
    case Anchor::TextEnd: text_ += "\\z"; break;
    case Anchor::TextEndOrFinalNewline: text_ += "\\Z"; break;
    case Anchor::LineStart: text_ += isInLines ? "\\A" : concat("(?:\\A|(?<=", terminator, "))"); break;
    case Anchor::LineEnd: text_ += isInLines ? "\\z" : concat("(?:\\z|(?=", terminator, "))"); break;
    case Anchor::WordBoundary: text_ += "\\b"; break;
    case Anchor::NotWordBoundary: text_ += "\\B"; break;
    case Anchor::WordStart: text_ += "\\b(?=\\w)"; break;
    case Anchor::WordEnd: text_ += "\\b(?<=\\w)"; break;
    case Anchor::NotAfterWord: text_ += "(?<!\\w)"; break;
    case Anchor::NotBeforeWord: text_ += "(?!\\w)"; break;
    }
  }

  void writeConstruct(const Node &node) {
    CHECK(node.type == Type::Construct);
    switch (static_cast<Construct>(node.value)) {
    case Construct::Atomic: writeEnclosed("(?>", node.child); break;
    case Construct::Ahead:
    case Construct::NotAhead:
      followsAssertion_ = false; // What is inside has no say in where attempts start.
      writeEnclosed(node.is(Construct::Ahead) ? "(?=" : "(?!", node.child);
      break;
    case Construct::Behind: writeBehind("(?<=", node.child); break;
    case Construct::NotBehind: writeBehind("(?<!", node.child); break;
    case Construct::Condition: writeCondition(node.child); break;
    case Construct::InsideCall: text_ += calledGroup_ ? "(?=)" : "(?!)"; break;
    case Construct::SearchStart: text_ += "\\G"; break;
    case Construct::Cluster: text_ += "\\X"; break;
    // PCRE's verbs act when a failure comes back to them.
    case Construct::Prune: text_ += "(?:|(*MISMATCH))"; break;
    case Construct::Skip: text_ += "(?:|(*SKIP)(*MISMATCH))"; break;
    case Construct::Commit: text_ += "(?:|(*ERROR))"; break;
    }
  }

  void writeEnclosed(std::string_view opening, NodeId inside) {
    text_ += opening;
    write(inside);
    text_ += ')';
  }

  void writeBehind(std::string_view opening, NodeId inside) {
    const bool isList = nodes_[inside].type == Type::Alternatives;
    NodeId branch = isList ? nodes_[inside].child : inside;
    for (; branch != kNoNode; branch = nodes_[branch].sibling) {
      const Lengths lengths = lengthsOf(nodes_, branch);
      if (lengths.least != lengths.most)
        syntax_.error = "lookbehind assertion is not fixed length";
    }
    isLookingBehind_ = true;
    writeEnclosed(opening, inside);
    isLookingBehind_ = false;
  }

  void writeCondition(NodeId test) {
    const NodeId yes = nodes_[test].sibling, no = nodes_[yes].sibling;
    writeEnclosed("(?(", test);
    writeEnclosed("(?:", yes);
    writeEnclosed("|(?:", no);
    text_ += ')';
  }

  Syntax &syntax_;
  Vector<NodeId> bodies_; // Of each group, the whole pattern first.
  Vector<bool> isCalled_, isSetCalled_;
  Vector<Vector<CharSet::Range>> rangesOfSets_; // Working them out can be slow.
  Vector<CharSet::Range> dotRanges_;
  Vector<uint32_t> groups_;
  StringMap<Vector<uint32_t>> numbers_, knownNumbers_; // Of the groups of each name: so far, and from the first pass.
  Vector<Definition> definitions_;                     // Still to be written.
  std::optional<uint32_t> calledGroup_;                // Whose second copy is being written.
  size_t callsFromBehind_ = 0, speltRanges_ = 0;
  bool isLookingBehind_ = false, followsAssertion_ = false, hasReferences_ = false;
};

} // namespace

OnigurumaPattern writeForOniguruma(Syntax &syntax, NodeId root) {
  makeLastRepeatAtomic(syntax, root);
  dropNeedlessWaysBack(syntax);
  return OnigurumaWriter(syntax, root).run();
}

} // namespace vshvm::regex

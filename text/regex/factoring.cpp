// Makes the branches of a long list of alternatives share what they start with, so that trying all of them at one place
// costs about as much as trying one.
#include "base/string_map.h"
#include "base/switches.h"
#include "text/regex/syntax.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

// How a list keeps its preference for earlier branches.
enum class Order : uint8_t {
  Irrelevant, // Only the longest match matters.
  Ranked,     // Each branch ends by noting its place, and the backtracker tries all of them.
  Kept,       // A branch moves only past those that cannot match where it does.
};

class Factoring {
public:
  explicit Factoring(Syntax &syntax) : syntax_(syntax), nodes_(syntax.nodes) {}

  void run(NodeId root) {
    const auto isIrregular = [](const Node &node) { return node.type >= Type::Keep; };
    const auto isCased = [](const Node &node) {
      return node.type == Type::Character && lowerCase(node.value) != upperCase(node.value);
    };
    const bool isRegular = std::none_of(nodes_.begin(), nodes_.end(), isIrregular);
    ignoresGroups_ = isRegular && (syntax_.flags & kRegexNoGroups);
    allLettersFold_ =
        std::all_of(nodes_.begin(), nodes_.end(), [&](const Node &node) { return node.foldsCase || !isCased(node); });
    const bool onlyLengthMatters =
        syntax_.takesLongest() && (syntax_.groupCount == 0 || (syntax_.flags & kRegexNoGroups));
    const bool canRank = isRegular && !syntax_.takesLongest();
    const auto orderFor = [&](NodeId list) {
      if (onlyLengthMatters)
        return Order::Irrelevant;
      return list == root && canRank ? Order::Ranked : Order::Kept;
    };
    const Vector<bool> staysWhole = findListsThatEndLoops();
    for (NodeId id = 0, count = nodes_.size(); id < count; ++id)
      if (nodes_[id].type == Type::Alternatives && !staysWhole[id])
        factorIfLong(id, orderFor(id));
  }

private:
  struct Branch {
    NodeId next;      // The first of the atoms that are left, or kNoNode.
    uint64_t key = 0; // Equal for branches that can share that atom.
  };
  static constexpr uint32_t kFirstShapeKey = 1U << 24;

  // In POSIX, what a repeated list captures depends on where its first empty branch is.
  Vector<bool> findListsThatEndLoops() const {
    Vector<bool> found(nodes_.size());
    if (syntax_.dialect >= RegexDialect::Perl || (syntax_.flags & kRegexNoGroups))
      return found;
    for (const Node &node : nodes_) {
      if (node.type != Type::Repeat || node.most != kUnbounded || nodes_[node.child].type != Type::Capture)
        continue;
      const NodeId list = nodes_[node.child].child;
      for (NodeId branch = nodes_[list].child; branch != kNoNode; branch = nodes_[branch].sibling)
        if (!hasRequiredCharacter(branch))
          found[list] = true;
    }
    return found;
  }

  // It does not look inside groups or repeats.
  bool hasRequiredCharacter(NodeId branch) const {
    const auto isCharacter = [&](NodeId id) {
      return nodes_[id].type == Type::Character || nodes_[id].type == Type::Set;
    };
    if (nodes_[branch].type != Type::Sequence)
      return isCharacter(branch);
    NodeId atom = nodes_[branch].child;
    while (atom != kNoNode && !isCharacter(atom))
      atom = nodes_[atom].sibling;
    return atom != kNoNode;
  }

  void factorIfLong(NodeId id, Order order) {
    constexpr size_t kFewestBranches = 16;
    Vector<Branch> branches;
    for (NodeId child = nodes_[id].child; child != kNoNode; child = nodes_[child].sibling)
      branches.push_back({child});
    chargeWork(branches.size());
    if (branches.size() < bufferSize(kFewestBranches))
      return;
    order_ = order;
    for (uint32_t rank = 0; rank < branches.size(); ++rank)
      branches[rank].next = atomsOf(branches[rank].next, rank);
    const NodeId factored = factor(branches);
    nodes_[id].type = Type::Sequence;
    nodes_[id].child = factored;
  }

  NodeId atomsOf(NodeId branch, uint32_t rank) {
    nodes_[branch].sibling = kNoNode;
    const NodeId first = nodes_[branch].type == Type::Sequence ? nodes_[branch].child : branch;
    if (order_ != Order::Ranked)
      return first;
    const NodeId note = syntax_.add({.type = Type::Rank, .value = rank});
    if (first == kNoNode)
      return note;
    NodeId last = first;
    while (nodes_[last].sibling != kNoNode)
      last = nodes_[last].sibling;
    nodes_[last].sibling = note;
    return first;
  }

  // Whether the only other characters that overlap this one are those with the same key.
  bool isExclusive(const Node &atom) const {
    if (atom.type != Type::Character || atom.value >= kInvalidBase)
      return false;
    return !atom.foldsCase || (allLettersFold_ && hasOneOtherCase(atom.value));
  }
  static bool hasOneOtherCase(char32_t code) {
    return lowerCase(upperCase(code)) == lowerCase(code) && upperCase(lowerCase(code)) == upperCase(code);
  }

  // False if no two of its kind are interchangeable.
  bool appendShape(String &shape, NodeId id) const {
    checkStack();
    chargeWork(4);
    const Node &node = nodes_[id];
    const bool isGroup = node.type == Type::Capture;
    if (node.type >= Type::Rank || (isGroup && !ignoresGroups_))
      return false;
    append(shape, static_cast<int>(node.type), node.foldsCase ? 'i' : ' ', isGroup ? 0 : node.value,
           node.lazy ? '?' : ' ', node.most, '(');
    for (NodeId child = node.child; child != kNoNode; child = nodes_[child].sibling)
      if (!appendShape(shape, child))
        return false;
    shape += ')';
    return true;
  }

  uint32_t keyOf(NodeId id) {
    if (id == kNoNode)
      return UINT32_MAX;
    const Node &atom = nodes_[id];
    if (isExclusive(atom))
      return atom.foldsCase ? lowerCase(atom.value) : atom.value;
    // To share an atom that has choices would put those before the choice of a branch.
    const bool mayShare = order_ != Order::Kept || atom.type <= Type::Anchor;
    String shape;
    if (!mayShare || !appendShape(shape, id))
      return nextKey_++;
    const auto [entry, isNew] = shapes_.insert(shape, nextKey_);
    if (isNew)
      ++nextKey_;
    return entry.value;
  }

  // Puts the branches that start alike next to each other.
  void group(std::span<Branch> branches) {
    uint64_t stretch = 0; // Of branches that may be put in any order.
    uint32_t previous = 0;
    for (Branch &branch : branches) {
      const uint32_t key = keyOf(branch.next);
      if (order_ == Order::Kept && key != previous && std::max(key, previous) >= kFirstShapeKey)
        ++stretch;
      branch.key = stretch << 32 | key;
      previous = key;
    }
    chargeWork(branches.size() * std::bit_width(branches.size()));
    const auto isBefore = [](const Branch &left, const Branch &right) { return left.key < right.key; };
    if (!std::is_sorted(branches.begin(), branches.end(), isBefore))
      std::stable_sort(branches.begin(), branches.end(), isBefore);
  }

  NodeId factor(std::span<Branch> branches) {
    checkStack();
    if (branches.size() == 1)
      return syntax_.add({.type = Type::Sequence, .child = branches[0].next});
    NodeList shared(syntax_);
    for (group(branches); branches.front().key == branches.back().key; group(branches)) {
      const NodeId atom = branches[0].next;
      if (atom == kNoNode)
        return shared.finish(Type::Sequence);
      for (Branch &branch : branches)
        branch.next = nodes_[branch.next].sibling;
      nodes_[atom].sibling = kNoNode;
      shared.add(atom);
    }
    NodeList alternatives(syntax_);
    while (!branches.empty()) {
      size_t count = 1;
      while (count < branches.size() && branches[count].key == branches[0].key)
        ++count;
      alternatives.add(factor(branches.first(count)));
      branches = branches.subspan(count);
    }
    shared.add(alternatives.finish(Type::Alternatives));
    return shared.finish(Type::Sequence);
  }

  Syntax &syntax_;
  Vector<Node> &nodes_;
  StringMap<uint32_t> shapes_;
  uint32_t nextKey_ = kFirstShapeKey;
  Order order_ = Order::Kept;
  bool ignoresGroups_ = false, allLettersFold_ = false;
};

} // namespace

void factorAlternatives(Syntax &syntax, NodeId root) { Factoring(syntax).run(root); }

} // namespace vshvm::regex

// A persistent B-tree. A copy shares every node, and a change copies the shared nodes on one path.
#pragma once

#include "base/containers.h"
#include "base/ref.h"

#include <algorithm>

namespace vshvm {

// A probe is anything that `<` orders against keys, both ways. A change that throws leaves the entries as they were.
// Nodes are dropped when empty and never merged, so that erasing from an unshared map allocates nothing.
template <class Key, class Value> class SortedMap {
public:
  struct Entry {
    Key key;
    Value value;
  };

  bool empty() const { return !root_; }

  template <class Probe> const Entry *find(const Probe &probe) const {
    const Node *node = root_.get();
    if (!node)
      return nullptr;
    while (!node->isLeaf())
      node = node->branches[node->branchFor(probe)].child.get();
    const size_t end = node->countUpTo(probe);
    return end > 0 && !(node->entries[end - 1].key < probe) ? &node->entries[end - 1] : nullptr;
  }
  // The last entry that is not after the probe.
  template <class Probe> const Entry *floor(const Probe &probe) const { return root_ ? root_->floor(probe) : nullptr; }

  // Calls `bool visit(const Entry &)` in order, until it returns false.
  template <class Probe, class Visit> void visitAfter(const Probe &probe, Visit &&visit) const {
    if (root_)
      root_->visitAfter(probe, visit);
  }

  template <class Visit> void visitAll(Visit &&visit) const {
    if (root_)
      root_->visitAll(visit);
  }
  const Entry *first() const {
    const Node *node = root_.get();
    while (node && !node->isLeaf())
      node = node->branches[0].child.get();
    return node ? node->entries.data() : nullptr;
  }

  // Takes the entries, which are in order.
  void assign(Vector<Entry> &entries) {
    using Branch = typename Node::Branch;
    const auto pack = []<class Item>(Vector<Item> &items, Vector<Item> Node::*place, Key Item::*key) {
      Vector<Branch> packed;
      for (size_t start = 0; start < items.size(); start += kWidth) {
        chargeWork(2 * kWidth);
        packed.push_back({start > 0 ? items[start].*key : Key(), makeRef<Node>()});
        const auto from = std::make_move_iterator(items.begin() + start);
        (*packed.back().child.*place).assign(from, from + std::min(kWidth, items.size() - start));
      }
      return packed;
    };
    Vector<Branch> level = pack(entries, &Node::entries, &Entry::key);
    while (level.size() > 1)
      level = pack(level, &Node::branches, &Branch::lowest);
    root_ = level.empty() ? nullptr : std::move(level[0].child);
  }

  // The value for a key that is present. Until the map is copied again, erasing that key cannot throw.
  template <class Probe> Value &edit(const Probe &probe) {
    CHECK(find(probe));
    Node *node = &root_.edit();
    while (!node->isLeaf())
      node = &node->branches[node->branchFor(probe)].child.edit();
    return node->entries[node->countUpTo(probe) - 1].value;
  }

  // For a key that is absent.
  void insert(Key key, Value value) {
    CHECK(!find(key));
    if (!root_) {
      Ref<Node> leaf = makeRef<Node>();
      leaf->entries.push_back({std::move(key), std::move(value)});
      root_ = std::move(leaf);
      return;
    }
    if (root_->isFull()) {
      Ref<Node> root = makeRef<Node>();
      root->branches.reserve(2);
      root->branches.push_back({Key(), std::move(root_)});
      root_ = std::move(root);
    }
    Node *node = &root_.edit();
    while (!node->isLeaf()) {
      const size_t index = node->branchFor(key);
      if (node->branches[index].child->isFull())
        node->splitChild(index);
      node = &node->branches[node->branchFor(key)].child.edit();
    }
    const auto place = node->entries.begin() + node->countUpTo(key);
    node->entries.insert(place, {std::move(key), std::move(value)});
  }

  // For a key that is present.
  template <class Probe> void erase(const Probe &probe) {
    CHECK(find(probe));
    if (root_.edit().erase(probe))
      root_ = nullptr;
  }

  void makeImmortal() const {
    if (root_)
      root_->makeAllImmortal();
  }

private:
  static constexpr size_t kWidth = 16;

  // The recursions here go only as deep as the tree, which is logarithmic.
  struct Node : Counted {
    struct Branch {
      Key lowest; // No key under it is lower. Not meaningful in a node's first branch.
      Ref<Node> child;
    };
    Vector<Entry> entries;
    Vector<Branch> branches;

    bool isLeaf() const { return branches.empty(); }
    bool isFull() const { return entries.size() == kWidth || branches.size() == kWidth; }

    template <class Probe> size_t countUpTo(const Probe &probe) const {
      const auto isBefore = [](const Probe &left, const Entry &right) { return left < right.key; };
      return std::upper_bound(entries.begin(), entries.end(), probe, isBefore) - entries.begin();
    }
    template <class Probe> size_t branchFor(const Probe &probe) const {
      const auto isBefore = [](const Probe &left, const Branch &right) { return left < right.lowest; };
      return std::upper_bound(branches.begin() + 1, branches.end(), probe, isBefore) - branches.begin() - 1;
    }

    template <class Probe> const Entry *floor(const Probe &probe) const {
      if (isLeaf()) {
        const size_t end = countUpTo(probe);
        return end > 0 ? &entries[end - 1] : nullptr;
      }
      const size_t index = branchFor(probe);
      const Entry *found = branches[index].child->floor(probe);
      return found || index == 0 ? found : branches[index - 1].child->floor(probe);
    }

    template <class Probe, class Visit> bool visitAfter(const Probe &probe, Visit &visit) const {
      if (isLeaf())
        return std::all_of(entries.begin() + countUpTo(probe), entries.end(), visit);
      return std::all_of(branches.begin() + branchFor(probe), branches.end(),
                         [&](const Branch &branch) { return branch.child->visitAfter(probe, visit); });
    }

    template <class Visit> void visitAll(Visit &visit) const {
      for (const Entry &entry : entries)
        visit(entry);
      for (const Branch &branch : branches)
        branch.child->visitAll(visit);
    }

    template <class Item> static void moveUpperHalf(Vector<Item> &from, Vector<Item> &to) {
      const auto middle = from.begin() + from.size() / 2;
      to.assign(std::make_move_iterator(middle), std::make_move_iterator(from.end()));
      from.erase(middle, from.end());
    }

    void splitChild(size_t index) {
      if (branches.size() == branches.capacity())
        branches.reserve(std::min(2 * branches.size(), kWidth));
      Node &full = branches[index].child.edit();
      Branch upper{full.isLeaf() ? full.entries[kWidth / 2].key : full.branches[kWidth / 2].lowest, makeRef<Node>()};
      if (full.isLeaf())
        moveUpperHalf(full.entries, upper.child->entries);
      else
        moveUpperHalf(full.branches, upper.child->branches);
      branches.insert(branches.begin() + index + 1, std::move(upper));
    }

    // True if that leaves the node empty.
    template <class Probe> bool erase(const Probe &probe) {
      if (isLeaf()) {
        entries.erase(entries.begin() + countUpTo(probe) - 1);
        return entries.empty();
      }
      const size_t index = branchFor(probe);
      if (branches[index].child.edit().erase(probe))
        branches.erase(branches.begin() + index);
      return branches.empty();
    }

    void makeAllImmortal() const {
      makeImmortal();
      for (const Branch &branch : branches)
        branch.child->makeAllImmortal();
    }
  };

  Ref<Node> root_;
};

} // namespace vshvm

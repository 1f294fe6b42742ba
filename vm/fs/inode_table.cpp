#include "vm/fs/inode_table.h"

#include "vm/fs/inode.h"

#include <memory>

namespace vshvm {
namespace {

constexpr unsigned kBits = 4;
constexpr size_t kWidth = size_t{1} << kBits;

constexpr size_t indexOf(InodeId id, unsigned shift) { return (id >> shift) % kWidth; }

} // namespace

struct InodeTable::Node : Counted {
  explicit Node(bool isLeaf) : isLeaf(isLeaf) {
    if (isLeaf)
      std::uninitialized_value_construct_n(inodes, kWidth);
    else
      std::uninitialized_value_construct_n(children, kWidth);
  }
  Node(const Node &other) : Counted(other), isLeaf(other.isLeaf) {
    if (isLeaf)
      std::uninitialized_copy_n(other.inodes, kWidth, inodes);
    else
      std::uninitialized_copy_n(other.children, kWidth, children);
  }
  ~Node() {
    if (isLeaf)
      std::destroy_n(inodes, kWidth);
    else
      std::destroy_n(children, kWidth);
  }

  // True if that leaves the node empty.
  bool erase(InodeId id, unsigned shift) noexcept {
    CHECK(!isShared());
    const auto isNull = [](const auto &ref) { return !ref; };
    if (isLeaf) {
      inodes[indexOf(id, 0)] = nullptr;
      return std::all_of(inodes, inodes + kWidth, isNull);
    }
    Ref<Node> &child = children[indexOf(id, shift)];
    if (!child->erase(id, shift - kBits))
      return false;
    child = nullptr;
    return std::all_of(children, children + kWidth, isNull);
  }

  void makeAllImmortal() const {
    makeImmortal();
    for (size_t i = 0; i < kWidth; ++i) {
      if (!isLeaf && children[i]) {
        children[i]->makeAllImmortal();
      } else if (isLeaf && inodes[i]) {
        inodes[i]->makeImmortal();
        inodes[i]->entries.makeImmortal();
      }
    }
  }

  // `other` holds the same numbers, or the first of them if it is of a lower level.
  void addUnshared(InodeId first, unsigned shift, const Node *other, unsigned otherShift, Vector<InodeId> &ids) const {
    if (other == this)
      return;
    chargeWork(kWidth);
    for (size_t i = 0; i < kWidth; ++i) {
      if (isLeaf && inodes[i] && !(other && other->inodes[i] == inodes[i])) {
        ids.push_back(first + i);
      } else if (!isLeaf && children[i]) {
        const Node *peer = nullptr;
        if (other && otherShift >= shift)
          peer = other->children[i].get();
        else if (i == 0)
          peer = other;
        children[i]->addUnshared(first + (i << shift), shift - kBits, peer, std::min(otherShift, shift - kBits), ids);
      }
    }
  }

  const bool isLeaf;
  union {
    Ref<Node> children[kWidth];
    Ref<Inode> inodes[kWidth];
  };
};

InodeTable::InodeTable() : root_(makeRef<Node>(true)) {}
InodeTable::InodeTable(const InodeTable &other) = default;
InodeTable::~InodeTable() = default;

const Inode *InodeTable::find(InodeId id) const {
  if (id >> rootShift_ >= kWidth)
    return nullptr;
  const Node *node = root_.get();
  for (unsigned shift = rootShift_; shift > 0; shift -= kBits) {
    node = node->children[indexOf(id, shift)].get();
    if (!node)
      return nullptr;
  }
  return node->inodes[indexOf(id, 0)].get();
}

Ref<Inode> &InodeTable::slot(InodeId id) {
  while (id >> rootShift_ >= kWidth) {
    Ref<Node> root = makeRef<Node>(false);
    root->children[0] = std::move(root_);
    root_ = std::move(root);
    rootShift_ += kBits;
  }
  Node *node = &root_.edit();
  for (unsigned shift = rootShift_; shift > 0; shift -= kBits) {
    Ref<Node> &child = node->children[indexOf(id, shift)];
    if (!child)
      child = makeRef<Node>(shift == kBits);
    node = &child.edit();
  }
  return node->inodes[indexOf(id, 0)];
}

Vector<InodeId> InodeTable::idsNotSharedWith(const InodeTable &other) const {
  const Node *peer = other.root_.get();
  unsigned peerShift = other.rootShift_;
  for (; peerShift > rootShift_; peerShift -= kBits)
    peer = peer ? peer->children[0].get() : nullptr;
  Vector<InodeId> ids;
  root_->addUnshared(0, rootShift_, peer, peerShift, ids);
  return ids;
}

void InodeTable::swap(InodeTable &other) noexcept {
  std::swap(root_, other.root_);
  std::swap(rootShift_, other.rootShift_);
}

void InodeTable::erase(InodeId id) noexcept { root_->erase(id, rootShift_); }
void InodeTable::makeImmortal() const { root_->makeAllImmortal(); }

} // namespace vshvm

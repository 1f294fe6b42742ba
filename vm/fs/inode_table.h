// A persistent radix tree from numbers to inodes.
#pragma once

#include "base/containers.h"
#include "base/ref.h"
#include "vm/fs/stat.h"

namespace vshvm {

struct Inode;

class InodeTable {
public:
  InodeTable();
  InodeTable(const InodeTable &other);
  InodeTable &operator=(const InodeTable &) = delete;
  ~InodeTable();

  const Inode *find(InodeId id) const;
  // The place for that number, which no other version of the table shares. It is null if it is free.
  Ref<Inode> &slot(InodeId id);
  // For a number whose slot has been taken since the table was last copied, so that nothing is left to copy.
  void erase(InodeId id) noexcept;
  void makeImmortal() const;
  // The numbers whose inodes the other table does not share. It skips the parts that they share.
  Vector<InodeId> idsNotSharedWith(const InodeTable &other) const;
  void swap(InodeTable &other) noexcept;

private:
  struct Node;
  Ref<Node> root_;
  unsigned rootShift_ = 0; // Which bits of a number choose among the root's children. 0 in a leaf.
};

} // namespace vshvm

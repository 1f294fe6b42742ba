// The lines being edited, numbered from 1, and what undoes the last change. They are kept in a randomised binary tree,
// so finding a line by its number, or the number of a line, takes logarithmic time, as does moving any run of them.
#pragma once

#include "base/chunk.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm::ed {

using LineNumber = int64_t;

class Buffer {
public:
  // Follows a line as it moves, and lapses while that is deleted or changed.
  struct Handle {
    uint32_t node = 0;
    uint64_t stamp = 0;
  };

  LineNumber size() const { return nodes_[root_].count; }
  Chunk text(LineNumber line) const { return nodes_[find(line)].text; }
  // The buffer must not change meanwhile.
  void forEach(LineNumber first, LineNumber last, llvm::function_ref<void(const Chunk &text, Handle line)> visit) const;
  Handle handleOf(LineNumber line) const;
  // 0 if it has lapsed.
  LineNumber numberOf(Handle handle) const;

  void insert(LineNumber after, Vector<Chunk> lines);
  void erase(LineNumber first, LineNumber last);
  void replace(LineNumber line, Chunk text);
  // `after` counts the lines as they are before the move.
  void move(LineNumber first, LineNumber last, LineNumber after);

  // The lines that a global command has yet to visit. Moving one takes that away.
  void select(Handle handle) { nodes_[handle.node].isSelected = true; }
  bool isSelected(Handle handle) const { return nodes_[handle.node].isSelected; }

  // What was done before can no longer be undone.
  void startChange();
  bool canUndo() const { return !steps_.empty(); }
  // It is its own inverse.
  void undo();

private:
  using NodeId = uint32_t; // 0 is the empty tree.
  struct Node {
    Chunk text;
    uint64_t stamp = 0;
    NodeId left = 0, right = 0, parent = 0;
    uint32_t count = 0;
    bool isSelected = false;
  };
  // Doing a step turns it into its own inverse.
  struct Step {
    enum class Kind : uint8_t { Splice, Move, Rewrite } kind;
    NodeId node = 0;                 // The tree to put in, or the line to rewrite.
    LineNumber after = 0, count = 0; // The lines to take out.
    LineNumber destination = 0;      // Counted without them.
    Chunk text = {};
    uint64_t stamp = 0;
  };

  NodeId find(LineNumber line) const;
  NodeId successor(NodeId node) const;
  NodeId attach(NodeId node, NodeId left, NodeId right);
  NodeId build(std::span<Chunk> lines);
  NodeId join(NodeId left, NodeId right);
  std::pair<NodeId, NodeId> split(NodeId tree, LineNumber count);
  NodeId splice(LineNumber after, LineNumber count, NodeId tree);
  void release(NodeId tree);
  void perform(Step &step);
  void record(Step step);

  Vector<Node> nodes_{1};
  Vector<NodeId> unused_;
  Vector<Step> steps_;
  NodeId root_ = 0;
  uint64_t lastStamp_ = 0, chance_ = 1;
};

} // namespace vshvm::ed

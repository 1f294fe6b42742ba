// The recursions here go only as deep as the tree.
#include "coreutils/text/ed/buffer.h"

#include <algorithm>

namespace vshvm::ed {

Buffer::NodeId Buffer::find(LineNumber line) const {
  CHECK(line >= 1 && line <= size());
  for (NodeId node = root_;;) {
    const LineNumber here = nodes_[nodes_[node].left].count + 1;
    if (line == here)
      return node;
    if (line < here) {
      node = nodes_[node].left;
    } else {
      node = nodes_[node].right;
      line -= here;
    }
  }
}

Buffer::NodeId Buffer::successor(NodeId node) const {
  if (nodes_[node].right) {
    node = nodes_[node].right;
    while (nodes_[node].left)
      node = nodes_[node].left;
    return node;
  }
  while (nodes_[node].parent && nodes_[nodes_[node].parent].right == node)
    node = nodes_[node].parent;
  return nodes_[node].parent;
}

void Buffer::forEach(LineNumber first, LineNumber last, llvm::function_ref<void(const Chunk &, Handle)> visit) const {
  for (NodeId node = first <= last ? find(first) : 0; first <= last; ++first, node = successor(node)) {
    chargeWork(2);
    visit(nodes_[node].text, {node, nodes_[node].stamp});
  }
}

Buffer::Handle Buffer::handleOf(LineNumber line) const {
  const NodeId node = find(line);
  return {node, nodes_[node].stamp};
}

LineNumber Buffer::numberOf(Handle handle) const {
  NodeId node = handle.node;
  if (!node || nodes_[node].stamp != handle.stamp)
    return 0;
  LineNumber number = nodes_[nodes_[node].left].count + 1;
  for (; nodes_[node].parent; node = nodes_[node].parent) {
    const Node &parent = nodes_[nodes_[node].parent];
    if (parent.right == node)
      number += nodes_[parent.left].count + 1;
  }
  return node == root_ ? number : 0;
}

// The result has no parent.
Buffer::NodeId Buffer::attach(NodeId node, NodeId left, NodeId right) {
  nodes_[left].parent = node;
  nodes_[right].parent = node;
  Node &top = nodes_[node];
  top.left = left;
  top.right = right;
  top.parent = 0;
  top.count = nodes_[left].count + nodes_[right].count + 1;
  return node;
}

Buffer::NodeId Buffer::build(std::span<Chunk> lines) {
  if (lines.empty())
    return 0;
  chargeWork(4);
  const size_t middle = lines.size() / 2;
  const NodeId left = build(lines.first(middle));
  auto node = static_cast<NodeId>(nodes_.size());
  if (unused_.empty()) {
    nodes_.emplace_back();
  } else {
    node = unused_.back();
    unused_.pop_back();
  }
  nodes_[node] = {std::move(lines[middle]), ++lastStamp_};
  return attach(node, left, build(lines.subspan(middle + 1)));
}

Buffer::NodeId Buffer::join(NodeId left, NodeId right) {
  if (!left || !right)
    return left ? left : right;
  chance_ = chance_ * 6364136223846793005 + 1442695040888963407; // Knuth's linear congruential generator.
  const uint64_t total = uint64_t{nodes_[left].count} + nodes_[right].count;
  if ((chance_ >> 32) * total >> 32 < nodes_[left].count)
    return attach(left, nodes_[left].left, join(nodes_[left].right, right));
  return attach(right, join(left, nodes_[right].left), nodes_[right].right);
}

std::pair<Buffer::NodeId, Buffer::NodeId> Buffer::split(NodeId tree, LineNumber count) {
  if (count == 0 || count == nodes_[tree].count) {
    nodes_[tree].parent = 0;
    return count == 0 ? std::pair(NodeId{0}, tree) : std::pair(tree, NodeId{0});
  }
  const NodeId left = nodes_[tree].left, right = nodes_[tree].right;
  if (count <= nodes_[left].count) {
    const auto [before, after] = split(left, count);
    return {before, attach(tree, after, right)};
  }
  const auto [before, after] = split(right, count - nodes_[left].count - 1);
  return {attach(tree, left, before), after};
}

// Puts the tree in place of those lines, and gives them.
Buffer::NodeId Buffer::splice(LineNumber after, LineNumber count, NodeId tree) {
  chargeWork(40);
  const auto [before, rest] = split(root_, after);
  const auto [taken, later] = split(rest, count);
  root_ = join(join(before, tree), later);
  return taken;
}

void Buffer::release(NodeId tree) {
  if (!tree)
    return;
  chargeWork(2);
  release(nodes_[tree].left);
  release(nodes_[tree].right);
  nodes_[tree] = {};
  unused_.push_back(tree);
}

void Buffer::perform(Step &step) {
  switch (step.kind) {
  case Step::Kind::Splice: {
    const LineNumber added = nodes_[step.node].count;
    step.node = splice(step.after, step.count, step.node);
    step.count = added;
    break;
  }
  case Step::Kind::Move:
    splice(step.destination, 0, splice(step.after, step.count, 0));
    std::swap(step.after, step.destination);
    break;
  case Step::Kind::Rewrite:
    chargeWork(4);
    std::swap(nodes_[step.node].text, step.text);
    std::swap(nodes_[step.node].stamp, step.stamp);
  }
}

void Buffer::record(Step step) {
  steps_.push_back(std::move(step));
  perform(steps_.back());
}

void Buffer::insert(LineNumber after, Vector<Chunk> lines) {
  if (nodes_.size() == 1)
    nodes_.reserve(lines.size() + lines.size() / 16 + 16);
  if (!lines.empty())
    record({Step::Kind::Splice, build({lines.data(), lines.size()}), after});
}

void Buffer::erase(LineNumber first, LineNumber last) {
  if (first <= last)
    record({Step::Kind::Splice, 0, first - 1, last - first + 1});
}

void Buffer::replace(LineNumber line, Chunk text) {
  record({.kind = Step::Kind::Rewrite, .node = find(line), .text = std::move(text), .stamp = ++lastStamp_});
}

void Buffer::move(LineNumber first, LineNumber last, LineNumber after) {
  const LineNumber count = last - first + 1;
  forEach(first, last, [&](const Chunk &, Handle line) { nodes_[line.node].isSelected = false; });
  if (after != first - 1 && after != last)
    record({Step::Kind::Move, 0, first - 1, count, after >= last ? after - count : after});
}

void Buffer::startChange() {
  for (const Step &step : steps_)
    if (step.kind == Step::Kind::Splice)
      release(step.node);
  steps_.clear();
}

void Buffer::undo() {
  std::reverse(steps_.begin(), steps_.end());
  for (Step &step : steps_)
    perform(step);
}

} // namespace vshvm::ed

#include "base/string_map.h"
#include "coreutils/common/inputs.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm {
namespace {

struct Node {
  std::string_view name;
  Vector<Node *> successors; // Taken from the back.
  size_t waitsFor = 0;
  bool isWritten = false;
  Node *onPathTo = nullptr;
};

// Walks back along edges from a node that is left until it meets its own path, reports that loop and cuts it.
void breakLoop(Process &proc, const Vector<Node *> &nodes) {
  for (Node *head = nullptr;;) {
    for (Node *node : nodes) {
      proc.work(1 + node->successors.size());
      const auto edge = std::find(node->successors.rbegin(), node->successors.rend(), head);
      if (node->waitsFor == 0 || (head && edge == node->successors.rend()))
        continue;
      if (!node->onPathTo) {
        node->onPathTo = std::exchange(head, node);
        continue;
      }
      --head->waitsFor;
      node->successors.erase(std::next(edge).base());
      for (bool isInLoop = true; head; head = std::exchange(head->onPathTo, nullptr)) {
        if (isInLoop)
          proc.warn(head->name);
        isInLoop &= head != node;
      }
      return;
    }
  }
}

int runTsort(Process &proc, NoOptions &, Args paths) {
  requireOperands(proc, paths, 0, 1);
  const std::string_view path = orStandardInput(paths)[0];
  const Chunk all = openInputOrDie(proc, path).readAll();
  const std::string_view text = all.view();
  constexpr ByteSet kGaps(" \t\n");
  StringMap<Node> byName;
  Vector<Node *> nodes;
  Node *before = nullptr;
  for (size_t start = 0, end = 0; (start = kGaps.skipIn(text, end)) < text.size();) {
    proc.work(16);
    end = std::min(kGaps.findIn(text, start), text.size());
    Node &node = byName[{text.data() + start, end - start}];
    if (node.name.empty())
      nodes.emplace_back(&node)->name = text.substr(start, end - start);
    if (before && before != &node) {
      before->successors.push_back(&node);
      ++node.waitsFor;
    }
    before = before ? nullptr : &node;
  }
  if (before)
    return proc.warn(quoteIfNeeded(path), ": input contains an odd number of tokens");
  // Names decide the order only among the first to be ready, and where there is a loop.
  const auto sortByName = [&](Vector<Node *> &some) {
    std::sort(some.begin(), some.end(), [&](const Node *left, const Node *right) {
      proc.work(2);
      return left->name < right->name;
    });
  };
  for (int status = 0;; breakLoop(proc, nodes)) {
    Vector<Node *> ready;
    std::copy_if(nodes.begin(), nodes.end(), std::back_inserter(ready),
                 [](const Node *node) { return node->waitsFor == 0; });
    sortByName(ready);
    for (size_t i = 0; i < ready.size(); ++i) {
      Node &node = *ready[i];
      proc.out().writeLine(node.name);
      node.isWritten = true;
      for (auto next = node.successors.rbegin(); next != node.successors.rend(); ++next)
        if (--(*next)->waitsFor == 0)
          ready.push_back(*next);
    }
    std::erase_if(nodes, [](const Node *node) { return node->isWritten; });
    if (nodes.empty())
      return status;
    if (status == 0)
      sortByName(nodes);
    status = proc.warn(quoteIfNeeded(path), ": input contains a loop:");
  }
}

} // namespace

extern constexpr Command tsortCommand = makeCommand<runTsort>(
    {.name = "tsort",
     .usage = "[FILE]",
     .summary = "Read pairs of words, and write the words so that the first of each pair comes first."});

} // namespace vshvm

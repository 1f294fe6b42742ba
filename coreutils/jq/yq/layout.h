// How the nodes of YAML documents were written. What an expression leaves alone is written that way again.
//
// A collection carries the number of its layout as its origin(), through copies and edits. A scalar cannot, so its
// layout is found by its place in its collection.
#pragma once

#include "coreutils/jq/operators.h"

namespace vshvm::jq {

// What belongs to a node's place, and stays there when another value is assigned.
struct Surroundings {
  String heading;                      // Of a document: comments and `---`.
  String commentsAbove, commentsBelow; // Whole lines.
  String commentAfter;
  String keySpelling, anchor, alias;
  bool isItem = false;
  bool isMerged = false; // It came through a `<<` key.
};

struct Layout {
  enum class Style : uint8_t { Plain, SingleQuoted, DoubleQuoted, Literal, Folded, Flow };

  Value value;
  Surroundings around;
  Style style = Style::Plain;
  uint32_t line = 0, column = 0;
  String spelling; // Of a plain scalar.
  String tag;
  Vector<uint32_t> children; // The layout of each item or member of `value`.
  Vector<uint32_t> merged;   // The aliases of its `<<` key.
};

// Number 0 is the layout of a node that has none.
class Layouts {
public:
  Layouts() : all_(1) {}

  Layout &operator[](uint32_t number) { return all_[number]; }
  const Layout &operator[](uint32_t number) const { return all_[number]; }
  uint32_t add(Layout layout = {});

  // The layout of the place of a collection's child, where `own` is that of the collection.
  uint32_t entry(uint32_t own, const Value &collection, size_t position) const;
  // The layout of a value in that place.
  uint32_t body(uint32_t entry, const Value &value) const { return value.origin() ? value.origin() : entry; }

  // These are the builtins that `translation.cpp` calls. They give an Error if they fail.
  Value attribute(const Value &root, const Value &path, std::string_view name) const;
  Value setAttribute(Value root, const Value &path, std::string_view name, std::string_view text);
  Value renameKey(Value root, const Value &path, const Value &name);
  // `flags` are those after `*`.
  Value merge(Value left, const Value &right, std::string_view flags);

private:
  void adopt(Value &collection, uint32_t number);
  uint32_t descend(Value *&place, std::span<const Value> keys);
  void mergeInto(Value &left, uint32_t leftEntry, const Value &right, uint32_t rightEntry, std::string_view flags);

  Vector<Layout> all_;
};

// What a plain scalar means in YAML 1.2.
Value resolveScalar(std::string_view text);
bool looksLikeTimestamp(std::string_view text);
// As "!!int".
std::string_view standardTag(const Value &value);

} // namespace vshvm::jq

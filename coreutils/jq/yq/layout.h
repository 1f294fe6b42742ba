// How the nodes of documents were written. What an expression leaves alone is written that way again.
//
// A value that was read carries the number of its layout as its origin(), wherever it is moved, and a collection keeps
// it through edits. The layout of a collection also has one for the place of each child, which stays when another value
// is assigned there.
#pragma once

#include "base/ref.h"
#include "coreutils/jq/operators.h"

#include <deque>

namespace vshvm::jq {

enum class Style : uint8_t { Plain, SingleQuoted, DoubleQuoted, Literal, Folded, Flow };

// What few nodes have.
struct Notes : Counted {
  String heading;                      // Of a document: comments and `---`.
  String commentsAbove, commentsBelow; // Whole lines.
  String commentAfter;
  String tag, anchor, alias;
  uint32_t anchorId = 0; // Of its anchor, or of the one that its alias was read with. A name can be used twice.
  uint32_t target = 0;   // Of an alias: the layout of what it stands for.
  // Of a mapping with a `<<` key: the layouts of the aliases there and of that key, and how many keys come before it.
  Vector<uint32_t> merged;
  uint32_t mergeKey = 0, mergePosition = 0;
  uint32_t key = 0;  // Of a member whose key is a collection: the layout of that.
  Value repeatedKey; // Of a mapping: one that it had twice, and keeps once; or null.
};

class Layout {
public:
  const Notes &notes() const {
    static const Notes kNone;
    return notes_ ? *notes_ : kNone;
  }
  Notes &editNotes();

  Value value;
  Vector<uint32_t> children; // The place of each item or member of `value`.
  uint32_t line = 0, column = 0;
  std::optional<uint32_t> itemPosition;
  Style style = Style::Plain;
  std::optional<Style> keyStyle;
  bool wasPlain = false; // It was read as a string with no quotes.
  bool isInline = false; // TOML had it after an equals sign.
  bool isMerged = false; // It came through a `<<` key.

private:
  Ref<Notes> notes_;
};

// A value in a place. Where both say how to write it, this chooses as yq does on an assignment.
struct Placed {
  Style style() const;
  std::string_view tag() const;
  std::string_view alias() const { return value.origin() ? std::string_view(own.notes().alias) : ""; }
  std::string_view commentAfter() const;
  // Whether it is a string that was read with no quotes, whatever it looks like.
  bool wasPlain() const { return body.wasPlain && value.origin() && value.isString() && value.hasSameText(body.value); }
  bool isTimestamp() const;

  const Value &value;
  const Layout &place;
  const Layout &own;  // Its origin's, or without one its place's.
  const Layout &body; // The same, but for an alias that of its target.
};

// Number 0 is the layout of a node that has none. A layout never moves.
class Layouts {
public:
  Layouts() : all_(1) {}

  Layout &operator[](uint32_t number) { return all_[number]; }
  const Layout &operator[](uint32_t number) const { return all_[number]; }
  uint32_t add(Layout layout = {});
  // Makes the layout that of the value, and gives the value with that origin.
  Value attach(Value value, uint32_t number);
  // Of the value's origin, which it is given if it has none.
  Layout &layoutFor(Value &value);
  // For a document of which only some values have a layout: gives one to each collection above those.
  void attachAbove(Value &value);

  Placed root(const Value &value) const { return placed(value, value.origin()); }
  Placed placed(const Value &value, uint32_t place) const;
  Placed child(const Placed &parent, size_t position) const;
  // The layout of the place of a collection's child, where `body` is that of the collection.
  uint32_t placeOf(const Layout &body, const Value &collection, size_t position) const;
  // The number of Placed::body.
  uint32_t bodyOf(const Value &value, uint32_t place) const;

  // How the key of a member in that place is written, if anything says.
  std::optional<Style> keyStyleOf(const Value &key, const Layout &place) const;
  // An Error if the value is a mapping that has lost a member to a repeated key, and otherwise null.
  Value checkKeys(const Value &value) const;
  // The same for all that is in it too.
  Value checkAllKeys(const Value &value) const;

  // These are the builtins that `translation.cpp` calls. They give an Error if they fail.
  Value attribute(const Value &root, const Value &path, std::string_view name) const;
  Value setAttribute(Value root, const Value &path, std::string_view name, std::string_view text);
  // `names` has the new name for some keys of the mapping at that path.
  Value renameKeys(Value root, const Value &path, const Value &names);
  // `flags` are those after `*`.
  Value merge(Value left, const Value &right, std::string_view flags);
  // Of two collections of one kind.
  Value join(Value left, const Value &right);
  // Each has the type and the quotes that it was written with.
  Value keys(const Value &collection);
  // The text of a computed key. If the mapping lacks it, notes how it is to be written should it be added.
  Value nameOfKey(const Value &mapping, const Value &key);
  Value sortKeys(const Value &mapping);
  // Pairs of a key and a value as a mapping, which is laid out as `model` where it has the same keys.
  Value fromPairs(const Value &pairs, const Value &model);

  // In aliases.cpp.
  // An alias, with that layout, of a value with that body.
  Value makeAlias(uint32_t number, const Value &target, uint32_t body);
  // Adds what its `<<` key brings to a mapping's own members, and attaches it.
  Value addMerged(const Value &ownMembers, uint32_t number);
  // Each alias holds a copy of its anchor's value. This passes an edit of either on to all that share it.
  Value followAliases(const Value &root);

  bool hasAliases = false;
  Value repeatedKey; // Of any mapping.

private:
  uint32_t addCombined(const Placed &node);
  void adopt(Value &collection, uint32_t number);
  uint32_t descend(Value *&place, std::span<const Value> keys);
  bool isAlone(const Value &collection, uint32_t number) const;
  void mergeInto(Value &left, uint32_t leftPlace, const Placed &right, std::string_view flags);

  bool hidesEdits_ = false;              // Some layout has taken on an edited value, so the two no longer differ.
  Value newKeyStyles_ = Value::object(); // A Style for each name. A short key in an object has no room for an origin.
  std::deque<Layout, Allocator<Layout>> all_;
};

// Whether `other` is a mapping, and the first has each of its keys.
bool hasAllKeys(const Value &mapping, const Value &other);
// Each line of the text as a comment, and back.
String withCommentMarks(std::string_view text);
String withoutCommentMarks(std::string_view comments);

} // namespace vshvm::jq

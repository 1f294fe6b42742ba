#include "coreutils/jq/yq/layout.h"

#include "base/sizes.h"
#include "base/switches.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/yq/scalars.h"
#include "text/prefix.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

constexpr std::string_view kStyleNames[] = {"", "single", "double", "literal", "folded", "flow"};

size_t positionOf(const Value &collection, const Value &key) {
  if (collection.isObject() && key.isString())
    return collection.positionOf(key);
  if (!collection.isArray() || !key.isNumber())
    return kNotFound;
  const size_t position = toSize(toInteger(key.number()) + (key.number() < 0 ? collection.size() : 0));
  return position < collection.size() ? position : kNotFound;
}

// Whether an item that was not in the array as it was read stands in place of one that was.
bool replacesItem(const Layout &layout, const Value &array, size_t position) {
  constexpr size_t kLongestSearched = 1000;
  if (position >= layout.children.size() || array.size() < layout.children.size())
    return false;
  if (array.size() > kLongestSearched)
    return array.size() == layout.children.size();
  chargeWork(array.size() / 4);
  const auto isOld = [&](const Value &item) { return item.origin() && item.origin() == layout.children[position]; };
  return std::none_of(array.items().begin(), array.items().end(), isOld);
}

// Whether what the layout says of style suits the value.
bool suits(const Layout &layout, const Value &value) {
  return layout.value.kind() == value.kind() && (!value.isContainer() || layout.value.size() > 0);
}

void setComments(Notes &notes, bool isRoot, std::string_view name, std::string_view text) {
  const String comments = withCommentMarks(text);
  if (name[0] == 'c' || name[0] == 'h')
    (isRoot ? notes.heading : notes.commentsAbove) = comments;
  if (name[0] == 'c' || name[0] == 'f')
    notes.commentsBelow = comments;
  if (name[0] == 'c' || name[0] == 'l') {
    notes.commentAfter = trim(comments);
    std::replace(notes.commentAfter.begin(), notes.commentAfter.end(), '\n', ' ');
  }
}

void setTag(Value &value, Layout &layout, std::string_view tag) {
  if (tag.starts_with("!!") && !value.isContainer()) {
    const Value text = toText(value);
    value = tag == "!!str" ? text : resolveScalar(text.text());
    layout.wasPlain = false;
  }
  layout.editNotes().tag = tag == standardTag(value) ? "" : tag;
}

void dropAlias(Layout &layout) {
  if (layout.notes().alias.empty())
    return;
  layout.editNotes().alias.clear();
  layout.editNotes().anchorId = 0;
}

} // namespace

Notes &Layout::editNotes() {
  if (!notes_)
    notes_ = makeRef<Notes>();
  return notes_.edit();
}

Style Placed::style() const {
  if (place.style != Style::Plain && suits(place, value) && !isTimestamp())
    return place.style;
  return suits(body, value) ? body.style : Style::Plain;
}

std::string_view Placed::tag() const {
  if (body.value.kind() == value.kind() && !body.notes().tag.empty())
    return body.notes().tag;
  const std::string_view kept = place.notes().tag;
  return place.value.kind() == value.kind() && !kept.starts_with("!!") ? kept : "";
}

std::string_view Placed::commentAfter() const {
  // That of a block collection is on the line of its key.
  const bool isCarried = (!value.isContainer() || own.style == Style::Flow) && !own.notes().commentAfter.empty();
  return (isCarried ? own : place).notes().commentAfter;
}

bool Placed::isTimestamp() const { return wasPlain() && looksLikeTimestamp(value.text()); }

uint32_t Layouts::add(Layout layout) {
  chargeWork(16 + layout.children.size());
  all_.push_back(std::move(layout));
  return all_.size() - 1;
}

Value Layouts::attach(Value value, uint32_t number) {
  value.setOrigin(number);
  all_[number].value = value;
  return value;
}

Layout &Layouts::layoutFor(Value &value) {
  if (!value.origin())
    value.setOrigin(add());
  Layout &layout = all_[value.origin()];
  if (!value.isContainer()) // A second owner would make each edit of a collection copy it.
    layout.value = value;
  return layout;
}

void Layouts::attachAbove(Value &value) {
  checkStack();
  if (!value.isContainer())
    return;
  Vector<uint32_t> children;
  for (size_t position = 0; position < value.size(); ++position) {
    chargeWork(4);
    attachAbove(value.editChild(position));
    children.push_back(value.child(position).origin());
    if (value.isArray() && children.back())
      all_[children.back()].itemPosition = position;
  }
  if (!value.origin() && std::all_of(children.begin(), children.end(), [](uint32_t child) { return child == 0; }))
    return;
  const uint32_t number = value.origin() ? value.origin() : add();
  all_[number].children = std::move(children);
  value = attach(value.take(), number);
}

uint32_t Layouts::bodyOf(const Value &value, uint32_t place) const {
  if (!value.origin())
    return all_[place].notes().alias.empty() ? place : 0;
  const uint32_t target = all_[value.origin()].notes().target;
  return target ? target : value.origin();
}

Placed Layouts::placed(const Value &value, uint32_t place) const {
  return {value, all_[place], all_[value.origin() ? value.origin() : place], all_[bodyOf(value, place)]};
}

Placed Layouts::child(const Placed &parent, size_t position) const {
  return placed(parent.value.child(position), placeOf(parent.body, parent.value, position));
}

uint32_t Layouts::placeOf(const Layout &body, const Value &collection, size_t position) const {
  const bool isAlike = body.value.kind() == collection.kind() && body.children.size() == body.value.size();
  if (collection.isObject()) {
    const size_t original = isAlike ? body.value.positionOf(collection.members()[position].key) : kNotFound;
    return original == kNotFound ? 0 : body.children[original];
  }
  const uint32_t carried = collection[position].origin();
  const std::optional<uint32_t> original = all_[carried].itemPosition;
  const bool wasHere = isAlike && original && *original < body.children.size() && body.children[*original] == carried;
  if (isAlike && !wasHere && replacesItem(body, collection, position))
    return body.children[position];
  return original ? carried : 0;
}

std::optional<Style> Layouts::keyStyleOf(const Value &key, const Layout &place) const {
  const Value *noted = place.keyStyle || place.line ? nullptr : newKeyStyles_.find(key);
  return noted ? static_cast<Style>(toInteger(noted->number())) : place.keyStyle;
}

Value Layouts::nameOfKey(const Value &mapping, const Value &key) {
  Value name = toText(key);
  if (mapping.isObject() && mapping.find(name))
    return name;
  const Style style = key.isString() ? root(key).style() : Style::Plain;
  if (key.isNumber() || key.isBoolean() || style == Style::SingleQuoted || style == Style::DoubleQuoted)
    newKeyStyles_.place(name) = Value(static_cast<int>(style));
  else
    newKeyStyles_.erase(name);
  return name;
}

Value Layouts::checkKeys(const Value &value) const {
  if (repeatedKey.isNull() || !value.isObject())
    return {};
  const Value &key = root(value).body.notes().repeatedKey;
  if (key.isNull() || !value.find(key))
    return {};
  return raise("a mapping has the key ", toJson(key), " twice, and the result would lack one");
}

Value Layouts::checkAllKeys(const Value &value) const {
  if (repeatedKey.isNull() || !value.isContainer())
    return {};
  checkStack();
  chargeWork(4 + value.size());
  Value error = checkKeys(value);
  for (size_t position = 0; position < value.size() && !error.isError(); ++position)
    error = checkAllKeys(value.child(position));
  return error;
}

// One layout that says all that a value's and its place's do.
uint32_t Layouts::addCombined(const Placed &node) {
  Layout layout = node.place;
  layout.children = node.body.children;
  layout.value = node.value.isContainer() ? node.body.value : node.value;
  layout.style = node.style();
  layout.wasPlain = node.wasPlain();
  layout.isInline = node.body.isInline;
  if (&node.place != &node.body &&
      (&node.place.notes() != &node.body.notes() || &node.place.notes() != &node.own.notes())) {
    dropAlias(layout);
    Notes &notes = layout.editNotes();
    notes.tag = node.tag();
    notes.commentAfter = node.commentAfter();
    notes.target = 0;
    notes.merged = node.body.notes().merged;
    notes.repeatedKey = node.body.notes().repeatedKey;
    notes.mergeKey = node.body.notes().mergeKey;
    notes.mergePosition = node.body.notes().mergePosition;
    if (!node.alias().empty()) {
      notes.alias = node.alias();
      notes.anchorId = node.own.notes().anchorId;
    }
  }
  return add(std::move(layout));
}

// Makes layout `number`, which has the places of the collection's children, that of the collection as it now is. Each
// child gets a layout that nothing else shares.
void Layouts::adopt(Value &collection, uint32_t number) {
  const Placed node{collection, all_[number], all_[number], all_[number]};
  Vector<uint32_t> children;
  for (size_t position = 0; position < collection.size(); ++position) {
    children.push_back(addCombined(child(node, position)));
    if (collection.isArray())
      all_[children.back()].itemPosition = position;
  }
  for (size_t position = 0; position < collection.size(); ++position)
    collection.editChild(position).setOrigin(children[position]);
  all_[number].children = std::move(children);
  collection = attach(collection.take(), number);
}

// Moves `place` along the keys, and gives a layout that is its origin and its place's; or 0 if there is no such place.
uint32_t Layouts::descend(Value *&place, std::span<const Value> keys) {
  hidesEdits_ = true;
  uint32_t number = place->origin();
  if (!number || all_[number].notes().target || !place->isContainer())
    place->setOrigin(number = addCombined(root(*place)));
  for (const Value &key : keys) {
    chargeWork(8);
    const size_t position = positionOf(*place, key);
    if (position == kNotFound)
      return 0;
    const uint32_t slot = placeOf(all_[number], *place, position);
    const size_t original = place->isObject() && slot ? all_[number].value.positionOf(key) : position;
    const Vector<uint32_t> &children = all_[number].children;
    if (!slot || original >= children.size() || children[original] != slot)
      adopt(*place, number);
    uint32_t &childNumber = all_[number].children[place->isObject() ? all_[number].value.positionOf(key) : position];
    place = &place->editChild(position);
    // A scalar may have copies elsewhere, which must not change with it.
    if (place->origin() != childNumber || all_[childNumber].notes().target || !place->isContainer())
      place->setOrigin(childNumber = addCombined(placed(*place, childNumber)));
    number = childNumber;
  }
  return number;
}

Value Layouts::attribute(const Value &root, const Value &path, std::string_view name) const {
  Value value = root;
  uint32_t number = root.origin();
  for (const Value &key : path.items()) {
    const size_t position = positionOf(value, key);
    number = position == kNotFound ? 0 : placeOf(all_[bodyOf(value, number)], value, position);
    value = position == kNotFound ? Value() : value.child(position);
  }
  const Placed node = placed(value, number);
  const Notes &notes = node.place.notes();
  if (name == "style")
    return Value(
        kStyleNames[static_cast<size_t>(value.isContainer() && !value.size() ? node.body.style : node.style())]);
  if (name == "tag")
    return Value::fromBytes(node.isTimestamp() ? "!!timestamp" : node.tag());
  if (name == "anchor" || name == "alias")
    return Value(name == "anchor" ? std::string_view(notes.anchor) : node.alias());
  if (name == "line" || name == "column")
    return Value(name == "line" ? node.own.line : node.own.column);
  if (name.starts_with('h'))
    return Value::fromBytes(withoutCommentMarks(concat(notes.heading, notes.commentsAbove)));
  return Value::fromBytes(
      withoutCommentMarks(name.starts_with('f') ? std::string_view(notes.commentsBelow) : node.commentAfter()));
}

Value Layouts::setAttribute(Value root, const Value &path, std::string_view name, std::string_view text) {
  Value *place = &root;
  const uint32_t number = descend(place, path.items());
  Layout &layout = all_[number];
  if (!number || name.empty())
    return root;
  if (name == "style") {
    const auto *style = std::find(std::begin(kStyleNames), std::end(kStyleNames), text == "tagged" ? "" : text);
    if (style == std::end(kStyleNames))
      return raise("unknown style ", text);
    layout.style = static_cast<Style>(style - kStyleNames);
    if (text == "tagged")
      layout.editNotes().tag = standardTag(*place);
    if (layout.style != Style::Plain && layout.style != Style::Flow && !place->isContainer())
      *place = toText(*place);
    if (place->isContainer() && !suits(layout, *place))
      adopt(*place, number);
  } else if (name == "tag" || name == "type") {
    setTag(*place, layout, text);
    if (place->isContainer() && !suits(layout, *place))
      adopt(*place, number);
  } else if (name == "anchor") {
    layout.editNotes().anchor = text;
  } else if (name == "alias") {
    dropAlias(layout);
    layout.editNotes().alias = text;
  } else if (name == "explode") {
    if (!layout.notes().anchor.empty() || !layout.notes().alias.empty() || !layout.notes().merged.empty()) {
      Notes &notes = layout.editNotes();
      notes.anchor = notes.alias = "";
      notes.anchorId = 0;
      notes.merged.clear();
    }
  } else {
    setComments(layout.editNotes(), path.size() == 0, name, text);
    if (const uint32_t mergeKey = layout.notes().mergeKey; mergeKey && text.empty()) // No path leads to it.
      setComments(all_[mergeKey].editNotes(), false, name, text);
  }
  if (!place->isContainer())
    *place = attach(place->take(), number);
  return root;
}

Value Layouts::renameKeys(Value root, const Value &path, const Value &names) {
  Value *place = &root;
  const uint32_t number = descend(place, path.items());
  if (!number || !place->isObject())
    return root;
  dropAlias(all_[number]);
  Value renamed = Value::object(place->size());
  Vector<uint32_t> children;
  for (size_t position = 0; position < place->size(); ++position) {
    chargeWork(8);
    const Value &key = place->members()[position].key;
    const Value *given = names.find(key);
    const Value name = given ? toText(*given) : key;
    if (!given && renamed.find(name)) // One that is renamed takes the place of its namesake.
      continue;
    uint32_t child = placeOf(all_[number], *place, position);
    if (!name.hasSameText(key)) {
      child = add(all_[child]);
      all_[child].keyStyle.reset();
      all_[child].isMerged = false;
    }
    renamed.place(name) = place->child(position);
    children.resize(renamed.size());
    children[renamed.positionOf(name)] = child;
  }
  all_[number].children = std::move(children);
  *place = attach(std::move(renamed), number);
  return root;
}

Value Layouts::merge(Value left, const Value &right, std::string_view flags) {
  hidesEdits_ = true;
  const uint32_t number = isAlone(left, left.origin()) ? left.origin() : addCombined(root(left));
  mergeInto(left, number, root(right), flags);
  return left;
}

// Whether that layout is the collection's as it now is, and nothing else has the collection. Both can then be changed
// in place, so a fold of many merges takes linear time.
bool Layouts::isAlone(const Value &collection, uint32_t number) const {
  const Layout &layout = all_[number];
  return takesQuickPaths() && collection.isContainer() && collection.ownerCount() == 2 &&
         collection.isIdenticalTo(layout.value) && layout.children.size() == collection.size() &&
         !layout.notes().target;
}

// The layout of the left is its alone, and says all that its origin does.
void Layouts::mergeInto(Value &left, uint32_t leftPlace, const Placed &right, std::string_view flags) {
  checkStack();
  chargeWork(16);
  Layout &layout = all_[leftPlace];
  for (const auto part : {&Notes::heading, &Notes::commentsAbove, &Notes::commentAfter})
    if (const String &comment = right.place.notes().*part; !comment.empty())
      layout.editNotes().*part = comment;
  const bool appends = left.isArray() && contains(flags, '+');
  const bool replaces = (!right.alias().empty() && equals(left, right.value)) || left.kind() != right.value.kind() ||
                        !(left.isObject() || appends || (left.isArray() && contains(flags, 'd')));
  if (replaces && contains(flags, 'n') && !left.isNull())
    return;
  dropAlias(layout);
  layout.isMerged = false;
  if (replaces) {
    left = right.value;
    if (!left.origin() && right.place.line)
      left.setOrigin(addCombined(right));
    return;
  }
  if (!isAlone(left, leftPlace))
    adopt(left, leftPlace);
  layout.value = {};
  for (size_t position = 0; position < right.value.size(); ++position) {
    const Value key = left.isObject() ? right.value.members()[position].key : Value(position);
    const Placed theirs = child(right, position);
    if (const size_t mine = appends ? kNotFound : positionOf(left, key); mine != kNotFound) {
      if (theirs.place.isMerged && equals(left.child(mine), theirs.value))
        continue;
      Value &target = left.editChild(mine);
      if (!isAlone(target, layout.children[mine]))
        layout.children[mine] = addCombined(placed(target, layout.children[mine]));
      mergeInto(target, layout.children[mine], theirs, flags);
    } else if (!contains(flags, '?')) {
      const uint32_t copy = addCombined(theirs);
      Value added = theirs.value;
      added.setOrigin(copy);
      all_[copy].isMerged = false;
      layout.children.push_back(copy);
      if (left.isObject()) {
        left.place(key) = std::move(added);
      } else {
        all_[copy].itemPosition = left.size();
        left.push(std::move(added));
      }
    }
  }
  layout.value = left;
}

// The sum is a new collection: it is no alias, and the members that it gains are its own.
Value Layouts::join(Value left, const Value &right) {
  left.setOrigin(bodyOf(left, 0));
  if (left.isObject() && !all_[left.origin()].notes().merged.empty()) {
    const uint32_t number = addCombined(root(left));
    adopt(left, number);
    for (const Member &member : right.members())
      if (const size_t position = left.positionOf(member.key); position != kNotFound)
        all_[all_[number].children[position]].isMerged = false;
  }
  return apply(Operator::Add, std::move(left), right);
}

Value Layouts::keys(const Value &collection) {
  const Placed node = root(collection);
  Value keys = Value::array(collection.size());
  for (size_t position = 0; position < collection.size(); ++position) {
    chargeWork(8);
    if (collection.isArray()) {
      keys.push(Value(position));
      continue;
    }
    Value key = collection.members()[position].key;
    const Layout &place = child(node, position).place;
    const std::optional<Style> style = keyStyleOf(key, place);
    if (style == Style::Flow)
      key = all_[place.notes().key].value;
    if (style == Style::Plain && key.text() != "<<")
      key = resolveScalar(key.text());
    if (style == Style::SingleQuoted || style == Style::DoubleQuoted) {
      const uint32_t number = add();
      all_[number].style = *style;
      key = attach(key.take(), number);
    }
    keys.push(std::move(key));
  }
  return keys;
}

// An alias stays one, and a `<<` key is sorted with the others.
Value Layouts::sortKeys(const Value &mapping) {
  const Placed node = root(mapping);
  Vector<Member> members(mapping.members().begin(), mapping.members().end());
  std::sort(members.begin(), members.end(), [](const Member &left, const Member &right) {
    chargeWork(2);
    return left.key.text() < right.key.text();
  });
  Value sorted = Value::object(members.size());
  for (const Member &member : members)
    sorted.place(member.key) = member.value;
  sorted.setOrigin(mapping.origin());
  if (!node.alias().empty() || node.body.notes().merged.empty())
    return sorted;
  uint32_t keysBefore = 0;
  for (size_t position = 0; position < mapping.size(); ++position)
    if (mapping.members()[position].key.text() < "<<" && !child(node, position).place.isMerged)
      ++keysBefore;
  if (keysBefore != node.body.notes().mergePosition) {
    sorted.setOrigin(add(node.body));
    all_[sorted.origin()].editNotes().mergePosition = keysBefore;
  }
  return sorted;
}

Value Layouts::fromPairs(const Value &pairs, const Value &model) {
  const Layout &old = all_[model.isObject() ? bodyOf(model, 0) : 0];
  const uint32_t number = add(old);
  Vector<uint32_t> &children = all_[number].children;
  children.clear();
  Value mapping = Value::object(pairs.size());
  for (const Value &pair : pairs.items()) {
    chargeWork(8);
    if (!pair.isArray() || pair.size() != 2)
      return invalidKey(pair);
    const Value name = toText(pair[0]);
    mapping.place(name) = pair[1];
    if (mapping.size() == children.size())
      continue;
    const size_t original = old.value.isObject() ? old.value.positionOf(name) : kNotFound;
    Layout place = all_[original == kNotFound ? 0 : old.children[original]];
    place.isMerged = place.isMerged && equals(place.value, pair[1]);
    const Style style = pair[0].isString() ? root(pair[0]).style() : Style::Plain;
    if (pair[0].isContainer()) {
      place.keyStyle = Style::Flow;
      place.editNotes().key = addCombined(root(pair[0]));
      attach(pair[0], place.notes().key);
    } else if (!pair[0].isString() || style == Style::SingleQuoted || style == Style::DoubleQuoted) {
      place.keyStyle = style;
    }
    children.push_back(place.keyStyle || original != kNotFound ? add(std::move(place)) : 0);
  }
  return attach(std::move(mapping), number);
}

String withoutCommentMarks(std::string_view comments) {
  String text;
  for (std::string_view line : split(comments, '\n'))
    if (takePrefix(line, "# ") || takePrefix(line, '#'))
      append(text, text.empty() ? "" : "\n", line);
  return text;
}

String withCommentMarks(std::string_view text) {
  String comments;
  for (const std::string_view line : split(text, '\n'))
    if (!line.empty())
      append(comments, line[0] == '#' ? "" : "# ", line, '\n');
  return comments;
}

} // namespace vshvm::jq

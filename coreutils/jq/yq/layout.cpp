#include "coreutils/jq/yq/layout.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "text/prefix.h"
#include "text/sizes.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace vshvm::jq {
namespace {

constexpr std::string_view kStyleNames[] = {"", "single", "double", "literal", "folded", "flow"};

size_t positionOf(const Value &collection, const Value &key) {
  if (collection.isObject() && key.isString())
    if (const Value *found = collection.find(key))
      return (found - collection.slots()) / 2;
  if (!collection.isArray() || !key.isNumber())
    return kNotFound;
  const size_t position = toSize(toInteger(key.number()) + (key.number() < 0 ? collection.size() : 0));
  return position < collection.size() ? position : kNotFound;
}

// Where an item was in the array as it was read.
size_t originalPosition(const Value &original, const Value &array, size_t position) {
  if (position < original.size() && equals(original[position], array[position]))
    return position;
  constexpr size_t kLongestSearched = 1000;
  for (size_t other = 0; original.size() <= kLongestSearched && other < original.size(); ++other)
    if (chargeWork(1); equals(original[other], array[position]))
      return other;
  // Then it was edited where it stands, unless the item that stood there has moved.
  const auto isOld = [&](const Value &item) { return equals(item, original[position]); };
  const bool wasEdited =
      original.size() == array.size() &&
      (original.size() > kLongestSearched || std::none_of(array.items().begin(), array.items().end(), isOld));
  return wasEdited ? position : kNotFound;
}

Value withoutMarks(std::string_view comments) {
  String text;
  for (std::string_view line : split(comments, '\n'))
    if (takePrefix(line, "# ") || takePrefix(line, '#'))
      append(text, text.empty() ? "" : "\n", line);
  return Value::fromBytes(text);
}

String withMarks(std::string_view text) {
  String comments;
  for (const std::string_view line : split(text, '\n'))
    if (!line.empty())
      append(comments, line[0] == '#' ? "" : "# ", line, '\n');
  return comments;
}

void setComments(Surroundings &around, bool isRoot, std::string_view name, std::string_view text) {
  const String comments = withMarks(text);
  if (name[0] == 'c' || name[0] == 'h')
    (isRoot ? around.heading : around.commentsAbove) = comments;
  if (name[0] == 'c' || name[0] == 'f')
    around.commentsBelow = comments;
  if (name[0] == 'c' || name[0] == 'l') {
    around.commentAfter = trim(comments);
    std::replace(around.commentAfter.begin(), around.commentAfter.end(), '\n', ' ');
  }
}

void setTag(Value &value, Layout &layout, std::string_view tag) {
  if (tag.starts_with("!!") && !value.isContainer()) {
    const bool isSpelt = !layout.spelling.empty() && value.isIdenticalTo(layout.value);
    const Value text = isSpelt ? Value(layout.spelling) : toText(value);
    value = tag == "!!str" ? text : resolveScalar(text.text());
  }
  layout.tag = tag == standardTag(value) ? "" : tag;
}

} // namespace

uint32_t Layouts::add(Layout layout) {
  chargeWork(16 + layout.children.size());
  all_.push_back(std::move(layout));
  return all_.size() - 1;
}

uint32_t Layouts::entry(uint32_t own, const Value &collection, size_t position) const {
  const Layout &layout = all_[own];
  const uint32_t carried = collection.isArray() ? collection[position].origin() : 0;
  const bool isAlike = layout.value.kind() == collection.kind() && layout.children.size() == layout.value.size();
  const size_t original = !isAlike                ? kNotFound
                          : collection.isObject() ? positionOf(layout.value, collection.members()[position].key)
                          : position < layout.children.size() && layout.children[position] == carried
                              ? position
                              : originalPosition(layout.value, collection, position);
  return original != kNotFound ? layout.children[original] : all_[carried].around.isItem ? carried : 0;
}

// Makes layout `number` that of the collection as it now is, with layouts for its children that nothing else shares.
void Layouts::adopt(Value &collection, uint32_t number) {
  const uint32_t source = body(number, collection);
  Layout copy = all_[source];
  copy.around = all_[number].around;
  copy.children.clear();
  for (size_t position = 0; position < collection.size(); ++position)
    copy.children.push_back(add(all_[entry(source, collection, position)]));
  collection.setOrigin(number);
  copy.value = collection;
  all_[number] = std::move(copy);
}

// Moves `place` along the keys, and gives a layout that is its alone; or 0 if there is no such place.
uint32_t Layouts::descend(Value *&place, std::span<const Value> keys) {
  uint32_t number = place->origin() ? place->origin() : add();
  for (;; keys = keys.subspan(1)) {
    chargeWork(8);
    const size_t position = keys.empty() ? kNotFound : positionOf(*place, keys[0]);
    if (place->isContainer() &&
        (place->origin() != number || (position != kNotFound && !entry(number, *place, position))))
      adopt(*place, number);
    if (position == kNotFound)
      return keys.empty() ? number : 0;
    number = entry(number, *place, position);
    place = &place->editChild(position);
    if (!number) // NaN is not even equal to itself.
      return 0;
  }
}

Value Layouts::attribute(const Value &root, const Value &path, std::string_view name) const {
  Value value = root;
  uint32_t number = root.origin();
  for (const Value &key : path.items()) {
    const size_t position = positionOf(value, key);
    number = position == kNotFound ? 0 : entry(body(number, value), value, position);
    value = position == kNotFound ? Value() : value.child(position);
  }
  const Layout &layout = all_[body(number, value)];
  const Surroundings &around = all_[number].around;
  if (name == "style")
    return Value(kStyleNames[static_cast<size_t>(layout.style)]);
  if (name == "tag") {
    const bool isAsRead = layout.value.kind() == value.kind();
    return Value::fromBytes(!isAsRead                             ? ""
                            : looksLikeTimestamp(layout.spelling) ? "!!timestamp"
                                                                  : std::string_view(layout.tag));
  }
  if (name == "anchor" || name == "alias")
    return Value(name == "anchor" ? around.anchor : around.alias);
  if (name == "line" || name == "column")
    return Value(name == "line" ? layout.line : layout.column);
  return withoutMarks(name.starts_with('h')   ? concat(around.heading, around.commentsAbove)
                      : name.starts_with('f') ? around.commentsBelow
                                              : around.commentAfter);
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
    layout.style = static_cast<Layout::Style>(style - kStyleNames);
    if (text == "tagged")
      layout.tag = standardTag(*place);
    if (layout.style != Layout::Style::Plain && layout.style != Layout::Style::Flow && !place->isContainer())
      *place = toText(*place);
  } else if (name == "tag" || name == "type") {
    setTag(*place, layout, text);
  } else if (name == "anchor" || name == "alias") {
    (name == "anchor" ? layout.around.anchor : layout.around.alias) = text;
  } else if (name == "explode") {
    layout.around.anchor = layout.around.alias = "";
    layout.merged.clear();
  } else {
    setComments(layout.around, path.size() == 0, name, text);
  }
  if (!place->isContainer() && !place->isIdenticalTo(layout.value)) {
    layout.value = *place;
    layout.spelling.clear();
  }
  return root;
}

Value Layouts::renameKey(Value root, const Value &path, const Value &name) {
  Value *place = &root;
  const uint32_t number = path.size() ? descend(place, path.items().first(path.size() - 1)) : 0;
  const size_t target = number && place->isObject() ? positionOf(*place, path.items().back()) : kNotFound;
  if (target == kNotFound)
    return root;
  Value renamed = Value::object(place->size());
  Vector<uint32_t> children;
  for (size_t position = 0; position < place->size(); ++position) {
    chargeWork(8);
    const Value &key = place->members()[position].key;
    if (position != target && equals(key, name))
      continue;
    renamed.place(position == target ? name : key) = place->child(position);
    children.push_back(entry(number, *place, position));
    if (position == target) {
      children.back() = add(all_[children.back()]);
      all_[children.back()].around.keySpelling.clear();
    }
  }
  renamed.setOrigin(number);
  all_[number].children = std::move(children);
  all_[number].value = *place = std::move(renamed);
  return root;
}

Value Layouts::merge(Value left, const Value &right, std::string_view flags) {
  mergeInto(left, add(all_[left.origin()]), right, right.origin(), flags);
  return left;
}

// The layout of the left is its alone.
void Layouts::mergeInto(Value &left, uint32_t leftEntry, const Value &right, uint32_t rightEntry,
                        std::string_view flags) {
  checkStack();
  chargeWork(16);
  for (const auto part : {&Surroundings::heading, &Surroundings::commentsAbove, &Surroundings::commentAfter})
    if (const String &comment = all_[rightEntry].around.*part; !comment.empty())
      all_[leftEntry].around.*part = comment;
  const bool appends = left.isArray() && contains(flags, '+');
  if (left.kind() != right.kind() || !(left.isObject() || appends || (left.isArray() && contains(flags, 'd')))) {
    if (contains(flags, 'n') && !left.isNull())
      return;
    Layout &layout = all_[leftEntry];
    const Layout &other = all_[rightEntry];
    layout.style = layout.style == Layout::Style::Plain || left.kind() != right.kind() ? other.style : layout.style;
    layout.spelling = other.spelling;
    layout.tag = other.tag;
    layout.around.alias.clear();
    layout.value = other.value;
    left = right;
    return;
  }
  adopt(left, leftEntry);
  all_[leftEntry].around.alias.clear();
  for (size_t position = 0; position < right.size(); ++position) {
    const Value key = right.isObject() ? right.members()[position].key : Value(position);
    const uint32_t theirs = entry(body(rightEntry, right), right, position);
    if (const size_t mine = appends ? kNotFound : positionOf(left, key); mine != kNotFound) {
      mergeInto(left.editChild(mine), all_[leftEntry].children[mine], right.child(position), theirs, flags);
    } else if (!contains(flags, '?')) {
      right.isObject() ? void(left.place(key) = right.child(position)) : left.push(right[position]);
      const uint32_t copy = add(all_[theirs]);
      all_[leftEntry].children.push_back(copy);
    }
  }
  all_[leftEntry].value = left;
}

Value resolveScalar(std::string_view text) {
  const auto isAnyOf = [&](std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), text) != words.end();
  };
  if (isAnyOf({"", "~", "null", "Null", "NULL"}))
    return {};
  if (isAnyOf({"true", "True", "TRUE", "false", "False", "FALSE"}))
    return Value(toLower(text[0]) == 't');
  if (isDigit(text[0]) && contains(text, '_')) {
    String digits(text);
    std::erase(digits, '_');
    const Value number = resolveScalar(digits);
    return number.isNumber() ? number : Value::fromBytes(text);
  }
  if (uint64_t number = 0; text.size() > 2 && (text.starts_with("0x") || text.starts_with("0o")))
    if (const auto [end, error] = std::from_chars(text.begin() + 2, text.end(), number, text[1] == 'x' ? 16 : 8);
        end == text.end() && error == std::errc())
      return Value(number);
  const std::optional<Value> number = isDigit(text.back()) || text.back() == '.' ? parseNumber(text) : std::nullopt;
  return number ? *number : Value::fromBytes(text);
}

bool looksLikeTimestamp(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  constexpr size_t kDateSize = 10;
  const std::string_view shape = text.size() == kDateSize ? kShape.substr(0, kDateSize) : kShape;
  return text.size() >= shape.size() && std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char c) {
           return wanted == '0' ? isDigit(c) : c == wanted || (wanted == 'T' && c == ' ');
         });
}

std::string_view standardTag(const Value &value) {
  constexpr std::string_view kTags[] = {"!!null", "!!bool", "!!bool", "!!int", "!!str", "!!seq", "!!map"};
  if (value.isNumber() && (value.isLiteral() ? value.text().find_first_of(".eE") != kNotFound
                                             : value.places() || std::floor(value.number()) != value.number()))
    return "!!float";
  return kTags[static_cast<size_t>(value.kind())];
}

} // namespace vshvm::jq

// Properties, INI, shell variables, CSV and TSV.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/yq/scalars.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

// Calls `use` with each scalar and its path, which `extend` makes from its parent's and its key.
template <class Extend, class Use>
void forEachLeaf(const Layouts &layouts, const Placed &node, std::string_view path, const Extend &extend,
                 const Use &use) {
  checkStack();
  chargeWork(8 + path.size());
  const Value &value = node.value;
  if (!value.isContainer())
    return use(path, node);
  for (size_t position = 0; position < value.size(); ++position)
    forEachLeaf(layouts, layouts.child(node, position),
                extend(path, value.isArray() ? Value(position) : value.members()[position].key), extend, use);
}

void appendPropertyText(String &out, std::string_view text, std::string_view special) {
  constexpr std::string_view kControls = "\n\r\t\f";
  chargeWork(text.size());
  for (const char c : text)
    if (contains(kControls, c))
      append(out, '\\', "nrtf"[kControls.find(c)]);
    else
      out.append(contains(special, c), '\\') += c;
}

// With the equals signs in line.
void appendIniPairs(String &out, const Value &section) {
  size_t width = 0;
  for (const Member &member : section.members())
    width = std::max(width, member.value.isContainer() ? 0 : member.key.text().size());
  for (const Member &member : section.members())
    if (chargeWork(8 + width); !member.value.isContainer())
      out.append(member.key.text()).append(width - member.key.text().size(), ' ') +=
          concat(" = ", toText(member.value).text(), '\n');
}

bool appendRow(String &out, const Value &row, char separator) {
  for (const Value &field : row.items()) {
    if (field.isContainer())
      return false;
    const Value text = toText(field);
    chargeWork(8 + text.text().size());
    const std::string_view quote = text.text().find_first_of(concat("\"\n\r", separator)) == kNotFound ? "" : "\"";
    out.append(&field != row.slots(), separator) += quote;
    for (const char c : text.text())
      out.append(c == '"' ? 2 : 1, c);
    out += quote;
  }
  out += '\n';
  return true;
}

} // namespace

Value toProperties(const Value &value, const Layouts &layouts, const FormatStyle &style) {
  String out;
  const auto extend = [&](std::string_view path, const Value &key) {
    return key.isNumber() && style.hasArrayBrackets ? concat(path, '[', toText(key).text(), ']')
                                                    : concat(path, path.empty() ? "" : ".", toText(key).text());
  };
  const Placed root = layouts.root(value);
  forEachLeaf(layouts, root, "", extend, [&](std::string_view path, const Placed &leaf) {
    const String comments =
        withCommentMarks(withoutCommentMarks(concat(leaf.place.notes().commentsAbove, leaf.commentAfter())));
    if (!comments.empty())
      append(out, out.empty() ? "" : "\n", comments);
    appendPropertyText(out, path, "\\ :=");
    appendPropertyText(out += style.propertySeparator, toText(leaf.value).text(), "\\");
    out += '\n';
  });
  return Value::fromBytes(out += root.place.keyStyle ? "" : root.place.notes().commentsBelow);
}

Value toShellVariables(const Value &value, const Layouts &layouts) {
  String out;
  const auto extend = [](std::string_view path, const Value &key) {
    String name = concat(path, path.empty() ? "" : "_", toText(key).text());
    std::replace_if(
        name.begin(), name.end(), [](char c) { return !isNameChar(c); }, '_');
    return name.insert(0, isDigit(name[0]), '_');
  };
  forEachLeaf(layouts, layouts.root(value), "", extend, [&](std::string_view path, const Placed &leaf) {
    const Value spelt = toText(leaf.value);
    const std::string_view text = spelt.text();
    const std::string_view quote = std::all_of(text.begin(), text.end(), isNameChar) ? "" : "'";
    append(out, path.empty() ? "value" : path, '=', quote);
    chargeWork(text.size());
    for (const char c : text)
      out += c == '\'' ? R"('"'"')" : std::string_view(&c, 1);
    append(out, quote, '\n');
  });
  return Value(out);
}

Value toIni(const Value &value) {
  if (!value.isObject())
    return raise("INI encoder supports only MappingNode at the root level, got ", standardTag(value));
  String out;
  appendIniPairs(out, value);
  for (const Member &member : value.members())
    if (member.value.isObject())
      appendIniPairs(out += concat(out.empty() ? "[" : "\n[", member.key.text(), "]\n"), member.value);
  return Value(out);
}

// A row, a list of rows, or a list of objects with the first one's keys as a header.
Value toDelimited(const Value &value, char separator) {
  if (!value.isArray())
    return raise("csv encoding only works for arrays, got: ", standardTag(value));
  String text;
  Value header = Value::array();
  const bool hasRows = value.isArray() && value.size() && value[0].isContainer();
  if (hasRows && value[0].isObject()) {
    for (const Member &member : value[0].members())
      header.push(member.key);
    appendRow(text, header, separator);
  }
  for (Value row : hasRows ? value.items() : std::span(&value, 1)) {
    if (hasRows && row.isObject()) {
      const Value object = std::exchange(row, Value::array());
      for (const Value &key : header.items())
        row.push(object.find(key) ? *object.find(key) : Value(""));
    }
    if (!row.isArray() || !appendRow(text, row, separator))
      return raise("csv encoding only works for arrays of scalars, of such arrays, or of flat objects");
  }
  return Value(text);
}

} // namespace vshvm::jq

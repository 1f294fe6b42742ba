// TOML, properties, INI, shell variables, CSV and TSV.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

String tomlKey(const Value &key) {
  const std::string_view text = key.text();
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return isNameChar(c) || c == '-'; })
             ? String(text)
             : toJson(key);
}

void appendTomlValue(String &out, const Value &value) {
  checkStack();
  chargeWork(8);
  if (value.isString() && looksLikeTimestamp(value.text()) &&
      value.text().find_first_not_of("0123456789-:.+TZ") == kNotFound)
    return append(out, value.text());
  if (!value.isContainer())
    return append(out, value.isNull() ? R"("")" : toJson(value));
  out += value.isArray() ? '[' : '{';
  for (size_t position = 0; position < value.size(); ++position) {
    append(out, position ? ", " : "", value.isObject() ? concat(tomlKey(value.members()[position].key), " = ") : "");
    appendTomlValue(out, value.child(position));
  }
  out += value.isArray() ? ']' : '}';
}

bool isTableList(const Value &value) {
  return value.isArray() && value.size() &&
         std::all_of(value.items().begin(), value.items().end(), [](const Value &item) { return item.isObject(); });
}

void appendTomlTable(String &out, const Value &table, std::string_view prefix) {
  checkStack();
  const auto isPair = [](const Member &member) { return !member.value.isObject() && !isTableList(member.value); };
  for (const Member &member : table.members()) {
    if (isPair(member) && !member.value.isNull()) {
      appendTomlValue(out += concat(tomlKey(member.key), " = "), member.value);
      out += '\n';
    }
  }
  for (const Member &member : table.members()) {
    const String name = concat(prefix, tomlKey(member.key));
    const bool isList = member.value.isArray();
    for (const Value &inner : isPair(member) ? std::span<const Value>()
                              : isList       ? member.value.items()
                                             : std::span(&member.value, 1)) {
      chargeScan(name.size());
      if (isList || !inner.size() || std::any_of(inner.members().begin(), inner.members().end(), isPair))
        append(out, out.empty() || isList ? "" : "\n", isList ? "[[" : "[", name, isList ? "]]\n" : "]\n");
      appendTomlTable(out, inner, concat(name, '.'));
    }
  }
}

// Calls `use` with each scalar and its path, which `extend` makes from its parent's and its key.
template <class Extend, class Use>
void forEachLeaf(const Value &value, std::string_view path, const Extend &extend, const Use &use) {
  checkStack();
  chargeWork(8 + path.size());
  if (!value.isContainer())
    return use(path, toText(value).text());
  for (size_t position = 0; position < value.size(); ++position)
    forEachLeaf(value.child(position), extend(path, value.isArray() ? Value(position) : value.members()[position].key),
                extend, use);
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

Value toToml(const Value &value) {
  String text;
  value.isObject() ? appendTomlTable(text, value, "") : appendTomlValue(text, value);
  return Value(text += value.isObject() ? "" : "\n");
}

Value toProperties(const Value &value, const FormatStyle &style) {
  String out;
  const auto extend = [&](std::string_view path, const Value &key) {
    return key.isNumber() && style.hasArrayBrackets ? concat(path, '[', toText(key).text(), ']')
                                                    : concat(path, path.empty() ? "" : ".", toText(key).text());
  };
  forEachLeaf(value, "", extend, [&](std::string_view path, std::string_view text) {
    appendPropertyText(out, path, "\\ :=");
    appendPropertyText(out += style.propertySeparator, text, "\\");
    out += '\n';
  });
  return Value(out);
}

Value toShellVariables(const Value &value) {
  String out;
  const auto extend = [](std::string_view path, const Value &key) {
    String name = concat(path, path.empty() ? "" : "_", toText(key).text());
    std::replace_if(
        name.begin(), name.end(), [](char c) { return !isNameChar(c); }, '_');
    return name.insert(0, isDigit(name[0]), '_');
  };
  forEachLeaf(value, "", extend, [&](std::string_view path, std::string_view text) {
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

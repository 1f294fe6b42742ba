// TOML, properties, CSV and TSV.
#include "coreutils/jq/yq/document.h"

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
        append(out, out.empty() ? "" : "\n", isList ? "[[" : "[", name, isList ? "]]\n" : "]\n");
      appendTomlTable(out, inner, concat(name, '.'));
    }
  }
}

void appendProperties(String &out, const Value &value, std::string_view path) {
  checkStack();
  chargeWork(8 + path.size() / Meter::kBytesPerWork);
  if (!value.isContainer())
    return append(out, path, path.empty() ? "" : " = ", toText(value).text(), '\n');
  for (size_t position = 0; position < value.size(); ++position)
    appendProperties(out, value.child(position),
                     concat(path, path.empty() ? "" : ".",
                            toText(value.isArray() ? Value(position) : value.members()[position].key).text()));
}

bool appendRow(String &out, const Value &row, char separator) {
  for (const Value &field : row.items()) {
    if (field.isContainer())
      return false;
    const Value text = field.isNull() ? Value("") : toText(field);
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
  value.isObject()  ? appendTomlTable(text, value, "")
  : value.isArray() ? appendTomlValue(text, value)
                    : append(text, toText(value).text());
  return Value(text += value.isObject() ? "" : "\n");
}

Value toProperties(const Value &value) {
  String text;
  appendProperties(text, value, "");
  return Value(text);
}

// A row, a list of rows, or a list of objects with the first one's keys as a header.
Value toDelimited(const Value &value, char separator) {
  if (!value.isContainer())
    return Value(concat(toText(value).text(), '\n'));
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
        row.push(object.get(key.text()));
    }
    if (!row.isArray() || !appendRow(text, row, separator))
      return raise("csv encoding only works for arrays of scalars, of such arrays, or of flat objects");
  }
  return Value(text);
}

} // namespace vshvm::jq

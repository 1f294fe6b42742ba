// CSV, TSV, properties and INI.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/paths.h"
#include "coreutils/jq/yq/scalars.h"
#include "text/prefix.h"

namespace vshvm::jq {
namespace {

// False if a quote is not closed.
bool takeField(std::string_view &rest, char separator, String &field) {
  for (bool isQuoted = takePrefix(rest, '"'); isQuoted; field.append(isQuoted, '"')) {
    const size_t end = rest.find('"');
    if (end == kNotFound)
      return false;
    chargeScan(end);
    field += rest.substr(0, end);
    rest.remove_prefix(end + 1);
    isQuoted = takePrefix(rest, '"');
  }
  const char stops[] = {separator, '\r', '\n'};
  const std::string_view plain = rest.substr(0, rest.find_first_of(stops, 0, std::size(stops)));
  chargeWork(8 + plain.size());
  field += plain;
  rest.remove_prefix(plain.size());
  return true;
}

// Up to one of `stops` that has no backslash before it.
String takeEscaped(std::string_view &rest, std::string_view stops) {
  String text;
  while (!rest.empty() && !contains(stops, rest[0])) {
    chargeWork(1);
    if (takePrefix(rest, "\\\n") || takePrefix(rest, "\\\r\n")) {
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
      continue;
    }
    const size_t size = rest[0] != '\\' || rest.size() == 1 ? 1 : rest[1] == 'u' ? 6 : 2;
    const std::string_view part = rest.substr(0, size);
    const Value decoded = size > 1 ? parseJson(concat('"', part, '"')) : Value();
    text += decoded.isString() ? decoded.text() : part.substr(size > 1);
    rest.remove_prefix(part.size());
  }
  return text;
}

} // namespace

Value readDelimited(std::string_view text, char separator) {
  Vector<Value> header;
  Value rows = Value::array();
  for (size_t line = 1; !text.empty(); ++line) {
    chargeWork(1);
    if (takePrefix(text, "\r\n") || takePrefix(text, '\n') || takePrefix(text, '\r'))
      continue;
    Vector<Value> fields;
    do {
      String field;
      if (!takeField(text, separator, field))
        return raise("parse error on line ", line, ": extraneous or missing \" in quoted-field");
      fields.push_back(header.empty() ? Value::fromBytes(field) : resolveScalar(field));
    } while (takePrefix(text, separator));
    if (header.empty()) {
      header = std::move(fields);
    } else if (fields.size() != header.size()) {
      return raise("record on line ", line, ": wrong number of fields");
    } else {
      Value row = Value::object(header.size());
      for (size_t column = 0; column < header.size(); ++column)
        row.place(header[column]) = fields[column].take();
      rows.push(std::move(row));
    }
    --line; // Its end is counted above.
  }
  return rows;
}

Value readProperties(std::string_view text, Layouts &layouts) {
  String comments;
  Value root = Value::object();
  const auto skip = [&](const char *set) { text.remove_prefix(std::min(text.find_first_not_of(set), text.size())); };
  while (skip(" \t\r\n"), !text.empty()) {
    chargeWork(8);
    if (contains("#!", text[0])) {
      const std::string_view line = text.substr(0, text.find('\n'));
      append(comments, trim(concat('#', line.substr(1))), '\n');
      text.remove_prefix(line.size());
      continue;
    }
    const String key = takeEscaped(text, "=: \t\r\n");
    skip(" \t");
    if (takePrefix(text, '=') || takePrefix(text, ':'))
      skip(" \t");
    Value path = Value::array();
    for (const std::string_view part : split(key, '.'))
      path.push(isAllDigits(part) && path.size() ? resolveScalar(part) : Value::fromBytes(part));
    Value value = Value::fromBytes(takeEscaped(text, "\r\n"));
    if (!comments.empty())
      layouts.layoutFor(value).editNotes().commentsAbove.swap(comments);
    if (Value error = updatePath(root, path, Operator::Replace, value); error.isError())
      return error;
  }
  if (!comments.empty())
    layouts.layoutFor(root).editNotes().commentsBelow = comments;
  return root;
}

Value readIni(std::string_view text) {
  Value root = Value::object();
  Value *section = &root;
  for (std::string_view line : split(text, '\n')) {
    chargeWork(16 + line.size());
    if (line = trim(line); line.empty() || contains("#;", line[0]))
      continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      section = &root.place(Value::fromBytes(line.substr(1, line.size() - 2)));
      *section = section->isObject() ? section->take() : Value::object();
      continue;
    }
    const size_t equals = line.find_first_of("=:");
    if (equals == kNotFound)
      return raise("failed to parse INI content: key-value delimiter not found: ", line);
    const std::string_view value = trim(line.substr(equals + 1));
    const bool isQuoted = value.size() > 1 && contains("\"'", value[0]) && value.back() == value[0];
    section->place(Value::fromBytes(trim(line.substr(0, equals)))) = Value::fromBytes(
        isQuoted ? value.substr(1, value.size() - 2) : trim(value.substr(0, value.find_first_of("#;"))));
  }
  return root;
}

} // namespace vshvm::jq

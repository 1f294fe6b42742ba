// @csv, @base64 and the rest.
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/json_printer.h"
#include "text/base64.h"
#include "text/markup.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <cmath>

namespace vshvm::jq {
namespace {

using namespace std::string_view_literals;

// Appends the text, with each of `special` replaced by the entry in the same position of `replacements`.
void appendReplacing(String &out, std::string_view text, std::string_view special,
                     std::initializer_list<std::string_view> replacements) {
  const ByteSet set(special);
  chargeWork(text.size() / 4);
  for (size_t found = 0; (found = set.findIn(text)) != kNotFound; text.remove_prefix(found + 1))
    out.append(text.substr(0, found)).append(replacements.begin()[special.find(text[found])]);
  out += text;
}

Value formatRow(const Value &row, bool isCsv) {
  if (!row.isArray())
    return typeError(row, isCsv ? "cannot be csv-formatted, only array" : "cannot be tsv-formatted, only array");
  String line;
  for (const Value &field : row.items()) {
    chargeWork(4);
    if (&field != row.slots())
      line += isCsv ? ',' : '\t';
    if (field.isContainer())
      return typeError(field, "is not valid in a csv row");
    if (field.isString() && isCsv) {
      appendReplacing(line += '"', field.text(), "\"\0"sv, {R"("")", "\\0"});
      line += '"';
    } else if (field.isString()) {
      appendReplacing(line, field.text(), "\t\r\n\\\0"sv, {"\\t", "\\r", "\\n", "\\\\", "\\0"});
    } else if (!field.isNull() && !(field.isNumber() && std::isnan(field.number()))) {
      line += toText(field).text();
    }
  }
  return Value(line);
}

Value formatForShell(const Value &input) {
  String line;
  for (const Value &word : input.isArray() ? input.items() : std::span(&input, 1)) {
    chargeWork(4);
    line += line.empty() ? "" : " ";
    if (word.isContainer())
      return typeError(word, "can not be escaped for shell");
    const std::string_view quote = word.isString() ? "'" : "";
    appendReplacing(line += quote, toText(word).text(), "'\0"sv, {"'\\''", "\\0"});
    line += quote;
  }
  return Value(line);
}

Value encodeUri(std::string_view text) {
  String encoded;
  for (const char c : text) {
    chargeWork(1);
    if (isAlnum(c) || contains("-_.~", c))
      encoded += c;
    else
      encoded += {'%', "0123456789ABCDEF"[(c >> 4) & 15], "0123456789ABCDEF"[c & 15]};
  }
  return Value(encoded);
}

Value decodeUri(const Value &input) {
  String decoded;
  std::string_view text = input.text();
  for (; !text.empty(); text.remove_prefix(text[0] == '%' ? 3 : 1)) {
    chargeWork(1);
    if (text[0] == '%' && (text.size() < 3 || hexValue(text[1]) < 0 || hexValue(text[2]) < 0))
      break;
    decoded += text[0] == '%' ? static_cast<char>(hexValue(text[1]) * 16 + hexValue(text[2])) : text[0];
  }
  return text.empty() && isValidUtf8(decoded) ? Value(decoded) : typeError(input, "is not a valid uri encoding");
}

Value decodeBase64Text(const Value &input) {
  const std::string_view digits = input.text().substr(0, input.text().find('='));
  String bytes(digits.size(), '\0');
  if (const char *end = decodeBase64(bytes.data(), digits))
    return Value::fromBytes(textBetween(bytes.data(), end));
  for (const char digit : digits)
    if (base64Value(digit) < 0)
      return typeError(input, "is not valid base64 data");
  return typeError(input, "trailing base64 byte found");
}

Value format(NativeCall call) {
  if (!call.argument().isString())
    return typeError(call.argument(), "is not a valid format");
  const std::string_view name = call.argument().text();
  if (name == "csv" || name == "tsv")
    return formatRow(call.input, name == "csv");
  if (name == "sh")
    return formatForShell(call.input);
  if (name == "json")
    return Value(toJson(call.input));
  const Value text = toText(call.input);
  if (name == "uri")
    return encodeUri(text.text());
  if (name == "urid")
    return decodeUri(text);
  if (name == "base64d")
    return decodeBase64Text(text);
  String out;
  if (name == "html") {
    chargeWork(text.text().size() / 4);
    out = escapeMarkup<String>(text.text(), {.apostrophe = "&apos;", .nul = "\\0"});
  } else if (name == "base64") {
    out.resize(base64Size(text.text().size()));
    encodeBase64(out.data(), text.text());
  } else {
    return name == "text" ? text : raise(name, " is not a valid format");
  }
  return Value(out);
}

constexpr Native kNatives[] = {{"format", 1, format}};

} // namespace

std::span<const Native> formatNatives() { return kNatives; }

} // namespace vshvm::jq

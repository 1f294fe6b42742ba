// Natives for strings, and conversions to and from them.
#include "coreutils/jq/builtins/builtins.h"

#include "base/pacer.h"
#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "text/utf8.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

constexpr std::string_view kCannotExplode = "explode input must be a string";

Value toNumber(NativeCall call) {
  if (call.input.isNumber())
    return call.input;
  const std::optional<Value> number = call.input.isString() ? parseNumber(call.input.text()) : std::nullopt;
  return number ? *number : typeError(call.input, "cannot be parsed as a number");
}

Value toBoolean(NativeCall call) {
  if (call.input.isString() && (call.input.text() == "true" || call.input.text() == "false"))
    return Value(call.input.text() == "true");
  return call.input.isBoolean() ? call.input : typeError(call.input, "cannot be parsed as a boolean");
}

Value fromJson(NativeCall call) {
  return call.input.isString() ? parseJson(call.input.text()) : typeError(call.input, "only strings can be parsed");
}

Value byteLength(NativeCall call) {
  return call.input.isString() ? Value(call.input.text().size())
                               : typeError(call.input, "only strings have UTF-8 byte length");
}

enum Sides : uint8_t { kStart = 1, kEnd = 2, kBoth = kStart | kEnd };

template <Sides kSide> Value hasAffix(NativeCall call) {
  if (!call.input.isString() || !call.argument().isString())
    return raise(kSide == kEnd ? "endswith" : "startswith", "() requires string inputs");
  const std::string_view text = call.input.text(), affix = call.argument().text();
  chargeScan(affix.size());
  return Value(kSide == kEnd ? text.ends_with(affix) : text.starts_with(affix));
}

Value partOf(const Value &string, std::string_view part) {
  const size_t start = part.data() - string.text().data();
  return string.part(start, start + part.size());
}

template <Sides kSides> Value trimAffix(NativeCall call) {
  if (Value found = hasAffix<kSides>(call); found.isError())
    return found;
  std::string_view text = call.input.text();
  const std::string_view affix = call.argument().text();
  if (kSides & kStart && text.starts_with(affix))
    text.remove_prefix(affix.size());
  if (kSides & kEnd && text.ends_with(affix))
    text.remove_suffix(affix.size());
  return text.size() == call.input.text().size() ? call.input : partOf(call.input, text);
}

// Unicode's White_Space, which unlike [[:space:]] has the spaces that do not break.
bool isWhiteSpace(char32_t code) {
  return isInClass(code, CharClass::Space) || std::u32string_view(U"\x85\xA0\u2007\u202F").find(code) != kNotFound;
}

template <Sides kSides> Value trimSpace(NativeCall call) {
  if (!call.input.isString())
    return raise("trim input must be a string");
  std::string_view text = call.input.text();
  for (Pacer pacer; kSides & kStart && !text.empty() && isWhiteSpace(decodeUtf8(text).code); pacer.step())
    text.remove_prefix(decodeUtf8(text).length);
  for (Pacer pacer; kSides & kEnd && !text.empty() && isWhiteSpace(decodeUtf8Before(text, text.size()).code);
       pacer.step())
    text.remove_suffix(decodeUtf8Before(text, text.size()).length);
  return partOf(call.input, text);
}

template <void (*kAppend)(String &, std::string_view, bool)> Value changeCase(NativeCall call) {
  if (!call.input.isString())
    return raise(kCannotExplode);
  String changed;
  kAppend(changed, call.input.text(), false);
  return Value(changed);
}

Value explode(NativeCall call) {
  if (!call.input.isString())
    return raise(kCannotExplode);
  std::string_view text = call.input.text();
  Value codes = Value::array(countCharacters(text));
  while (!text.empty()) {
    chargeWork(1);
    const Character character = decodeUtf8(text);
    codes.push(Value(static_cast<uint32_t>(character.code)));
    text.remove_prefix(character.length);
  }
  return codes;
}

Value implode(NativeCall call) {
  if (!call.input.isArray())
    return raise("implode input must be an array");
  String text;
  for (const Value &item : call.input.items()) {
    chargeWork(2);
    if (!item.isNumber() || std::isnan(item.number()))
      return typeError(item, "can't be imploded, unicode codepoint needs to be numeric");
    const int64_t code = toInteger(item.number());
    const bool isValid = code >= 0 && code <= kLastCodePoint && (code < 0xD800 || code > 0xDFFF);
    appendUtf8(text, isValid ? code : kReplacementCharacter);
  }
  return Value(text);
}

Value splitAtText(NativeCall call) {
  if (!call.input.isString() || !call.argument().isString())
    return raise("split input and separator must be strings");
  return splitText(call.input.text(), call.argument().text());
}

constexpr Native kNatives[] = {
    {"tostring", 0, [](NativeCall call) { return toText(call.input); }},
    {"tojson", 0, [](NativeCall call) { return Value(toJson(call.input)); }},
    {"tonumber", 0, toNumber},
    {"toboolean", 0, toBoolean},
    {"fromjson", 0, fromJson},
    {"utf8bytelength", 0, byteLength},
    {"startswith", 1, hasAffix<kStart>},
    {"endswith", 1, hasAffix<kEnd>},
    {"ltrimstr", 1, trimAffix<kStart>},
    {"rtrimstr", 1, trimAffix<kEnd>},
    {"trimstr", 1, trimAffix<kBoth>},
    {"ltrim", 0, trimSpace<kStart>},
    {"rtrim", 0, trimSpace<kEnd>},
    {"trim", 0, trimSpace<kBoth>},
    {"ascii_downcase", 0, changeCase<appendLowerCase>},
    {"ascii_upcase", 0, changeCase<appendUpperCase>},
    {"explode", 0, explode},
    {"implode", 0, implode},
    {"split", 1, splitAtText},
};

} // namespace

std::span<const Native> stringNatives() { return kNatives; }

} // namespace vshvm::jq

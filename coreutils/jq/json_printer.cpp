#include "coreutils/jq/json_printer.h"

#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/operators.h"
#include "text/json.h"
#include "text/scan.h"
#include "text/utf8.h"
#include "vm/kernel/streams.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

constexpr ByteSet kPlainBytes = [] {
  ByteSet set;
  set.addRange(' ', '~');
  set.remove('"');
  set.remove('\\');
  return set;
}();

// The part of Writer that the printer needs, for a string.
class StringSink {
public:
  char *reserve(size_t size) {
    if (text_.size() - used_ < size) {
      chargeScan(used_);
      text_.resize(std::max(2 * text_.size(), used_ + size + kLongestNumber));
    }
    return text_.data() + used_;
  }
  void commit(const char *end) { used_ = end - text_.data(); }
  String finish() {
    text_.resize(used_);
    return std::move(text_);
  }

private:
  String text_;
  size_t used_ = 0;
};

template <class Sink> class JsonPrinter {
public:
  JsonPrinter(Sink &out, const JsonStyle &style) : out_(out), style_(style) {}

  void print(const Value &value, size_t depth) {
    if (depth > kDeepestJson) [[unlikely]]
      return write("<skipped: too deep>");
    if (value.isContainer() && value.size())
      return printContainer(value, depth);
    startColor(static_cast<size_t>(value.kind()));
    switch (value.kind()) {
    case Kind::False: write("false"); break;
    case Kind::True: write("true"); break;
    case Kind::String: printString(value.text()); break;
    case Kind::Array: write("[]"); break;
    case Kind::Object: write("{}"); break;
    case Kind::Number:
      if (value.isLiteral())
        write(value.text());
      else
        out_.commit(formatNumber(out_.reserve(kLongestNumber), value));
      break;
    default: write("null");
    }
    endColor();
  }

private:
  static constexpr size_t kKeyColor = 7;

  [[gnu::always_inline]] void write(std::string_view text) {
    out_.commit(std::copy(text.begin(), text.end(), out_.reserve(text.size())));
  }

  [[gnu::noinline]] void writeEscape(std::string_view parameters) {
    write("\33[");
    write(parameters);
    write("m");
  }
  void startColor(size_t color) {
    if (style_.palette) [[unlikely]]
      writeEscape((*style_.palette)[color]);
  }
  void endColor() {
    if (style_.palette) [[unlikely]]
      writeEscape("0");
  }

  void punctuate(char mark, const Value &container) {
    startColor(static_cast<size_t>(container.kind()));
    write({&mark, 1});
    endColor();
  }

  void startLine(size_t depth) {
    if (!style_.pretty)
      return;
    const size_t width = depth * style_.indentWidth;
    char *out = out_.reserve(width + 1);
    *out = '\n';
    out_.commit(std::fill_n(out + 1, width, style_.indentation));
  }

  void printString(std::string_view text) {
    constexpr size_t kStep = 4096;
    char *out = out_.reserve(std::min(text.size(), kStep) * kJsonEscapeGrowth + 2);
    *out++ = '"';
    while (text.size() > kStep) {
      const size_t whole = kStep - incompleteSuffixLength(text.substr(0, kStep));
      out_.commit(escapeJson(out, text.substr(0, whole), style_.asciiOnly));
      text.remove_prefix(whole);
      out = out_.reserve(kStep * kJsonEscapeGrowth + 1);
      chargeScan(kStep);
    }
    const char *plain = text.begin();
    while (text.size() <= Value::kLongestShort && plain < text.end() && kPlainBytes.has(*plain))
      *out++ = *plain++;
    if (plain < text.end())
      out = escapeJson(out, textBetween(plain, text.end()), style_.asciiOnly);
    *out++ = '"';
    out_.commit(out);
  }

  [[gnu::noinline]] void printKey(const Value &key, const Value &object) {
    startColor(kKeyColor);
    printString(key.text());
    endColor();
    punctuate(':', object);
    if (style_.pretty)
      write(" ");
  }

  void printContainer(const Value &container, size_t depth) {
    checkStack();
    chargeWork(4 * container.size());
    const bool isObject = container.isObject();
    const Value sorted = isObject && style_.sortKeys ? sortedByKey(container) : Value();
    const Value &contents = sorted.isNull() ? container : sorted;
    punctuate(isObject ? '{' : '[', container);
    for (size_t index = 0; index < contents.size(); ++index) {
      if (index)
        punctuate(',', container);
      startLine(depth + 1);
      if (isObject)
        printKey(contents.members()[index].key, container);
      print(contents.child(index), depth + 1);
    }
    startLine(depth);
    punctuate(isObject ? '}' : ']', container);
  }

  Sink &out_;
  const JsonStyle &style_;
};

} // namespace

void printJson(Writer &out, const Value &value, const JsonStyle &style) { JsonPrinter(out, style).print(value, 0); }

String toJson(const Value &value, const JsonStyle &style) {
  StringSink sink;
  JsonPrinter(sink, style).print(value, 0);
  return sink.finish();
}

Value toText(const Value &value) {
  constexpr std::string_view kCased[][5] = {
      {"null", "Null", "NULL", "~", ""}, {"false", "False", "FALSE"}, {"true", "True", "TRUE"}};
  if (value.kind() < Kind::Number)
    return Value(kCased[static_cast<size_t>(value.kind())][static_cast<size_t>(value.casing())]);
  if (char digits[kLongestNumber]; value.isNumber() && !value.isLiteral())
    return Value(textBetween(digits, formatNumber(digits, value)));
  return value.isString() ? value : Value(toJson(value));
}

String abbreviate(const Value &value) {
  constexpr size_t kLongest = 29;
  String text = toJson(value);
  if (text.size() <= kLongest)
    return text;
  const String ending = value.isNumber() ? String("...") : concat("...", text.back());
  text.resize(kLongest - ending.size());
  text.resize(text.size() - incompleteSuffixLength(text));
  return text += ending;
}

} // namespace vshvm::jq

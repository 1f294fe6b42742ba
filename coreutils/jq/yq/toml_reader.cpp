// TOML 1.0. Dates and times are read as strings. The libraries for it sort keys, and allocate past the meter.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/number.h"
#include "text/json.h"
#include "text/prefix.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <charconv>

namespace vshvm::jq {
namespace {

struct Malformed {
  std::string_view problem;
};

class TomlReader {
public:
  explicit TomlReader(std::string_view text) : text_(text), rest_(text) {}

  Value read() {
    Value root = Value::object();
    Vector<Value> table;
    while (skipSpace(true), !rest_.empty()) {
      if (const bool isListed = take("[["); isListed || take("[")) {
        table = readKeys(isListed ? "]]" : "]");
        startTable(root, table, isListed);
      } else {
        readPair(descend(root, table));
      }
      if (skipSpace(false); !rest_.empty() && !take("\n"))
        throw Malformed{"expected the end of the line"};
    }
    return root;
  }

  size_t line() const { return countByte({text_.data(), rest_.data()}, '\n') + 1; }

private:
  bool take(std::string_view text) { return takePrefix(rest_, text); }
  std::string_view takeUntil(size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skipSpace(bool acrossLines) {
    chargeWork(4);
    while (takeUntil(rest_.find_first_not_of(acrossLines ? " \t\r\n" : " \t\r")), rest_.starts_with('#'))
      takeUntil(rest_.find('\n'));
  }

  // A list of tables stands for its last.
  static Value &descend(Value &root, std::span<const Value> keys) {
    Value *table = &root;
    chargeWork(keys.size());
    for (const Value &key : keys) {
      table = &table->place(key);
      if (table->isNull())
        *table = Value::object();
      if (table->isArray() && table->size())
        table = &table->editItems().back();
      if (!table->isObject())
        throw Malformed{"a key that has a value is used as a table"};
    }
    return *table;
  }

  static void startTable(Value &root, std::span<const Value> keys, bool isListed) {
    if (isListed) {
      Value &list = descend(root, keys.first(keys.size() - 1)).place(keys.back());
      if (!list.isNull() && !list.isArray())
        throw Malformed{"a key that has a value is used as a list of tables"};
      (list.isNull() ? list = Value::array() : list).push(Value::object());
    }
    descend(root, keys);
  }

  Vector<Value> readKeys(std::string_view ending) {
    Vector<Value> keys;
    do {
      skipSpace(false);
      size_t size = 0;
      while (size < rest_.size() && (isNameChar(rest_[size]) || rest_[size] == '-'))
        ++size;
      keys.push_back(size ? Value(takeUntil(size)) : readString());
      skipSpace(false);
    } while (take("."));
    if (!take(ending))
      throw Malformed{ending == "=" ? "expected = after a key" : "expected ] after the name of a table"};
    return keys;
  }

  void readPair(Value &table) {
    const Vector<Value> keys = readKeys("=");
    Value &place = descend(table, std::span(keys).first(keys.size() - 1)).place(keys.back());
    if (!place.isNull())
      throw Malformed{"a key is defined twice"};
    place = readValue();
  }

  Value readValue() {
    checkStack();
    skipSpace(false);
    if (rest_.starts_with('"') || rest_.starts_with('\''))
      return readString();
    const bool isArray = take("[");
    if (!isArray && !take("{"))
      return readWord();
    Value container = isArray ? Value::array() : Value::object();
    for (const std::string_view closer = isArray ? "]" : "}"; skipSpace(true), !take(closer);) {
      isArray ? container.push(readValue()) : readPair(container);
      if (skipSpace(true); !take(",") && !rest_.starts_with(closer))
        throw Malformed{"expected a comma"};
    }
    return container;
  }

  Value readWord() {
    const std::string_view word = trim(takeUntil(rest_.find_first_of(",]}#\n")));
    if (word == "true" || word == "false")
      return Value(word == "true");
    if (word.size() >= 8 && isDigit(word[0]) && (word[2] == ':' || (word[4] == '-' && word[7] == '-')))
      return Value::fromBytes(word);
    String digits(word);
    std::erase(digits, '_');
    if (uint64_t number = 0; digits.size() > 2 && digits[0] == '0' && contains("xob", digits[1]))
      if (std::from_chars(&digits[2], &digits.back() + 1, number,
                          digits[1] == 'x'   ? 16
                          : digits[1] == 'o' ? 8
                                             : 2)
              .ptr == &digits.back() + 1)
        return Value(number);
    const std::optional<Value> number = parseNumber(digits);
    return number ? *number : throw Malformed{"expected a value"};
  }

  Value readString() {
    if (!rest_.starts_with('"') && !rest_.starts_with('\''))
      throw Malformed{"expected a key"};
    const char mark = rest_[0];
    const String quote(rest_.starts_with(String(3, mark)) ? 3 : 1, mark);
    take(quote);
    if (quote.size() > 1 && !take("\n"))
      take("\r\n");
    String text;
    // Quotes just before the closing three belong to the text.
    while ((quote.size() > 1 && rest_.starts_with(quote + mark)) || !take(quote)) {
      chargeWork(2);
      if (rest_.empty() || (rest_[0] == '\n' && quote.size() == 1))
        throw Malformed{"a string is not closed"};
      if (mark == '"' && rest_[0] == '\\')
        readEscape(text);
      else
        text += takeUntil(1);
    }
    return Value::fromBytes(text);
  }

  void readEscape(String &text) {
    constexpr size_t kLongCodeDigits = 8;
    if (rest_.size() > 1 && isSpace(rest_[1])) {
      takeUntil(rest_.find_first_not_of(" \t\r\n", 1));
    } else if (uint32_t code = 0; take("\\U")) {
      const std::string_view digits = takeUntil(kLongCodeDigits);
      if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end() || code > kLastCodePoint)
        throw Malformed{"an escape is not valid"};
      appendUtf8(text, code);
    } else {
      char bytes[kLongestCharacter], *end = bytes;
      const char *cursor = rest_.begin();
      if (decodeJsonEscape(cursor, rest_.end(), end) != JsonEscapeError::None)
        throw Malformed{"an escape is not valid"};
      text.append(bytes, end);
      takeUntil(cursor - rest_.begin());
    }
  }

  std::string_view text_, rest_;
};

} // namespace

Value readToml(std::string_view text) {
  TomlReader reader(text);
  try {
    return reader.read();
  } catch (const Malformed &malformed) {
    return raise("toml: line ", reader.line(), ": ", malformed.problem);
  }
}

} // namespace vshvm::jq

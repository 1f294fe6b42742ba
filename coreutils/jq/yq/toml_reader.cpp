// TOML 1.0. Dates and times are read as strings. The libraries for it sort keys, and allocate past the meter.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/yq/scalars.h"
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
  TomlReader(std::string_view text, Layouts &layouts) : text_(text), rest_(text), layouts_(layouts) {}

  Value read() {
    Value root = Value::object();
    Vector<Value> table;
    while (skipSpace(true), !rest_.empty()) {
      const String above = takeComments();
      Value *entry = nullptr;
      if (const bool isListed = take("[["); isListed || take("[")) {
        table = readKeys(isListed ? "]]" : "]");
        entry = &startTable(root, table, isListed);
      } else {
        entry = &readPair(descend(root, table));
      }
      skipSpace(false);
      noteComments(*entry, above);
      if (!rest_.empty() && !take("\n"))
        throw Malformed{"expected the end of the line"};
    }
    if (!comments_.empty())
      layouts_.layoutFor(root).editNotes().commentsBelow = comments_;
    return root;
  }

  size_t line() const { return countByte(textBetween(text_.data(), rest_.data()), '\n') + 1; }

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
      append(comments_, trim(takeUntil(rest_.find('\n'))), '\n');
  }

  String takeComments() { return std::exchange(comments_, {}); }

  // The last of the comments that have been passed since is on the value's own line, and any others were inside it.
  void noteComments(Value &value, const String &above) {
    const String passed = takeComments();
    if (above.empty() && passed.empty())
      return;
    const size_t lastLine = trim(passed).rfind('\n') + 1;
    Notes &notes = layouts_.layoutFor(value).editNotes();
    notes.commentsAbove = concat(above, passed.substr(0, lastLine));
    notes.commentAfter = trim(std::string_view(passed).substr(lastLine));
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

  static Value &startTable(Value &root, std::span<const Value> keys, bool isListed) {
    if (isListed) {
      Value &list = descend(root, keys.first(keys.size() - 1)).place(keys.back());
      if (!list.isNull() && !list.isArray())
        throw Malformed{"a key that has a value is used as a list of tables"};
      (list.isNull() ? list = Value::array() : list).push(Value::object());
    }
    return descend(root, keys);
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

  Value &readPair(Value &table) {
    const Vector<Value> keys = readKeys("=");
    Value &place = descend(table, std::span(keys).first(keys.size() - 1)).place(keys.back());
    if (!place.isNull())
      throw Malformed{"a key is defined twice"};
    return place = readValue();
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
      const String above = isArray ? takeComments() : String();
      if (isArray)
        container.push(readValue());
      else
        readPair(container);
      skipSpace(true);
      if (!take(",") && !rest_.starts_with(closer))
        throw Malformed{"expected a comma"};
      skipSpace(false);
      if (isArray)
        noteComments(container.editItems().back(), above);
    }
    if (!isArray || (container.size() && container[0].isObject()))
      layouts_.layoutFor(container).isInline = true;
    return container;
  }

  Value readWord() {
    const std::string_view word = trim(takeUntil(rest_.find_first_of(",]}#\n")));
    if (word == "true" || word == "false")
      return Value(word == "true");
    if (word.size() >= 8 && isDigit(word[0]) && (word[2] == ':' || (word[4] == '-' && word[7] == '-'))) {
      Value date = Value::fromBytes(word);
      layouts_.layoutFor(date).wasPlain = true;
      return date;
    }
    const bool isSpecial = word.ends_with("inf") || word.ends_with("nan");
    Value number = resolveScalar(
        isSpecial ? concat(word.starts_with("-i") ? "-." : ".", word.substr(contains("+-", word[0]))) : String(word));
    if (!number.isNumber())
      throw Malformed{"expected a value"};
    return number;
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
  Layouts &layouts_;
  String comments_; // Whole lines that no value has yet.
};

} // namespace

Value readToml(std::string_view text, Layouts &layouts) {
  TomlReader reader(text, layouts);
  try {
    return reader.read();
  } catch (const Malformed &malformed) {
    return raise("toml: line ", reader.line(), ": ", malformed.problem);
  }
}

} // namespace vshvm::jq

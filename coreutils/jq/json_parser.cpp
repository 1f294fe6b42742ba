#include "coreutils/jq/json_parser.h"

#include "base/switches.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/operators.h"
#include "text/json.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

constexpr char kRecordSeparator = '\x1E';
constexpr size_t kLongestRun = 4096; // Between charges.
constexpr ByteSet kWordEnders(" \t\r\n\"[]{},:\x1E");
constexpr const char *kMissingSeparator = "Expected separator between values";
constexpr const char *kMissingPair = "Objects must consist of key:value pairs";
constexpr const char *kTruncatedNumber = "Potentially truncated top-level numeric value";

// Gives a message, or null.
const char *unescapeString(std::string_view text, String &out) {
  out.resize(text.size());
  char *written = out.data();
  for (const char *cursor = text.begin(); cursor < text.end();) {
    const char *special = skipPlainJson(cursor, text.end());
    written = std::copy(cursor, special, written);
    if ((cursor = special) == text.end())
      break;
    if (*cursor != '\\') {
      if (static_cast<uint8_t>(*cursor) < ' ')
        return "Invalid string: control characters from U+0000 through U+001F must be escaped";
      *written++ = *cursor++;
      continue;
    }
    switch (decodeJsonEscape(cursor, text.end(), written)) {
    case JsonEscapeError::None: break;
    case JsonEscapeError::Truncated: return "Expected escape character at end of string";
    case JsonEscapeError::UnknownLetter: return "Invalid escape";
    case JsonEscapeError::ShortCode: return R"(Invalid \uXXXX escape)";
    case JsonEscapeError::BadCode: return R"(Invalid characters in \uXXXX escape)";
    case JsonEscapeError::BrokenPair: return R"(Invalid \uXXXX\uXXXX surrogate pair escape)";
    }
  }
  out.resize(written - out.data());
  return nullptr;
}

} // namespace

void JsonParser::feed(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (fed_ == 0 && bytes.starts_with(kByteOrderMark))
    bytes.remove_prefix(kByteOrderMark.size());
  cursor_ = bytes.begin();
  end_ = bytes.end();
  fed_ += bytes.size();
}

bool JsonParser::next(Value &result) {
  while (events_.empty()) {
    if (stopped_)
      return false;
    Problem problem = scan();
    const bool hasText = hasValue_ && level_.kind == Open::None;
    if (!problem && hasText && !options_.stream) {
      result = std::move(values_.back());
      values_.pop_back();
      hasValue_ = false;
      return true;
    }
    bool atEnd = problem && finished_ && partial_ == Partial::Word;
    if (!problem && hasText) {
      emitLeaf();
      values_.pop_back();
      hasValue_ = false;
    } else if (!problem && events_.empty() && cursor_ == end_) {
      if (!finished_)
        return false;
      problem = endInput();
      stopped_ = atEnd = true;
    }
    if (problem) {
      result = fail(problem, atEnd);
      return true;
    }
  }
  result = std::move(events_.front());
  events_.erase(events_.begin());
  return true;
}

// Goes on until there is a text, an event, a problem, or nothing left.
JsonParser::Problem JsonParser::scan() {
  constexpr unsigned kTokensPerCharge = 16;
  if (skipping_)
    skipToRecord();
  Problem problem = nullptr;
  if (partial_ != Partial::None)
    problem = partial_ == Partial::Word ? scanWord() : scanString();
  for (unsigned tokens = 1; !problem && cursor_ < end_ && !(hasValue_ && level_.kind == Open::None) && events_.empty();
       ++tokens) {
    if (tokens % kTokensPerCharge == 0)
      chargeWork(size_t{8} * kTokensPerCharge);
    switch (*cursor_++) {
    case '\n':
      ++line_;
      lineStart_ = offset(cursor_);
      break;
    case ' ':
    case '\t':
    case '\r': break;
    case '"':
      partial_ = Partial::String;
      problem = scanString();
      break;
    case '[': problem = open(Open::Array); break;
    case '{': problem = open(Open::Object); break;
    case ']': problem = close(Open::Array); break;
    case '}': problem = close(Open::Object); break;
    case ':': problem = colon(); break;
    case ',': problem = comma(); break;
    case kRecordSeparator: problem = options_.sequence ? endRecord() : "Invalid numeric literal"; break;
    default: --cursor_; problem = scanWord();
    }
    if (!problem && !hasValue_ && level_.kind != Open::None && !options_.stream && takesQuickPaths())
      scanPlainTokens();
  }
  return problem;
}

inline JsonParser::Problem JsonParser::add(Value value) {
  if (hasValue_) [[unlikely]]
    return kMissingSeparator;
  values_.push_back(std::move(value));
  hasValue_ = true;
  return nullptr;
}

// The bulk of most JSON: a plain string or number inside a container, with the separator that follows it. It leaves
// anything else, and every error, to scan().
void JsonParser::scanPlainTokens() {
  const char *cursor = cursor_;
  const char *const end = cursor + std::min<size_t>(end_ - cursor, kLongestRun);
  for (Value token; cursor < end; values_.push_back(token.take())) {
    while (cursor < end && *cursor == ' ')
      ++cursor;
    const char *stop = nullptr;
    if (cursor < end && *cursor == '"') {
      if ((stop = skipPlainJson(cursor + 1, end)) == end || *stop != '"')
        break;
      token = Value(textBetween(cursor + 1, stop++));
    } else if (level_.kind == Open::Object || !(stop = parsePlainNumber(cursor, end, token)) || stop == end ||
               !kWordEnders.has(*stop)) {
      break;
    }
    const bool isKey = level_.kind == Open::Object;
    if (stop == end || *stop != (isKey ? ':' : ',')) {
      values_.push_back(token.take());
      hasValue_ = true;
      cursor = stop;
      break;
    }
    cursor = stop + 1;
    level_.index += !isKey;
    level_.kind = isKey ? Open::Member : level_.kind == Open::Member ? Open::Object : Open::Array;
  }
  cursor_ = cursor;
}

JsonParser::Problem JsonParser::scanString() {
  const char *const start = cursor_;
  for (; cursor_ < end_; ++cursor_) {
    if (partial_ == Partial::Escape) {
      partial_ = Partial::String;
      continue;
    }
    if ((cursor_ = skipPlainJson(cursor_, end_)) == end_ || *cursor_ == '"')
      break;
    if (*cursor_ == '\\')
      partial_ = Partial::Escape;
    else if (*cursor_ == '\n')
      passLines(cursor_, cursor_ + 1);
  }
  const std::string_view piece = textBetween(start, cursor_);
  chargeScan(piece.size());
  if (cursor_ == end_ || !token_.empty())
    token_ += piece;
  if (cursor_ == end_)
    return nullptr;
  ++cursor_;
  partial_ = Partial::None;
  if (token_.empty() && !contains(piece, '\\') &&
      std::none_of(piece.begin(), piece.end(), [](uint8_t c) { return c < ' '; }))
    return add(Value::fromBytes(piece));
  const Problem problem = unescapeString(token_.empty() ? piece : token_, decoded_);
  token_.clear();
  return problem ? problem : add(Value::fromBytes(decoded_));
}

inline JsonParser::Problem JsonParser::scanWord() {
  const std::string_view rest = unread(), piece = rest.substr(0, kWordEnders.findIn(rest));
  cursor_ += piece.size();
  if (cursor_ == end_ || partial_ == Partial::Word) {
    token_ += piece;
    partial_ = Partial::Word;
  }
  if (cursor_ == end_ && !finished_)
    return nullptr;
  Problem problem = decodeWord(partial_ == Partial::Word ? token_ : piece);
  if (!problem && options_.sequence && level_.kind == Open::None && values_.back().isNumber() &&
      (cursor_ == end_ || *cursor_ == kRecordSeparator))
    problem = kTruncatedNumber;
  token_.clear();
  if (!problem || cursor_ < end_)
    partial_ = Partial::None;
  if (problem && cursor_ < end_) { // The byte that ends a word is where jq sees what is wrong with it.
    passLines(cursor_, cursor_ + 1);
    ++cursor_;
  }
  return problem;
}

JsonParser::Problem JsonParser::decodeWord(std::string_view word) {
  if (word == "true" || word == "false")
    return add(Value(word[0] == 't'));
  if (word == "null")
    return add({});
  if (word[0] == 't' || word[0] == 'f' || word.starts_with("nu"))
    return "Invalid literal";
  if (word[0] == '\'')
    return "Invalid string literal; expected \", but got '";
  std::optional<Value> number = parseNumber(word);
  return number ? add(std::move(*number)) : "Invalid numeric literal";
}

inline JsonParser::Problem JsonParser::open(Open kind) {
  if (hasValue_)
    return kMissingSeparator;
  if (outerLevels_.size() == kDeepestJson)
    return "Exceeds depth limit for parsing";
  outerLevels_.push_back(std::exchange(level_, {kind, values_.size(), 0}));
  return nullptr;
}

inline JsonParser::Problem JsonParser::colon() {
  if (!hasValue_)
    return "Expected string key before ':'";
  if (level_.kind != Open::Object)
    return "':' not as part of an object";
  if (!values_.back().isString())
    return "Object keys must be strings";
  level_.kind = Open::Member;
  hasValue_ = false;
  return nullptr;
}

inline JsonParser::Problem JsonParser::comma() {
  if (!hasValue_)
    return "Expected value before ','";
  if (level_.kind == Open::Object)
    return kMissingPair;
  if (options_.stream) [[unlikely]] {
    emitLeaf();
    values_.resize(level_.start);
  }
  if (level_.kind == Open::Member)
    level_.kind = Open::Object;
  ++level_.index;
  hasValue_ = false;
  return nullptr;
}

JsonParser::Problem JsonParser::close(Open kind) {
  if (kind == Open::Array && level_.kind != Open::Array)
    return "Unmatched ']'";
  if (kind == Open::Object && level_.kind != (hasValue_ ? Open::Member : Open::Object))
    return hasValue_ ? kMissingPair : "Unmatched '}'";
  if (!hasValue_ && level_.index)
    return kind == Open::Array ? "Expected another array element" : "Expected another key-value pair";

  const std::span<Value> contents = std::span(values_).subspan(level_.start);
  Value container;
  if (options_.stream && hasValue_) {
    emitLeaf();
    events_.push_back(Value::arrayOf(path()));
    valueWasStreamed_ = true;
  } else {
    container = kind == Open::Array ? Value::arrayFrom(contents) : Value::objectFrom(contents);
  }
  values_.resize(level_.start);
  level_ = outerLevels_.back();
  outerLevels_.pop_back();
  hasValue_ = false;
  return add(std::move(container));
}

void JsonParser::emitLeaf() {
  if (!std::exchange(valueWasStreamed_, false))
    events_.push_back(Value::arrayOf(path(), values_.back()));
}

Value JsonParser::path() const {
  Value keys = Value::array(outerLevels_.size());
  const auto addKey = [&](const Level &level) {
    if (level.kind != Open::None)
      keys.push(level.kind == Open::Array    ? Value(level.index)
                : level.kind == Open::Member ? values_[level.start]
                                             : Value());
  };
  std::for_each(outerLevels_.begin(), outerLevels_.end(), addKey);
  addKey(level_);
  return keys;
}

JsonParser::Problem JsonParser::endRecord() { return level_.kind == Open::None ? nullptr : "Truncated value"; }

JsonParser::Problem JsonParser::endInput() {
  if (skipping_)
    return fed_ ? "Unfinished abandoned text" : nullptr;
  if (partial_ != Partial::None)
    return "Unfinished string";
  return level_.kind == Open::None ? nullptr : "Unfinished JSON term";
}

void JsonParser::skipToRecord() {
  const char *separator = std::find(cursor_, end_, kRecordSeparator);
  passLines(cursor_, separator);
  cursor_ = separator;
  skipping_ = separator == end_;
}

void JsonParser::passLines(const char *from, const char *to) {
  for (; (from = std::find(from, to, '\n')) != to; ++line_)
    lineStart_ = offset(++from);
}

Value JsonParser::fail(Problem problem, bool atEnd) {
  skipping_ = options_.sequence && !atEnd && cursor_[-1] != kRecordSeparator;
  stopped_ = atEnd || !options_.sequence;
  Value message(concat(problem, atEnd ? " at EOF" : "", " at line ", line_, ", column ", offset(cursor_) - lineStart_,
                       skipping_ ? " (need RS to resync)" : ""));
  Value result =
      options_.errorsAsEvents ? Value::arrayOf(std::move(message), path()) : Value::error(std::move(message));
  reset();
  return result;
}

void JsonParser::reset() {
  level_ = {Open::None, 0, 0};
  outerLevels_.clear();
  values_.clear();
  partial_ = Partial::None;
  hasValue_ = valueWasStreamed_ = false;
}

Value parseAllJson(std::string_view text) {
  JsonParser parser;
  parser.feed(text);
  parser.finish();
  Value all = Value::array();
  for (Value value; parser.next(value); all.push(value.take())) {
    chargeWork(4);
    if (value.isError())
      return value;
  }
  return all;
}

Value parseJson(std::string_view text) {
  const Value all = parseAllJson(text);
  if (all.isArray() && all.size() == 1)
    return all[0];
  const std::string_view problem = all.isError() ? all[0].text()
                                   : all.size()  ? "Unexpected extra JSON values"
                                                 : "Expected JSON value";
  return raise(problem, " (while parsing '", text, "')");
}

} // namespace vshvm::jq

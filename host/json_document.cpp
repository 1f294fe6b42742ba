#include "host/json_document.h"

#include "text/json.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {

const JsonNode *JsonNode::find(std::string_view name) const {
  const JsonNode *found = nullptr;
  for (const JsonNode &member : *this)
    if (member.key == name)
      found = member.kind == Kind::Null ? nullptr : &member;
  return found;
}

const JsonNode &JsonDocument::parse(std::string_view text) {
  start_ = cursor_ = text.data();
  end_ = start_ + text.size();
  nodes_.clear();
  if (decoded_.size() < text.size())
    decoded_.resize(text.size());
  decodedEnd_ = decoded_.data();
  parseValue({}, 0);
  skipSpace();
  if (cursor_ != end_)
    fail("more text follows the value");
  return nodes_.front();
}

void JsonDocument::parseValue(std::string_view key, int depth) {
  using Kind = JsonNode::Kind;
  const char first = skipSpace();
  const char *start = cursor_;
  const size_t index = nodes_.size();
  nodes_.emplace_back();
  JsonNode node{.key = key};
  if (first == '"') {
    node.kind = Kind::String;
    node.text = parseString();
  } else if (first == '{' || first == '[') {
    node.kind = first == '{' ? Kind::Object : Kind::Array;
    parseChildren(first == '{' ? '}' : ']', depth);
  } else if (first == '-' || isDigit(first)) {
    node.kind = Kind::Number;
    parseNumber();
  } else if (take("true")) {
    node.kind = Kind::True;
  } else if (take("false")) {
    node.kind = Kind::False;
  } else if (!take("null")) {
    fail("expected a value");
  }
  node.extent = nodes_.size() - index;
  node.source = textBetween(start, cursor_);
  nodes_[index] = node;
}

void JsonDocument::parseChildren(char closer, int depth) {
  constexpr int kDeepest = 512;
  if (depth == kDeepest)
    fail("it nests too deeply");
  ++cursor_;
  if (skipSpace() != closer) {
    do {
      std::string_view key;
      if (closer == '}') {
        if (skipSpace() != '"')
          fail("expected a name in double quotes");
        key = parseString();
        skipSpace();
        if (!take(':'))
          fail("expected ':'");
      }
      parseValue(key, depth + 1);
      skipSpace();
    } while (take(','));
  }
  if (!take(closer))
    fail(std::string("expected ',' or '") + closer + "'");
}

std::string_view JsonDocument::parseString() {
  char *const start = decodedEnd_;
  char *out = start;
  for (const char *plain = ++cursor_;; plain = cursor_) {
    cursor_ = skipPlainJson(cursor_, end_);
    if (cursor_ == end_)
      fail("a string is not closed");
    if (*cursor_ == '"' && out == start)
      return textBetween(plain, cursor_++);
    out = std::copy(plain, cursor_, out);
    if (*cursor_ == '"')
      break;
    if (*cursor_ == '\\') {
      out = parseEscape(out);
      continue;
    }
    const Character character = decodeUtf8(textBetween(cursor_, end_));
    if (!character.isValid())
      fail(R"(the text is not UTF-8 (give other bytes as {"base64": "..."}))");
    if (character.code < ' ')
      fail("a control character in a string must be escaped");
    out = std::copy_n(cursor_, character.length, out);
    cursor_ += character.length;
  }
  ++cursor_;
  decodedEnd_ = out;
  return textBetween(start, out);
}

char *JsonDocument::parseEscape(char *out) {
  const char *const start = cursor_;
  const JsonEscapeError error = decodeJsonEscape(cursor_, end_, out);
  if (error == JsonEscapeError::BrokenPair) { // JavaScript writes one for a string that was cut inside an emoji.
    cursor_ = start + std::string_view(R"(\uD800)").size();
    return encodeUtf8(out, kReplacementCharacter);
  }
  if (error != JsonEscapeError::None)
    fail("a backslash starts no valid escape");
  return out;
}

void JsonDocument::parseNumber() {
  const auto takeDigits = [this] {
    if (cursor_ == end_ || !isDigit(*cursor_))
      fail("expected a digit");
    while (cursor_ < end_ && isDigit(*cursor_))
      ++cursor_;
  };
  take('-');
  if (!take('0'))
    takeDigits();
  if (take('.'))
    takeDigits();
  if (take('e') || take('E')) {
    if (!take('+'))
      take('-');
    takeDigits();
  }
}

bool JsonDocument::take(char byte) {
  const bool found = cursor_ < end_ && *cursor_ == byte;
  cursor_ += found ? 1 : 0;
  return found;
}

bool JsonDocument::take(std::string_view word) {
  const bool found = textBetween(cursor_, end_).starts_with(word);
  cursor_ += found ? word.size() : 0;
  return found;
}

char JsonDocument::skipSpace() {
  while (cursor_ < end_ && isSpace(*cursor_))
    ++cursor_;
  return cursor_ < end_ ? *cursor_ : '\0';
}

void JsonDocument::fail(const std::string &problem) const {
  throw InvalidInput("invalid JSON at column " + std::to_string(cursor_ - start_ + 1) + ": " + problem);
}

} // namespace vshvm

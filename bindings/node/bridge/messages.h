// What passes between JavaScript and the engine is values that describe themselves, so neither side keeps a layout.
// Each is a tag, its size in 32 bits, and that many bytes. src/messages.ts does the same for JavaScript's values.
#pragma once

#include "embed/options/reader.h"

#include <cstring>

namespace vshvm::js {

enum class Tag : char {
  Undefined = 'u',
  True = 't',
  False = 'f',
  Number = 'n', // A double.
  Text = 's',
  Bytes = 'b',
  List = '[',     // Its items.
  Object = '{',   // Each member's key, as a text, and its value.
  Function = '(', // The number that it is registered by, as a double.
  Failure = '!',  // As an object.
  Other = '?',    // Words for what it is, such as "a promise".
};

struct Function {
  double id;
};

// Bytes that JavaScript gets as a Uint8Array, unless they are wanted as text.
struct Content {
  std::string_view bytes;
  bool isText = false;
};

// As Given::asNumber has it.
std::string formatAmount(double number);

// It points into its message.
class Value final : public Given {
public:
  // Takes one off the front.
  static Value take(std::string_view &message);

  bool isAbsent() const override { return tag == Tag::Undefined; }
  std::optional<bool> asFlag() const override;
  std::optional<std::string_view> asText() const override;
  std::optional<std::string> asNumber() const override;
  bool visitItems(ItemVisitor visit) const override;
  bool visitMembers(MemberVisitor visit) const override;
  std::string shown() const override;

  // For what JavaScript has checked.
  double number() const;
  uint32_t integer() const { return static_cast<uint32_t>(number()); }
  Function function() const { return {number()}; }

  Tag tag = Tag::Undefined;
  std::string_view bytes;
};

// The arguments of a request, in turn.
class MessageReader {
public:
  explicit MessageReader(std::string_view message) : rest_(message) {}

  Value next() { return Value::take(rest_); }
  std::string_view bytes() { return next().bytes; }
  uint32_t integer() { return next().integer(); }
  std::string_view rest() const { return rest_; }

private:
  std::string_view rest_;
};

class MessageWriter {
public:
  MessageWriter &add(std::string_view text) { return add(Tag::Text, text); }
  MessageWriter &add(const char *text) { return add(Tag::Text, text); }
  MessageWriter &add(Content content) { return add(content.isText ? Tag::Text : Tag::Bytes, content.bytes); }
  MessageWriter &add(Function function) { return addNumber(Tag::Function, function.id); }
  MessageWriter &add(const std::exception &error);
  MessageWriter &add(const Variables &variables);
  template <class Number>
    requires std::is_arithmetic_v<Number>
  MessageWriter &add(Number number) {
    if constexpr (std::is_same_v<Number, bool>)
      return add(number ? Tag::True : Tag::False, "");
    else
      return addNumber(Tag::Number, static_cast<double>(number));
  }
  template <class Item> MessageWriter &add(const std::vector<Item> &items) {
    return list(items, [this](const Item &item) { add(item); });
  }
  MessageWriter &add(Tag tag, std::string_view bytes);

  // Of what `write` adds.
  MessageWriter &nest(Tag tag, llvm::function_ref<void()> write);
  MessageWriter &list(const auto &items, const auto &writeItem) {
    return nest(Tag::List, [&] {
      for (const auto &item : items)
        writeItem(item);
    });
  }
  // Of keys and values in turn.
  MessageWriter &object(const auto &...members) {
    return nest(Tag::Object, [&] { (add(members), ...); });
  }
  // For the replies that are so frequent that their keys would show in the time of a call.
  MessageWriter &tuple(const auto &...items) {
    return nest(Tag::List, [&] { (add(items), ...); });
  }

  std::string message;

private:
  MessageWriter &addNumber(Tag tag, double number) {
    return add(tag, {reinterpret_cast<const char *>(&number), sizeof number});
  }
};

// JavaScript has kept what its callback threw, to throw it again.
struct CallbackFailed : std::exception {
  const char *what() const noexcept override { return "a callback failed"; }
};

} // namespace vshvm::js

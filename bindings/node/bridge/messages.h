// What passes between JavaScript and the engine: doubles, and bytes after their 32-bit length. src/messages.ts is the
// other half.
#pragma once

#include <vshvm/error.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace vshvm::js {

class MessageReader {
public:
  explicit MessageReader(std::string_view message) : rest_(message) {}

  double number() { return fixed<double>(); }
  uint32_t integer() { return fixed<uint32_t>(); }
  bool flag() { return fixed<uint8_t>(); }
  std::string_view bytes() { return take(integer()); }
  std::string text() { return std::string(bytes()); }
  std::optional<std::string_view> optionalBytes() { return flag() ? std::optional(bytes()) : std::nullopt; }
  std::optional<std::string> optionalText() { return flag() ? std::optional(text()) : std::nullopt; }
  // Calls it for each item of a list.
  void each(const auto &readItem) {
    for (uint32_t count = integer(); count > 0; --count)
      readItem();
  }
  std::vector<std::string> texts() {
    std::vector<std::string> all;
    each([&] { all.push_back(text()); });
    return all;
  }
  template <class Map> Map pairs() {
    Map all;
    each([&] {
      std::string &value = all[text()];
      value = bytes();
    });
    return all;
  }

private:
  std::string_view take(size_t size) {
    if (size > rest_.size())
      throw SandboxError("the JavaScript of vshvm and its engine are from different builds");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <class Type> Type fixed() {
    Type value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view rest_;
};

class MessageWriter {
public:
  MessageWriter &number(double value) { return fixed(value); }
  MessageWriter &integer(size_t value) { return fixed(static_cast<uint32_t>(value)); }
  MessageWriter &flag(bool value) { return fixed<uint8_t>(value); }
  MessageWriter &bytes(std::string_view value) {
    if (value.size() > INT32_MAX)
      throw SandboxError("cannot pass more than 2 GiB to JavaScript at once");
    integer(value.size()).message.append(value);
    return *this;
  }
  MessageWriter &texts(const auto &all) {
    integer(all.size());
    for (const auto &text : all)
      bytes(text);
    return *this;
  }
  MessageWriter &pairs(const auto &all) {
    integer(all.size());
    for (const auto &[name, value] : all)
      bytes(name).bytes(value);
    return *this;
  }

  std::string message;

private:
  template <class Type> MessageWriter &fixed(Type value) {
    message.append(reinterpret_cast<const char *>(&value), sizeof value);
    return *this;
  }
};

} // namespace vshvm::js

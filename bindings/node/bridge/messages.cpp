#include "bindings/node/bridge/messages.h"

#include "host/text.h"
#include "text/utf8.h"

#include <cmath>

namespace vshvm::js {
namespace {

constexpr size_t kHeadSize = 1 + sizeof(uint32_t);

[[noreturn]] void refuseMessage() {
  throw SandboxError("the JavaScript of vshvm and its engine are from different builds");
}

uint32_t checkedSize(size_t size) {
  if (size > INT32_MAX)
    throw SandboxError("cannot pass more than 2 GiB to JavaScript at once");
  return static_cast<uint32_t>(size);
}

// The numbers differ between Linux and WebAssembly.
std::string_view nameOfError(int code) {
#define NAMED(name)                                                                                                    \
  { name, #name }
  constexpr std::pair<int, std::string_view> kNames[] = {
      NAMED(EACCES), NAMED(EAGAIN),  NAMED(EBUSY),  NAMED(EEXIST),       NAMED(EFBIG), NAMED(EINVAL),
      NAMED(EISDIR), NAMED(ELOOP),   NAMED(ENOENT), NAMED(ENAMETOOLONG), NAMED(EPERM), NAMED(ENOTDIR),
      NAMED(ENOSPC), NAMED(ENOTSUP), NAMED(EROFS),  NAMED(ENOTEMPTY),    NAMED(EXDEV)};
#undef NAMED
  for (const auto &[known, name] : kNames)
    if (known == code)
      return name;
  return "EIO";
}

} // namespace

std::string formatAmount(double number) {
  if (number == HUGE_VAL)
    return "unlimited";
  const bool isWhole = std::abs(number) < 0x1p63 && number == std::floor(number);
  return isWhole ? joinAll(static_cast<int64_t>(number)) : formatFixed(number, 9);
}

Value Value::take(std::string_view &message) {
  uint32_t size = 0;
  if (message.size() < kHeadSize)
    refuseMessage();
  std::memcpy(&size, message.data() + 1, sizeof size);
  if (size > message.size() - kHeadSize)
    refuseMessage();
  Value value;
  value.tag = static_cast<Tag>(message[0]);
  value.bytes = message.substr(kHeadSize, size);
  message.remove_prefix(kHeadSize + size);
  return value;
}

double Value::number() const {
  double number = 0;
  if (bytes.size() != sizeof number)
    refuseMessage();
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

std::optional<bool> Value::asFlag() const {
  return tag == Tag::True || tag == Tag::False ? std::optional(tag == Tag::True) : std::nullopt;
}

std::optional<std::string_view> Value::asText() const {
  return tag == Tag::Text || tag == Tag::Bytes ? std::optional(bytes) : std::nullopt;
}

std::optional<std::string> Value::asNumber() const {
  return tag == Tag::Number ? std::optional(formatAmount(number())) : std::nullopt;
}

bool Value::visitItems(ItemVisitor visit) const {
  if (tag != Tag::List)
    return false;
  for (std::string_view rest = bytes; !rest.empty();)
    visit(take(rest));
  return true;
}

bool Value::visitMembers(MemberVisitor visit) const {
  if (tag != Tag::Object)
    return false;
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view key = take(rest).bytes;
    visit(key, take(rest));
  }
  return true;
}

std::string Value::shown() const {
  constexpr size_t kLongestShown = 40;
  switch (tag) {
  case Tag::Undefined: return "undefined";
  case Tag::True: return "true";
  case Tag::False: return "false";
  case Tag::Number: return *asNumber();
  case Tag::Text: return joinAll('"', bytes.substr(0, characterOffset(bytes, kLongestShown)), '"');
  case Tag::Bytes: return "bytes";
  case Tag::List: return "an array";
  case Tag::Function: return "a function";
  case Tag::Other: return std::string(bytes);
  default: return "an object";
  }
}

MessageWriter &MessageWriter::add(Tag tag, std::string_view bytes) {
  const uint32_t size = checkedSize(bytes.size());
  char head[kHeadSize] = {static_cast<char>(tag)};
  std::memcpy(head + 1, &size, sizeof size);
  message.append(head, kHeadSize);
  if (!bytes.empty())
    message.append(bytes);
  return *this;
}

MessageWriter &MessageWriter::nest(Tag tag, llvm::function_ref<void()> write) {
  constexpr size_t kUsualSize = 120;
  if (message.empty())
    message.reserve(kUsualSize);
  const size_t start = add(tag, "").message.size();
  write();
  const uint32_t size = checkedSize(message.size() - start);
  std::memcpy(message.data() + start - sizeof size, &size, sizeof size);
  return *this;
}

MessageWriter &MessageWriter::add(const Variables &variables) {
  return nest(Tag::Object, [&] {
    for (const auto &[name, value] : variables)
      add(name).add(value);
  });
}

MessageWriter &MessageWriter::add(const std::exception &error) {
  return nest(Tag::Failure, [&] {
    add("message").add(error.what());
    if (const auto *ofFile = dynamic_cast<const FileError *>(&error))
      add("code").add(nameOfError(ofFile->code()));
    add("isWrongType").add(dynamic_cast<const WrongType *>(&error) != nullptr);
    add("isOfCallback").add(dynamic_cast<const CallbackFailed *>(&error) != nullptr);
  });
}

} // namespace vshvm::js

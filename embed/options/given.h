// A value that a user gave for an option, in whatever form its interface has: a Python object, JSON, a flag's word.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <string>

namespace vshvm {

// Each `as` gives nothing, and each `visit` false, if the value is of another type.
class Given {
public:
  using ItemVisitor = llvm::function_ref<void(const Given &item)>;
  using MemberVisitor = llvm::function_ref<void(std::string_view key, const Given &value)>;

  // None, null or undefined. Such an option keeps its default.
  virtual bool isAbsent() const { return false; }
  virtual std::optional<bool> asFlag() const = 0;
  // It lasts as long as the whole that this value is part of.
  virtual std::optional<std::string_view> asText() const = 0;
  // In decimal, or "unlimited".
  virtual std::optional<std::string> asNumber() const = 0;
  virtual bool visitItems(ItemVisitor visit) const = 0;
  virtual bool visitMembers(MemberVisitor visit) const = 0;
  // A short form for messages.
  virtual std::string shown() const = 0;

protected:
  ~Given() = default;
};

} // namespace vshvm

#pragma once

#include "embed/options/given.h"
#include "host/json_fields.h"

namespace vshvm {

class GivenJson final : public Given {
public:
  explicit GivenJson(const JsonNode &node) : node(node) {}

  bool isAbsent() const override { return node.kind == Kind::Null; }
  std::optional<bool> asFlag() const override {
    const bool isFlag = node.kind == Kind::True || node.kind == Kind::False;
    return isFlag ? std::optional(node.kind == Kind::True) : std::nullopt;
  }
  std::optional<std::string_view> asText() const override {
    return node.kind == Kind::String ? std::optional(node.text) : std::nullopt;
  }
  std::optional<std::string> asNumber() const override {
    return node.kind == Kind::Number ? std::optional<std::string>(node.source) : std::nullopt;
  }
  bool visitItems(ItemVisitor visit) const override {
    if (node.kind != Kind::Array)
      return false;
    for (const JsonNode &item : node)
      visit(GivenJson(item));
    return true;
  }
  bool visitMembers(MemberVisitor visit) const override {
    if (node.kind != Kind::Object)
      return false;
    for (const JsonNode &member : node)
      visit(member.key, GivenJson(member));
    return true;
  }
  std::string shown() const override { return startOfSource(node); }

  const JsonNode &node;

private:
  using Kind = JsonNode::Kind;
};

} // namespace vshvm

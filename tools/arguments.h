// The arguments of a model's call, checked against the tool's entry. A mistake throws InvalidInput, in words that let
// the model correct it. Null counts as absent.
#pragma once

#include "host/json_document.h"
#include "tools/table.h"

#include <optional>

namespace vshvm {

class ToolArguments {
public:
  ToolArguments(const ToolEntry &tool, std::string_view json);
  ToolArguments(const ToolArguments &) = delete;

  bool has(std::string_view name) const { return root_->find(name); }
  bool isTrue(std::string_view name) const;
  // These throw if it is absent.
  std::string_view text(std::string_view name) const { return require(name).text; }
  int64_t integer(std::string_view name) const;
  std::vector<std::string_view> texts(std::string_view name) const;
  std::vector<int64_t> integers(std::string_view name) const;

private:
  const JsonNode &require(std::string_view name) const;

  const std::string json_;
  JsonDocument document_;
  const JsonNode *root_;
};

} // namespace vshvm

#include "tools/arguments.h"

#include "host/text.h"

#include <algorithm>

namespace vshvm {
namespace {

using Kind = JsonNode::Kind;
using Type = ToolEntry::Type;

// In the order of Type.
constexpr std::string_view kTypeNames[] = {"a string", "an integer", "true or false", "a list of strings",
                                           "a list of integers"};

bool hasType(const JsonNode &value, Type type) {
  switch (type) {
  case Type::String: return value.kind == Kind::String;
  case Type::Integer: return value.kind == Kind::Number && parseInteger(value.source);
  case Type::Boolean: return value.kind == Kind::True || value.kind == Kind::False;
  case Type::Strings:
  case Type::Integers: break;
  }
  for (const JsonNode &item : value)
    if (!hasType(item, type == Type::Strings ? Type::String : Type::Integer))
      return false;
  return value.kind == Kind::Array;
}

// Those of its schema, if it has one.
std::string parameterNames(const ToolEntry &tool) {
  std::vector<std::string> names;
  for (const ToolEntry::Field &parameter : tool.parameters)
    if (tool.description.empty() || !parameter.description.empty())
      names.emplace_back(parameter.name);
  return joinWith(names, ", ");
}

int64_t integerOf(const JsonNode &number) { return parseInteger(number.source).value_or(0); }

} // namespace

ToolArguments::ToolArguments(const ToolEntry &tool, std::string_view json)
    : json_(json), root_(&document_.parse(json_)) {
  if (root_->kind != Kind::Object)
    throw InvalidInput("the arguments must be a JSON object with: " + parameterNames(tool));
  for (const JsonNode &member : *root_) {
    const auto parameter = std::find_if(tool.parameters.begin(), tool.parameters.end(),
                                        [&](const ToolEntry::Field &field) { return field.name == member.key; });
    if (parameter == tool.parameters.end())
      throw InvalidInput(joinAll("unknown argument '", member.key, "'; the arguments are ", parameterNames(tool)));
    if (member.kind != Kind::Null && !hasType(member, parameter->type))
      throw InvalidInput(
          joinAll("the argument '", member.key, "' must be ", kTypeNames[static_cast<size_t>(parameter->type)]));
  }
}

const JsonNode &ToolArguments::require(std::string_view name) const {
  const JsonNode *value = root_->find(name);
  if (!value)
    throw InvalidInput(joinAll("the argument '", name, "' is missing"));
  return *value;
}

bool ToolArguments::isTrue(std::string_view name) const { return has(name) && require(name).kind == Kind::True; }

int64_t ToolArguments::integer(std::string_view name) const { return integerOf(require(name)); }

std::vector<std::string_view> ToolArguments::texts(std::string_view name) const {
  std::vector<std::string_view> all;
  for (const JsonNode &item : require(name))
    all.push_back(item.text);
  return all;
}

std::vector<int64_t> ToolArguments::integers(std::string_view name) const {
  std::vector<int64_t> all;
  for (const JsonNode &item : require(name))
    all.push_back(integerOf(item));
  return all;
}

} // namespace vshvm

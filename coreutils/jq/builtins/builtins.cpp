#include "coreutils/jq/builtins/builtins.h"

namespace vshvm::jq {
namespace {

constexpr std::span<const Native> (*kTables[])() = {collectionNatives, stringNatives, sortingNatives,
                                                    formatNatives,     regexNatives,  systemNatives,
                                                    mathNatives,       timeNatives,   yqNatives};

constexpr char kIntrinsics[][10] = {"select/1", "map/1",  "empty/0",   "error/0",
                                    "first/1",  "path/1", "getpath/1", "range/3"};

} // namespace

NativeFunction findNative(std::string_view name, uint32_t arity) {
  char padded[sizeof Native::name] = {};
  if (name.copy(padded, sizeof padded) == sizeof padded)
    return nullptr;
  for (const auto table : kTables)
    for (const Native &native : table())
      if (native.name[0] == padded[0] && native.arity == arity && std::memcmp(native.name, padded, sizeof padded) == 0)
        return native.function;
  return nullptr;
}

std::string_view findDefinition(std::string_view name, uint32_t arity, Dialect dialect) {
  for (const Definition &definition : dialect == Dialect::Jq ? jqDefinitions() : yqDefinitions())
    if (definition.arity == arity && definition.name() == name)
      return definition.text;
  return {};
}

Value listBuiltins(NativeCall /*call*/) {
  Value names = Value::array();
  const auto add = [&](std::string_view name, unsigned arity) {
    if (!name.starts_with('_'))
      names.push(Value(concat(name, '/', arity)));
  };
  for (const char *intrinsic : kIntrinsics)
    names.push(Value(intrinsic));
  for (const auto table : kTables)
    for (const Native &native : table())
      add(native.name, native.arity);
  for (const Definition &definition : jqDefinitions())
    add(definition.name(), definition.arity);
  return names;
}

} // namespace vshvm::jq

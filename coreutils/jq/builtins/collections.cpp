// Natives for arrays and objects, and for values of any type.
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/paths.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

Value length(NativeCall call) {
  const Value &input = call.input;
  switch (input.kind()) {
  case Kind::Null: return Value(0);
  case Kind::Number: return std::signbit(input.number()) ? negateNumber(input) : input;
  case Kind::String: return Value(input.characterCount());
  case Kind::Array:
  case Kind::Object: return Value(input.size());
  default: return typeError(input, "has no length");
  }
}

Value keyAt(const Value &container, size_t position) {
  return container.isArray() ? Value(position) : container.members()[position].key;
}

// An array with `make(position)` for each child.
template <class Make> Value listByKey(const Value &container, Make make) {
  if (!container.isContainer())
    return typeError(container, "has no keys");
  Value list = Value::array(container.size());
  for (size_t position = 0; position < container.size(); ++position) {
    chargeWork(2);
    list.push(make(position));
  }
  return list;
}

Value keysOf(const Value &container) {
  return listByKey(container, [&](size_t position) { return keyAt(container, position); });
}

Value toEntries(NativeCall call) {
  const Value key("key"), value("value");
  return listByKey(call.input, [&](size_t position) {
    Value entry = Value::object(2);
    entry.place(key) = keyAt(call.input, position);
    entry.place(value) = call.input.child(position);
    return entry;
  });
}

// Starts with `result`, and lets `step(result, child)` replace it until it is an Error.
template <class Step> Value fold(const Value &container, Value result, Step step) {
  if (!container.isContainer())
    return cannotIterate(container);
  for (size_t position = 0; position < container.size() && !result.isError(); ++position) {
    chargeWork(2);
    result = step(result.take(), container.child(position));
  }
  return result;
}

Value fromEntries(NativeCall call) {
  const Value keyNames[] = {Value("key"), Value("Key"), Value("name"), Value("Name")}, valueName("value");
  return fold(call.input, Value::object(), [&](Value object, const Value &entry) {
    Value key;
    for (const Value &name : keyNames)
      if ((key = index(entry, name)).isTrue())
        break;
    if (!key.isString())
      return key.isError() ? key : invalidKey(key);
    const Value *value = entry.find(valueName);
    object.place(std::move(key)) = value ? *value : entry.get("Value");
    return object;
  });
}

Value add(NativeCall call) {
  return fold(call.input, {}, [](Value sum, const Value &term) { return apply(Operator::Add, std::move(sum), term); });
}

Value join(NativeCall call) {
  bool isFirst = true;
  return fold(call.input, Value(""), [&](Value text, const Value &part) {
    if (!std::exchange(isFirst, false) && (text = apply(Operator::Add, text.take(), call.argument())).isError())
      return text;
    return apply(Operator::Add, std::move(text), part.isBoolean() || part.isNumber() ? toText(part) : part);
  });
}

Value flatten(const Value &container, Value flat, double depth) {
  checkStack();
  return fold(container, std::move(flat), [depth](Value list, const Value &item) {
    if (item.isArray() && depth != 0)
      return flatten(item, std::move(list), depth - 1);
    list.push(item);
    return list;
  });
}

Value flattenToDepth(NativeCall call) {
  const Value &depth = call.argument();
  if (compare(depth, Value(0)) < 0)
    return raise("flatten depth must not be negative");
  return depth.isNumber() ? flatten(call.input, Value::array(), depth.number())
                          : apply(Operator::Subtract, depth, Value(1));
}

Value reverse(NativeCall call) {
  if (!call.input.isArray()) {
    Value size = length(call);
    if (size.isError())
      return size;
    return size.number() == 0 ? Value::array() : index(call.input, Value(size.number() - 1));
  }
  const std::span<Value> items = call.input.editItems();
  chargeWork(items.size());
  std::reverse(items.begin(), items.end());
  return call.input.take();
}

Value has(NativeCall call) {
  const Value &container = call.input, &key = call.argument();
  if (container.isObject() && key.isString())
    return Value(container.find(key) != nullptr);
  if (container.isArray() && key.isNumber())
    return Value(key.number() > -1 && key.number() < static_cast<double>(container.size()));
  return container.isNull() ? Value(false)
                            : raise("Cannot check whether ", typeName(container), " has a ", typeName(key), " key");
}

bool includes(const Value &whole, const Value &part) {
  if (whole.kind() != part.kind() || whole.kind() < Kind::String)
    return equals(whole, part);
  if (whole.isString()) {
    chargeScan(whole.text().size());
    return findLiteral(whole.text(), part.text()) != kNotFound;
  }
  checkStack();
  if (whole.isObject())
    return std::all_of(part.members().begin(), part.members().end(), [&](const Member &member) {
      chargeWork(2);
      const size_t position = whole.positionOf(member.key);
      return position != kNotFound && includes(whole.child(position), member.value);
    });
  return std::all_of(part.items().begin(), part.items().end(), [&](const Value &sought) {
    chargeWork(1 + whole.size());
    return std::any_of(whole.items().begin(), whole.items().end(),
                       [&](const Value &item) { return includes(item, sought); });
  });
}

Value containsValue(NativeCall call) {
  if (call.input.kind() != call.argument().kind())
    return typeError(call.input, call.argument(), "cannot have their containment checked");
  return Value(includes(call.input, call.argument()));
}

Value indices(NativeCall call) {
  const Value &sought = call.argument();
  if (!call.input.isString() || !sought.isString())
    return index(call.input, call.input.isArray() && !sought.isArray() ? Value::arrayOf(sought) : sought);
  const std::string_view text = call.input.text(), part = sought.text();
  Value positions = Value::array();
  chargeScan(text.size());
  for (size_t found = 0, passed = 0, characters = 0;
       !part.empty() && (found = findLiteral(text, part, found)) != kNotFound; passed = found++) {
    chargeScan(part.size());
    positions.push(Value(characters += countCharacters(text.substr(passed, found - passed))));
  }
  return positions;
}

Value setPath(NativeCall call) {
  Value error = updatePath(call.input, call.argument(0), Operator::Replace, call.argument(1));
  return error.isError() ? error : call.input.take();
}

constexpr Native kNatives[] = {
    {"length", 0, length},
    {"type", 0, [](NativeCall call) { return Value(typeName(call.input)); }},
    {"not", 0, [](NativeCall call) { return Value(!call.input.isTrue()); }},
    {"_is_container", 0, [](NativeCall call) { return Value(call.input.isContainer()); }},
    {"keys", 0, [](NativeCall call) { return keysOf(call.input.isObject() ? sortedByKey(call.input) : call.input); }},
    {"keys_unsorted", 0, [](NativeCall call) { return keysOf(call.input); }},
    {"to_entries", 0, toEntries},
    {"from_entries", 0, fromEntries},
    {"add", 0, add},
    {"join", 1, join},
    {"flatten", 0, [](NativeCall call) { return flatten(call.input, Value::array(), -1); }},
    {"flatten", 1, flattenToDepth},
    {"reverse", 0, reverse},
    {"has", 1, has},
    {"contains", 1, containsValue},
    {"indices", 1, indices},
    {"setpath", 2, setPath},
    {"delpaths", 1, [](NativeCall call) { return deletePaths(call.input.take(), call.argument()); }},
};

} // namespace

std::span<const Native> collectionNatives() { return kNatives; }

} // namespace vshvm::jq

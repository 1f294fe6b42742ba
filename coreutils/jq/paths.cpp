#include "coreutils/jq/paths.h"

#include "base/sizes.h"
#include "base/switches.h"
#include "coreutils/jq/number.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

using Keys = std::span<const Value>;

struct Bounds {
  size_t start, end;
};

Value cannotIndex(const Value &target, const Value &key) {
  return raise("Cannot index ", typeName(target), " with ", describe(key));
}
Value badBounds() { return raise("Array/string slice indices must be integers"); }
Value badPath() { return raise("Path must be specified as an array"); }

std::optional<Bounds> resolveBounds(size_t size, const Value &key) {
  const Value *start = key.find(Value("start")), *end = key.find(Value("end"));
  const auto isBound = [](const Value *bound) { return bound && (bound->isNull() || bound->isNumber()); };
  if (!isBound(start) || !isBound(end))
    return {};
  const auto length = static_cast<double>(size);
  const auto resolve = [&](const Value &bound, double absent) {
    const double given = bound.isNull() || std::isnan(bound.number()) ? absent : bound.number();
    return std::clamp(given < 0 ? given + length : given, 0.0, length);
  };
  const auto first = static_cast<size_t>(resolve(*start, 0));
  return Bounds{first, std::max(first, static_cast<size_t>(std::ceil(resolve(*end, length))))};
}

// Negative if it is before the start.
int64_t resolveIndex(const Value &array, const Value &key) {
  const int64_t position = toInteger(key.number());
  return position < 0 ? position + static_cast<int64_t>(array.size()) : position;
}

Value slice(const Value &target, const Value &key) {
  const std::optional<Bounds> bounds = resolveBounds(target.isArray() ? target.size() : target.characterCount(), key);
  if (!bounds)
    return badBounds();
  if (target.isArray())
    return target.part(bounds->start, bounds->end);
  return target.part(target.offsetOfCharacter(bounds->start), target.offsetOfCharacter(bounds->end));
}

Value findRuns(const Value &array, const Value &run) {
  Value positions = Value::array();
  for (size_t start = 0; run.size() && start + run.size() <= array.size(); ++start) {
    chargeWork(run.size());
    if (std::equal(run.items().begin(), run.items().end(), &array[start], equals))
      positions.push(Value(start));
  }
  return positions;
}

// Moves `place` to its child, which is created if it is missing. Returns an Error or null.
Value descend(Value *&place, const Value &key) {
  constexpr int64_t kLargestIndex = INT32_MAX >> 2;
  if (place->isNull() && (key.isString() || key.isNumber()))
    *place = key.isString() ? Value::object() : Value::array();
  if (place->isObject() && key.isString()) {
    place = &place->place(key);
    return {};
  }
  if (!place->isArray() || !key.isNumber())
    return index(*place, key).isError()
               ? cannotIndex(*place, key)
               : raise("Cannot update field at ", typeName(key), " index of ", typeName(*place));
  if (std::isnan(key.number()))
    return raise("Cannot set array element at NaN index");
  const int64_t position = resolveIndex(*place, key);
  if (position < 0 || position > kLargestIndex)
    return raise(position < 0 ? "Out of bounds negative array index" : "Array index too large");
  place->growTo(position + 1);
  place = &place->editItems()[position];
  return {};
}

// `change` takes the old value, and gives the new one or an Error.
template <class Change> Value update(Value &root, Keys keys, const Change &change) {
  Value *place = &root;
  chargeWork(keys.size());
  for (; !keys.empty() && !keys[0].isObject(); keys = keys.subspan(1))
    if (Value error = descend(place, keys[0]); error.isError())
      return error;
  if (keys.empty()) {
    *place = change(place->take());
    return place->isError() ? place->take() : Value();
  }
  checkStack();
  Value part = index(*place, keys[0]);
  if (part.isError())
    return part;
  if (Value error = update(part, keys.subspan(1), change); error.isError())
    return error;
  if (place->isString())
    return raise("Cannot update string slices");
  const Value old = place->isNull() ? Value::array() : place->take();
  const std::optional<Bounds> bounds = resolveBounds(old.size(), keys[0]);
  if (!bounds || !part.isArray())
    return bounds ? raise("A slice of an array can only be assigned another array") : badBounds();
  *place = old.part(0, bounds->start);
  place->setOrigin(old.origin());
  place->pushAll(part.items());
  place->pushAll(old.items().subspan(bounds->end));
  return {};
}

Value deleteMembers(Value &object, Keys keys) {
  for (const Value &key : keys) {
    chargeWork(4);
    if (!key.isString())
      return raise("Cannot delete ", typeName(key), " field of object");
    object.erase(key);
  }
  return {};
}

Value deleteItems(Value &array, Keys keys) {
  Vector<Bounds> doomed;
  for (const Value &key : keys) {
    chargeWork(4);
    if (key.isNumber()) {
      if (const size_t position = toSize(resolveIndex(array, key));
          position < array.size() && !std::isnan(key.number()))
        doomed.push_back({position, position + 1});
    } else if (key.isObject()) {
      const std::optional<Bounds> bounds = resolveBounds(array.size(), key);
      if (!bounds)
        return badBounds();
      if (bounds->end > bounds->start)
        doomed.push_back(*bounds);
    } else {
      return raise("Cannot delete ", typeName(key), " element of array");
    }
  }
  if (doomed.size() == 1 && takesQuickPaths()) {
    array.eraseItems(doomed[0].start, doomed[0].end);
  } else if (!doomed.empty()) {
    std::sort(doomed.begin(), doomed.end(), [](Bounds a, Bounds b) { return a.start < b.start; });
    doomed.push_back({array.size(), array.size()});
    Value kept = Value::array(array.size());
    size_t next = 0;
    for (const Bounds bounds : doomed) {
      if (bounds.start > next)
        kept.pushAll(array.items().subspan(next, bounds.start - next));
      next = std::max(next, bounds.end);
    }
    kept.setOrigin(array.origin());
    array = std::move(kept);
  }
  return {};
}

Value deleteKeys(Value &container, Keys keys) {
  if (keys.empty() || container.isNull())
    return {};
  if (!container.isContainer())
    return raise("Cannot delete fields from ", typeName(container));
  return container.isObject() ? deleteMembers(container, keys) : deleteItems(container, keys);
}

// The paths are sorted, and agree on their first `depth` keys. A container's own children go last and all at once, so
// that no deletion shifts the target of another.
Value deleteBelow(Value &container, std::span<const Value> paths, size_t depth) {
  checkStack();
  Vector<Value> keys;
  while (!paths.empty()) {
    const Value &key = paths[0][depth];
    size_t count = 1;
    while (count < paths.size() && equals(paths[count][depth], key))
      ++count;
    if (paths[0].size() == depth + 1) {
      keys.push_back(key);
    } else if (Value child = index(container, key); child.isError()) {
      return child;
    } else if (!child.isNull()) {
      child = {};
      Value error = update(container, {&key, 1}, [&](Value inner) {
        Value failure = deleteBelow(inner, paths.first(count), depth + 1);
        return failure.isError() ? failure : inner;
      });
      if (error.isError())
        return error;
    }
    paths = paths.subspan(count);
  }
  return deleteKeys(container, keys);
}

} // namespace

Value index(const Value &target, const Value &key) {
  if (target.isObject() && key.isString()) {
    const Value *found = target.find(key);
    return found ? *found : Value();
  }
  if (target.isArray() && key.isNumber()) {
    const size_t position = toSize(resolveIndex(target, key));
    return position < target.size() && !std::isnan(key.number()) ? target[position] : Value();
  }
  if (target.isNull() && (key.isString() || key.isNumber() || key.isObject()))
    return {};
  if ((target.isArray() || target.isString()) && key.isObject())
    return slice(target, key);
  if (target.isArray() && key.isArray())
    return findRuns(target, key);
  return cannotIndex(target, key);
}

Value getPath(const Value &root, const Value &path) {
  if (!path.isArray())
    return badPath();
  chargeWork(path.size());
  Value value = root;
  for (size_t depth = 0; depth < path.size() && !value.isError(); ++depth)
    value = index(value, path[depth]);
  return value;
}

Value updatePath(Value &root, const Value &path, Operator operation, const Value &operand) {
  if (!path.isArray())
    return badPath();
  return update(root, path.items(), [&](Value old) { return apply(operation, std::move(old), operand); });
}

Value extractPath(Value &root, const Value &path) {
  Value value = getPath(root, path);
  const auto isPlainKey = [](const Value &key) { return !key.isContainer(); };
  if ((value.isContainer() || value.isString()) && std::all_of(path.items().begin(), path.items().end(), isPlainKey))
    updatePath(root, path, Operator::Replace, {});
  return value;
}

Value deletePaths(Value root, const Value &paths) {
  if (!paths.isArray())
    return raise("Paths must be specified as an array");
  for (const Value &path : paths.items())
    if (!path.isArray())
      return raise("Path must be specified as array, not ", typeName(path));
  Vector<Value> sorted(paths.items().begin(), paths.items().end());
  requireMemory(sorted.size() * sizeof(Value));
  std::stable_sort(sorted.begin(), sorted.end(), [](const Value &a, const Value &b) { return compare(a, b) < 0; });
  if (!sorted.empty() && sorted[0].size() == 0)
    return {};
  Value error = deleteBelow(root, sorted, 0);
  return error.isError() ? error : root;
}

} // namespace vshvm::jq

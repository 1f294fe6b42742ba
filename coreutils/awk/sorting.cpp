// asort, asorti, and the order of loops that PROCINFO["sorted_in"] asks for.
#include "coreutils/awk/machine.h"

#include <algorithm>
#include <cmath>

namespace vshvm::awk {
namespace {

int compareNumbers(double left, double right) {
  if (std::isnan(left) || std::isnan(right))
    return std::isnan(left) - std::isnan(right);
  return (left > right) - (left < right);
}

// Unlike the standard sorts, this stays in bounds when a script's comparison contradicts itself.
template <class Item, class Less> void mergeSort(Vector<Item> &items, Less less) {
  Vector<Item> merged(items.size());
  for (size_t run = 1; run < items.size(); run *= 2, items.swap(merged)) {
    const auto at = [&](size_t index) { return items.data() + std::min(index, items.size()); };
    for (size_t start = 0; start < items.size(); start += 2 * run)
      std::merge(at(start), at(start + run), at(start + run), at(start + 2 * run), merged.data() + start, less);
  }
}

} // namespace

// Numbers, then strings, then subarrays.
int Machine::compareByType(const Value &left, const Value &right) {
  if (left.isArray() || right.isArray())
    return left.isArray() - right.isArray();
  const std::optional<double> first = asNumeric(left), second = asNumeric(right);
  if (first && second)
    return compareNumbers(*first, *second);
  return first || second ? (first ? -1 : 1) : compareText(left.text(), right.text());
}

Vector<Machine::SortItem> Machine::sorted(Array &array, std::string_view order) {
  Vector<SortItem> items;
  items.reserve(array.size());
  for (const Value &subscript : array.keys())
    items.push_back({asText(subscript), array[key(subscript)]});
  const bool descends = order.ends_with("_desc");
  const std::string_view rule = descends || order.ends_with("_asc") ? order.substr(0, order.rfind('_')) : "";
  const bool byValue = rule == "@val_str" || rule == "@val_num" || rule == "@val_type",
             byNumber = rule.ends_with("_num"), byType = rule == "@val_type";
  const Function *function =
      byValue || rule == "@ind_str" || rule == "@ind_num" ? nullptr : program_->findFunction(order);
  if (order == "@unsorted")
    return items;
  if (!function && !byValue && rule != "@ind_str" && rule != "@ind_num")
    fail(concat("sort comparison function `", order, "' is not defined"));
  const auto compareParts = [&](const Value &left, const Value &right) {
    if (byType || left.isArray() || right.isArray())
      return compareByType(left, right);
    const int numeric = byNumber ? compareNumbers(number(left), number(right)) : 0;
    return numeric ? numeric : compareText(text(left), text(right));
  };
  Vector<const SortItem *> pointers;
  pointers.reserve(items.size());
  for (const SortItem &item : items)
    pointers.push_back(&item);
  mergeSort(pointers, [&](const SortItem *left, const SortItem *right) {
    proc_.work(4);
    if (function) // The merge asks whether the later one goes first.
      return number(callFromSort(*function, {right->key, right->value, left->key, left->value})) > 0;
    int difference = byValue ? compareParts(left->value, right->value) : compareParts(left->key, right->key);
    difference = difference ? difference : compareText(left->key.text(), right->key.text());
    return descends ? difference > 0 : difference < 0;
  });
  Vector<SortItem> result;
  result.reserve(items.size());
  for (const SortItem *item : pointers)
    result.push_back(*item);
  return result;
}

void Machine::listKeys(Value &result, Array &array) {
  const Value *order = slots_[kPROCINFO].isArray() ? slots_[kPROCINFO].array().find(Key("sorted_in")) : nullptr;
  Vector<Value> keys;
  if (order && !text(*order).empty()) {
    for (SortItem &item : sorted(array, String(text(*order))))
      keys.push_back(std::move(item.key));
  } else {
    keys = array.keys();
  }
  result = Value::newArray();
  std::move(keys.begin(), keys.end(), result.array().makeList(keys.size()).begin());
}

Value Machine::deepCopy(const Value &value) {
  checkStack();
  if (!value.isArray())
    return value;
  Value copy = Value::newArray();
  for (const Value &subscript : value.array().keys()) {
    Value element = deepCopy(value.array()[key(subscript)]);
    copy.array()[key(subscript)] = std::move(element);
  }
  return copy;
}

void Machine::sortArray(Value &result, Operands arguments, bool takesKeys) {
  const std::string_view name = takesKeys ? "asorti" : "asort";
  Array &source = arrayArgument(arguments[0], name, "first");
  Array &destination = arguments.size() > 1 ? arrayArgument(arguments[1], name, "second") : source;
  const String order(arguments.size() > 2 ? text(arguments[2]) : "");
  Vector<SortItem> items = sorted(source, !order.empty() ? std::string_view(order)
                                          : takesKeys    ? "@ind_str_asc"
                                                         : "@val_type_asc");
  // Copies are made first, as the destination may be inside the source.
  for (SortItem &item : items)
    item.value = takesKeys ? item.key : &source == &destination ? item.value : deepCopy(item.value);
  const std::span<Value> list = destination.makeList(items.size());
  for (size_t index = 0; index < items.size(); ++index)
    list[index] = std::move(items[index].value);
  result.setNumber(static_cast<double>(items.size()));
}

void Machine::callAsort(Value &result, Operands arguments) { sortArray(result, arguments, false); }
void Machine::callAsorti(Value &result, Operands arguments) { sortArray(result, arguments, true); }

} // namespace vshvm::awk

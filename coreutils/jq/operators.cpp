#include "coreutils/jq/operators.h"

#include "base/switches.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

constexpr size_t kLongText = 256;

bool bothAre(Kind kind, const Value &left, const Value &right) { return left.kind() == kind && right.kind() == kind; }
bool isNan(const Value &value) { return value.isNumber() && std::isnan(value.number()); }

int compareNumbers(const Value &left, const Value &right) {
  const double a = left.number(), b = right.number();
  if (a == b)
    return left.isLiteral() && right.isLiteral() ? compareLiterals(left, right) : 0;
  return a < b ? -1 : a > b ? 1 : std::isnan(b) - std::isnan(a);
}

int compareArrays(const Value &left, const Value &right) {
  checkStack();
  const size_t common = std::min(left.size(), right.size());
  for (size_t index = 0; index < common; ++index) {
    chargeWork(1);
    if (const int order = compare(left[index], right[index]))
      return order;
  }
  return (left.size() > common) - (right.size() > common);
}

// By their sorted keys, and then by the values in that order.
int compareObjects(const Value &left, const Value &right) {
  checkStack();
  const Value a = sortedByKey(left), b = sortedByKey(right);
  for (size_t index = 0; index < std::min(a.size(), b.size()); ++index)
    if (const int order = compare(a.members()[index].key, b.members()[index].key))
      return order;
  if (a.size() != b.size())
    return a.size() < b.size() ? -1 : 1;
  for (size_t index = 0; index < a.size(); ++index)
    if (const int order = compare(a.child(index), b.child(index)))
      return order;
  return 0;
}

bool containersAreEqual(const Value &left, const Value &right) {
  if (left.size() != right.size() || left.slots() == right.slots())
    return left.size() == right.size();
  checkStack();
  for (size_t index = 0; index < left.size(); ++index) {
    chargeWork(1);
    const size_t other = left.isArray() ? index : right.positionOf(left.members()[index].key);
    if (other == kNotFound || !equals(left.child(index), right.child(other)))
      return false;
  }
  return true;
}

void merge(Value &object, const Value &other, bool deeply) {
  checkStack();
  for (const Member &member : other.members()) {
    chargeWork(4);
    Value &place = object.place(member.key);
    if (deeply && place.isObject() && member.value.isObject())
      merge(place, member.value, true);
    else
      place = member.value;
  }
}

Value add(Value left, const Value &right) {
  if (left.isNull())
    return right;
  if (bothAre(Kind::Number, left, right))
    return Value(left.number() + right.number());
  if (bothAre(Kind::String, left, right))
    left.append(right.text());
  else if (bothAre(Kind::Array, left, right))
    left.pushAll(right.items());
  else if (bothAre(Kind::Object, left, right))
    merge(left, right, false);
  else if (!right.isNull())
    return typeError(left, right, "cannot be added");
  return left;
}

Value subtract(const Value &left, const Value &right) {
  constexpr size_t kWorthIndexing = 16;
  if (bothAre(Kind::Number, left, right))
    return Value(left.number() - right.number());
  if (!bothAre(Kind::Array, left, right))
    return typeError(left, right, "cannot be subtracted");
  const bool sorts = takesQuickPaths() && std::min(left.size(), right.size()) > bufferSize(kWorthIndexing);
  const auto isBefore = [](const Value &a, const Value &b) {
    chargeWork(1);
    return compare(a, b) < 0;
  };
  // An object finds strings at once, and the rest are sorted.
  Value strings = Value::object(), others = sorts ? Value::array() : right;
  if (sorts) {
    for (const Value &item : right.items()) {
      if (item.isString())
        strings.place(item);
      else
        others.push(item);
    }
    std::stable_sort(others.editItems().begin(), others.editItems().end(), isBefore);
  }
  Value kept = Value::array();
  for (const Value &item : left.items()) {
    std::span<const Value> candidates = others.items();
    if (sorts) {
      const auto first = std::lower_bound(candidates.begin(), candidates.end(), item, isBefore);
      candidates = {first, first == candidates.end() ? first : first + 1};
    }
    chargeWork(1 + candidates.size());
    if (!(item.isString() && strings.find(item)) &&
        std::none_of(candidates.begin(), candidates.end(), [&](const Value &other) { return equals(item, other); }))
      kept.push(item);
  }
  return kept;
}

Value repeat(std::string_view text, double count) {
  if (!(count >= 0))
    return {};
  const auto times = static_cast<size_t>(std::min<int64_t>(toInteger(count), INT32_MAX));
  if (uint64_t{times} * text.size() >= INT32_MAX)
    return raise("Repeat string result too long");
  String repeated(times ? text : "");
  repeated.reserve(times * text.size());
  while (const size_t missing = times * text.size() - repeated.size()) {
    constexpr size_t kStep = size_t{1} << 20;
    const size_t size = std::min({missing, repeated.size(), (kStep / text.size() + 1) * text.size()});
    chargeScan(size);
    repeated.append(repeated, 0, size);
  }
  return Value(repeated);
}

Value multiply(Value left, const Value &right) {
  if (bothAre(Kind::Number, left, right))
    return Value(left.number() * right.number());
  if (left.isString() && right.isNumber())
    return repeat(left.text(), right.number());
  if (left.isNumber() && right.isString())
    return repeat(right.text(), left.number());
  if (!bothAre(Kind::Object, left, right))
    return typeError(left, right, "cannot be multiplied");
  merge(left, right, true);
  return left;
}

Value divide(const Value &left, const Value &right) {
  if (bothAre(Kind::String, left, right))
    return splitText(left.text(), right.text());
  if (!bothAre(Kind::Number, left, right))
    return typeError(left, right, "cannot be divided");
  if (right.number() == 0)
    return typeError(left, right, "cannot be divided because the divisor is zero");
  return Value(left.number() / right.number());
}

Value modulo(const Value &left, const Value &right) {
  if (!bothAre(Kind::Number, left, right))
    return typeError(left, right, "cannot be divided (remainder)");
  if (isNan(left) || isNan(right))
    return Value(std::nan(""));
  const int64_t divisor = toInteger(right.number());
  if (divisor == 0)
    return typeError(left, right, "cannot be divided (remainder) because the divisor is zero");
  return Value(divisor == -1 ? 0 : toInteger(left.number()) % divisor);
}

// For the operators, NaN is less than itself too.
int order(const Value &left, const Value &right) { return isNan(left) && isNan(right) ? -1 : compare(left, right); }

} // namespace

Value apply(Operator operation, Value left, const Value &right) {
  switch (operation) {
  case Operator::Add: return add(std::move(left), right);
  case Operator::Subtract: return subtract(left, right);
  case Operator::Multiply: return multiply(std::move(left), right);
  case Operator::Divide: return divide(left, right);
  case Operator::Modulo: return modulo(left, right);
  case Operator::Equal: return Value(equals(left, right));
  case Operator::NotEqual: return Value(!equals(left, right));
  case Operator::Less: return Value(order(left, right) < 0);
  case Operator::LessOrEqual: return Value(order(left, right) <= 0);
  case Operator::Greater: return Value(order(left, right) > 0);
  case Operator::GreaterOrEqual: return Value(order(left, right) >= 0);
  case Operator::Default: return left.isTrue() ? left : right;
  case Operator::Replace: break;
  }
  return right;
}

bool equals(const Value &left, const Value &right) {
  if (left.kind() != right.kind())
    return false;
  if (left.isString() && left.text().size() < kLongText)
    return left.hasSameText(right);
  return left.isContainer() ? containersAreEqual(left, right) : !isNan(left) && compare(left, right) == 0;
}

int compare(const Value &left, const Value &right) {
  if (left.kind() != right.kind())
    return left.kind() < right.kind() ? -1 : 1;
  switch (left.kind()) {
  case Kind::Number: return compareNumbers(left, right);
  case Kind::String:
    if (left.text().size() >= kLongText)
      chargeScan(std::min(left.text().size(), right.text().size()));
    return left.text().compare(right.text());
  case Kind::Array: return compareArrays(left, right);
  case Kind::Object: return compareObjects(left, right);
  default: return 0;
  }
}

Value sortedByKey(const Value &object) {
  Vector<const Member *> members;
  members.reserve(object.size());
  for (const Member &member : object.members())
    members.push_back(&member);
  std::sort(members.begin(), members.end(), [](const Member *left, const Member *right) {
    chargeWork(2);
    return left->key.text() < right->key.text();
  });
  Value sorted = Value::object(members.size());
  for (const Member *member : members)
    sorted.place(member->key) = member->value;
  return sorted;
}

Value splitText(std::string_view text, std::string_view separator) {
  Value parts = Value::array(separator.size() == 1 ? countByte(text, separator[0]) + 1 : 0);
  for (bool more = !text.empty(); more;) {
    const size_t end =
        separator.empty()
            ? decodeUtf8(text).length
            : std::min(separator.size() == 1 ? text.find(separator[0]) : findLiteral(text, separator), text.size());
    chargeWork(4 + end / Meter::kBytesPerWork);
    parts.push(Value(text.substr(0, end)));
    more = end < text.size();
    text.remove_prefix(more ? end + separator.size() : 0);
  }
  return parts;
}

Value raisePieces(Pieces pieces) {
  String message;
  appendPieces(message, pieces);
  return Value::error(Value::fromBytes(message));
}

String describe(const Value &value) { return concat(typeName(value), " (", abbreviate(value), ')'); }

Value typeError(const Value &value, std::string_view problem) { return raise(describe(value), ' ', problem); }

Value typeError(const Value &left, const Value &right, std::string_view problem) {
  return raise(describe(left), " and ", describe(right), ' ', problem);
}

Value cannotIterate(const Value &value) { return raise("Cannot iterate over ", describe(value)); }

Value invalidKey(const Value &key) { return raise("Cannot use ", describe(key), " as object key"); }

} // namespace vshvm::jq

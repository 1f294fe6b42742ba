#include "bindings/python/native/json.h"

#include "host/json_fields.h"
#include "host/text.h"

#include <cmath>

namespace vshvm::python {
namespace {

nb::object checked(PyObject *made) {
  if (!made)
    throw nb::python_error();
  return nb::steal(made);
}

void appendValue(std::string &out, nb::handle value, int depth);

void appendMembers(std::string &out, const nb::dict &members, int depth) {
  char separator = '{';
  for (const auto [key, value] : members) {
    nb::object owner;
    const std::optional<std::string_view> name = bytesOf(key, owner);
    appendJsonString(out += std::exchange(separator, ','), name ? *name : nb::str(key).c_str());
    appendValue(out += ':', value, depth);
  }
  out += separator == '{' ? "{}" : "}";
}

void appendValue(std::string &out, nb::handle value, int depth) {
  constexpr int kDeepest = 100; // It also stops a value that holds itself.
  PyObject *object = value.ptr();
  nb::object owner;
  if (PyUnicode_Check(object) && PyUnicode_IS_ASCII(object)) {
    appendJsonString(out, *bytesOf(value, owner));
  } else if (value.is_none() || PyBool_Check(object)) {
    out += value.is_none() ? "null" : object == Py_True ? "true" : "false";
  } else if (int64_t number = 0; PyLong_Check(object) && nb::try_cast(value, number)) {
    appendAll(out, number);
  } else if (PyLong_Check(object) || (PyFloat_Check(object) && std::isfinite(PyFloat_AS_DOUBLE(object)))) {
    out += nb::str(checked((PyLong_Check(object) ? PyLong_Type : PyFloat_Type).tp_repr(object))).c_str();
  } else if (++depth > kDeepest) {
    throw nb::value_error("a case is nested more than 100 levels deep");
  } else if (PyDict_Check(object)) {
    appendMembers(out, nb::borrow<nb::dict>(value), depth);
  } else if (PyList_Check(object) || PyTuple_Check(object)) {
    char separator = '[';
    for (const nb::handle element : value)
      appendValue(out += std::exchange(separator, ','), element, depth);
    out += separator == '[' ? "[]" : "]";
  } else if (const std::optional<std::string_view> bytes = bytesOf(value, owner)) {
    appendJsonBytes(out, *bytes);
  } else if (nb::hasattr(value, "tolist")) { // NumPy's numbers and arrays, as data sets hold them.
    appendValue(out, value.attr("tolist")(), depth);
  } else if (nb::hasattr(value, "keys")) {
    appendValue(out, nb::handle(reinterpret_cast<PyObject *>(&PyDict_Type))(value), depth);
  } else {
    appendValue(out += R"({"python":)", nb::repr(value), depth);
    out += '}';
  }
}

} // namespace

void appendJson(std::string &out, nb::handle value) { appendValue(out, value, 0); }

AnswerParser::AnswerParser() {
  for (const char *name : {"stdout", "stderr", "status", "id", "results", "passed"})
    usualKeys_.emplace_back(name, checked(PyUnicode_InternFromString(name)));
}

nb::object AnswerParser::keyOf(std::string_view name) const {
  for (const auto &[usual, key] : usualKeys_)
    if (usual == name)
      return key;
  return textOf(name);
}

nb::object AnswerParser::valueOf(const JsonNode &node) const {
  using Kind = JsonNode::Kind;
  switch (node.kind) {
  case Kind::Null: return nb::none();
  case Kind::False:
  case Kind::True: return nb::bool_(node.kind == Kind::True);
  case Kind::String: return textOf(node.text);
  case Kind::Number:
    if (const std::optional<int64_t> number = parseInteger(node.source))
      return nb::int_(*number);
    if (node.source.find_first_of(".eE") == kNotFound)
      return checked(PyLong_FromUnicodeObject(textOf(node.source).ptr(), 10));
    return checked(PyFloat_FromString(textOf(node.source).ptr()));
  case Kind::Array: {
    nb::list elements;
    for (const JsonNode &element : node)
      elements.append(valueOf(element));
    return elements;
  }
  case Kind::Object: break;
  }
  nb::dict members;
  for (const JsonNode &member : node)
    members[keyOf(member.key)] = valueOf(member);
  return members;
}

} // namespace vshvm::python

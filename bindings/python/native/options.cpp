#include "bindings/python/native/options.h"

namespace vshvm::python {

std::optional<bool> GivenObject::asFlag() const {
  return PyBool_Check(object_.ptr()) ? std::optional(object_.ptr() == Py_True) : std::nullopt;
}

std::optional<std::string_view> GivenObject::asText() const {
  if (PyLong_Check(object_.ptr()) || PyFloat_Check(object_.ptr())) // Trying one as a path would raise, which is slow.
    return std::nullopt;
  return bytesOf(object_, owners_.emplace_back(nb::borrow(object_)));
}

std::optional<std::string> GivenObject::asNumber() const {
  if (object_.is_none())
    return "unlimited";
  return PyNumber_Check(object_.ptr()) ? std::optional<std::string>(nb::str(object_).c_str()) : std::nullopt;
}

bool GivenObject::visitItems(ItemVisitor visit) const {
  PyObject *object = object_.ptr();
  if (!PySequence_Check(object) || PyUnicode_Check(object) || PyBytes_Check(object))
    return false;
  for (const nb::handle item : object_)
    visit(GivenObject(item, owners_));
  return true;
}

bool GivenObject::visitMembers(MemberVisitor visit) const {
  nb::object members = nb::borrow(object_);
  if (!PyDict_Check(object_.ptr())) {
    if (nb::hasattr(object_, "keys"))
      members = nb::handle(reinterpret_cast<PyObject *>(&PyDict_Type))(object_);
    else if (nb::hasattr(object_, "__dataclass_fields__"))
      members = object_.attr("__dict__");
    else
      return false;
  }
  for (const auto [key, value] : nb::borrow<nb::dict>(members)) {
    nb::object owner = nb::borrow(key);
    const std::optional<std::string_view> name = bytesOf(key, owner);
    if (!name)
      rejectType("a name", key);
    visit(*name, GivenObject(nb::borrow(value), owners_));
  }
  return true;
}

std::string GivenObject::shown() const { return as<std::string>(nb::str("{!r:.80}").format(object_), "a repr"); }

void PythonReader::read(CommandHook &hook, const Given &value) {
  hook = [function = Callback(GivenObject::of(value))](std::span<const std::string_view> words) {
    const WithGil gil;
    nb::list texts;
    for (const std::string_view word : words)
      texts.append(textOf(word));
    return as<std::optional<std::string>>(function(texts), "the result of before_command");
  };
}

void PythonReader::read(Mount &mount, const Given &value) {
  const auto readSource = [&](const Given &given) {
    const nb::handle source = GivenObject::of(given);
    if (PyCallable_Check(source.ptr()))
      mount.backend = backendOf(source);
    else if (nb::isinstance<Held<Volume>>(source))
      mount.backend = withoutGil([&volume = *nb::cast<Held<Volume> &>(source)] { return volume.mount().backend; });
    else
      read(mount.hostPath, given);
  };
  MountRequest request;
  readOptions(request, value, {{"source", readSource}});
  mount.path = request.path;
  mount.mode = request.mode.value_or(MountMode::Overlay);
  mount.allowsOutwardLinks = request.allowsOutwardLinks;
}

} // namespace vshvm::python

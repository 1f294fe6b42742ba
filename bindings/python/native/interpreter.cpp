#include "bindings/python/native/interpreter.h"

#include <cxxabi.h>
#include <unistd.h>

namespace vshvm::python {
namespace {

[[noreturn]] void sleepUntilExit() {
  for (;;)
    pause();
}

// While it exits, Python ends any other thread that asks for the GIL. Unwinding through a sandbox would abort.
template <class Action> auto orSleepUntilExit(const Action &action) {
  try {
    return action();
  } catch (const abi::__forced_unwind &) {
    sleepUntilExit();
  }
}

void drop(PyObject *object) {
  if (!Py_IsInitialized())
    return;
  const WithGil gil;
  Py_DECREF(object);
}

} // namespace

WithGil::WithGil() {
  if (!Py_IsInitialized() && !PyGILState_GetThisThreadState())
    sleepUntilExit();
  state_ = orSleepUntilExit(PyGILState_Ensure);
}

WithoutGil::~WithoutGil() {
  orSleepUntilExit([&] { PyEval_RestoreThread(state_); });
}

Callback::Callback(nb::handle function) : function_(function.inc_ref().ptr(), drop) {}

nb::object Callback::call(const nb::tuple &arguments) const {
  PyObject *result = orSleepUntilExit([&] { return PyObject_CallObject(function_.get(), arguments.ptr()); });
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

void checkSignals() {
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
}

} // namespace vshvm::python

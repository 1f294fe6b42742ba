// The rules for sharing threads with Python. A thread that has a sandbox may need the GIL for a callback, so no thread
// may wait for a sandbox while it holds the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

namespace vshvm::python {

namespace nb = nanobind;

// nanobind has both of these, but they abort if Python exits while another thread is in a sandbox.
class WithGil {
public:
  WithGil();
  WithGil(const WithGil &) = delete;
  ~WithGil() { PyGILState_Release(state_); }

private:
  PyGILState_STATE state_;
};

class WithoutGil {
public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil &) = delete;
  ~WithoutGil();

private:
  PyThreadState *state_;
};

template <class Action> auto withoutGil(const Action &action) {
  const WithoutGil released;
  return action();
}

// What a Python object holds, where destroying it may wait. Once Python is exiting, it is left as it is.
template <class T> class Held {
public:
  explicit Held(T &&value) : value_(new T(std::move(value))) {}
  Held(Held &&) noexcept = default;
  ~Held() {
    T *value = value_.release();
    if (value && Py_IsInitialized())
      withoutGil([&] { delete value; });
  }

  T &operator*() const { return *value_; }
  T *operator->() const { return value_.get(); }

private:
  std::unique_ptr<T> value_;
};

// A method, to be called without the GIL.
template <class T, class Result, class... Parameters> auto released(Result (T::*method)(Parameters...) const) {
  return [method](Held<T> &self, Parameters... arguments) {
    return withoutGil([&] { return ((*self).*method)(arguments...); });
  };
}

// A Python function that any thread may copy or drop. To call it takes the GIL.
class Callback {
public:
  explicit Callback(nb::handle function);

  template <class... Arguments> nb::object operator()(Arguments &&...arguments) const {
    return call(nb::make_tuple(std::forward<Arguments>(arguments)...));
  }

private:
  nb::object call(const nb::tuple &arguments) const;

  std::shared_ptr<PyObject> function_;
};

// Throws what a signal's handler raised, such as KeyboardInterrupt.
void checkSignals();

} // namespace vshvm::python

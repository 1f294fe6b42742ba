#include "vm/kernel/internal_error.h"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace vshvm {

Limit limitBehindException(std::string &report) noexcept {
  try {
    throw;
  } catch (const std::bad_alloc &) {
    return Limit::Memory;
  } catch (const std::exception &error) {
    report = error.what();
  } catch (...) {
    report = "an exception of an unknown type";
  }
#if !defined(__wasm__) // It has no environment.
  if (std::getenv("VSHVM_ABORT_ON_INTERNAL_ERROR")) {
    std::fprintf(stderr, "vshvm: internal error: %s\n", report.c_str());
    std::abort();
  }
#endif
  return Limit::InternalError;
}

} // namespace vshvm

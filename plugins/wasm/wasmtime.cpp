#include "plugins/wasm/wasmtime.h"

#include <dlfcn.h>
#include <stdexcept>

namespace vshvm::wasm::api {

constinit static void *library = nullptr;

void load(const std::string &path) {
  library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    throw std::runtime_error(dlerror());
}

void *find(const char *name) {
  void *function = dlsym(library, name);
  if (!function)
    throw std::runtime_error(dlerror());
  return function;
}

wasm_config_t *makeConfig() {
  wasm_config_t *config = WASMTIME(wasm_config_new)();
  WASMTIME(wasmtime_config_epoch_interruption_set)(config, true);
  // These would give a module memory or waits that the sandbox does not see.
  for (const auto set : {WASMTIME(wasmtime_config_gc_support_set), WASMTIME(wasmtime_config_wasm_gc_set),
                         WASMTIME(wasmtime_config_wasm_exceptions_set), WASMTIME(wasmtime_config_wasm_threads_set),
                         WASMTIME(wasmtime_config_wasm_memory64_set)})
    set(config, false);
  WASMTIME(wasmtime_config_native_unwind_info_set)
  (config, false);                                              // No exception of ours passes through a guest's frames.
  WASMTIME(wasmtime_config_memory_init_cow_set)(config, false); // It works only with Wasmtime's own memories.
  return config;
}

void check(wasmtime_error_t *error, wasm_trap_t *trap) {
  if (!error && !trap)
    return;
  wasm_byte_vec_t bytes{};
  if (error) {
    WASMTIME(wasmtime_error_message)(error, &bytes);
    WASMTIME(wasmtime_error_delete)(error);
  } else {
    WASMTIME(wasm_trap_message)(trap, &bytes);
    WASMTIME(wasm_trap_delete)(trap);
  }
  // The cause is on the last line, after any backtrace.
  std::string_view text(bytes.data, bytes.size);
  text = text.substr(0, text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  text.remove_prefix(text.rfind('\n') + 1);
  text.remove_prefix(std::min(text.find_first_not_of(" 0123456789:"), text.size()));
  const std::string cause(text);
  WASMTIME(wasm_byte_vec_delete)(&bytes);
  throw std::runtime_error(cause);
}

} // namespace vshvm::wasm::api

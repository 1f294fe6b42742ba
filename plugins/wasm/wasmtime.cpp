#include "plugins/wasm/wasmtime.h"

#include <dlfcn.h>
#include <stdexcept>

namespace vshvm::wasm::api {

void load(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto find = [&](const char *name) {
    void *function = library ? dlsym(library, name) : nullptr;
    return function ? function : throw std::runtime_error(dlerror());
  };
#define VSHVM_FIND(name, ...) name = reinterpret_cast<decltype(name)>(find(#name));
  VSHVM_WASMTIME_FUNCTIONS(VSHVM_FIND)
}

Config *makeConfig() {
  Config *config = wasm_config_new();
  wasmtime_config_epoch_interruption_set(config, true);
  // These would give a module memory or waits that the sandbox does not see.
  for (const auto set :
       {wasmtime_config_gc_support_set, wasmtime_config_wasm_gc_set, wasmtime_config_wasm_exceptions_set,
        wasmtime_config_wasm_threads_set, wasmtime_config_wasm_memory64_set})
    set(config, false);
  wasmtime_config_native_unwind_info_set(config, false); // No exception of ours passes through a guest's frames.
  wasmtime_config_memory_init_cow_set(config, false);    // It works only with Wasmtime's own memories.
  return config;
}

void check(Error *error, Trap *trap) {
  if (!error && !trap)
    return;
  Vector<char> bytes{};
  error ? wasmtime_error_message(error, &bytes) : wasm_trap_message(trap, &bytes);
  error ? wasmtime_error_delete(error) : wasm_trap_delete(trap);
  // The cause is on the last line, after any backtrace.
  std::string_view text(bytes.data, bytes.size);
  text = text.substr(0, text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  text.remove_prefix(text.rfind('\n') + 1);
  text.remove_prefix(std::min(text.find_first_not_of(" 0123456789:"), text.size()));
  const std::string cause(text);
  wasm_byte_vec_delete(&bytes);
  throw std::runtime_error(cause);
}

} // namespace vshvm::wasm::api

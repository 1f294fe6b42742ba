// Wasmtime's C API. The library is fetched by `vshvm plugin install`, so its functions are looked up once it is loaded.
#pragma once

#include <string>
#include <wasmtime.h>

// The function of that name, with the type that its header gives. Each use looks it up once.
#define WASMTIME(name)                                                                                                 \
  [] {                                                                                                                 \
    static void *const function = ::vshvm::wasm::api::find(#name);                                                     \
    return reinterpret_cast<decltype(&::name)>(function);                                                              \
  }()

namespace vshvm::wasm::api {

// These throw std::runtime_error.
void load(const std::string &path);
void *find(const char *name);
// The settings that machine code depends on.
wasm_config_t *makeConfig();
// Unless both are null: deletes them, and throws the cause.
void check(wasmtime_error_t *error, wasm_trap_t *trap = nullptr);

} // namespace vshvm::wasm::api

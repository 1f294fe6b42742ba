// The part of Wasmtime's C API that is used here. The library is fetched by `vshvm plugin install`, at the one version
// that cli/plugin_recipes.cpp pins, so the build needs nothing of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace vshvm::wasm::api {

struct Config;
struct Engine;
struct Error;
struct FunctionType;
struct Linker;
struct Module;
struct Store;
struct StoreContext;
struct Trap;
struct ValueType;

template <class Item> struct Vector {
  size_t size;
  Item *data;
};

struct Handle { // Of an instance or a function.
  uint64_t store;
  void *index;
};

struct Extern {
  uint8_t kind; // 0 for a function.
  Handle function;
  uint64_t rest;
};

struct Value {
  uint8_t kind; // 0 for i32, and 1 for i64.
  uint64_t bits, rest[2];
};

struct RawValue {
  uint64_t bits, rest;
};

struct MemoryRequest {
  const void *type;
  size_t minimum, maximum, reserved, guard;
  uint8_t kind;
};

struct LinearMemory {
  void *data;
  uint8_t *(*get)(void *data, size_t *size, size_t *capacity);
  Error *(*grow)(void *data, size_t size);
  void (*finalise)(void *data);
};

struct MemoryCreator {
  void *data;
  Error *(*create)(void *data, const MemoryRequest *request, LinearMemory *made);
  void (*finalise)(void *data);
};

using HostFunction = Trap *(void *data, void *caller, RawValue *values, size_t count);
using EpochCallback = Error *(const StoreContext *, void *data, uint64_t *ticks, uint8_t *kind);
using Finaliser = void(void *);

#define VSHVM_WASMTIME_FUNCTIONS(F)                                                                                    \
  F(wasm_byte_vec_delete, void(Vector<char> *))                                                                        \
  F(wasm_config_new, Config *())                                                                                       \
  F(wasm_engine_new_with_config, Engine *(Config *))                                                                   \
  F(wasm_functype_delete, void(FunctionType *))                                                                        \
  F(wasm_functype_new, FunctionType *(Vector<ValueType *> *, Vector<ValueType *> *))                                   \
  F(wasm_trap_delete, void(Trap *))                                                                                    \
  F(wasm_trap_message, void(const Trap *, Vector<char> *))                                                             \
  F(wasm_valtype_new, ValueType *(uint8_t))                                                                            \
  F(wasm_valtype_vec_new, void(Vector<ValueType *> *, size_t, ValueType *const *))                                     \
  F(wasmtime_config_async_stack_size_set, void(Config *, uint64_t))                                                    \
  F(wasmtime_config_epoch_interruption_set, void(Config *, bool))                                                      \
  F(wasmtime_config_gc_support_set, void(Config *, bool))                                                              \
  F(wasmtime_config_host_memory_creator_set, void(Config *, MemoryCreator *))                                          \
  F(wasmtime_config_max_wasm_stack_set, void(Config *, size_t))                                                        \
  F(wasmtime_config_memory_init_cow_set, void(Config *, bool))                                                         \
  F(wasmtime_config_native_unwind_info_set, void(Config *, bool))                                                      \
  F(wasmtime_config_parallel_compilation_set, void(Config *, bool))                                                    \
  F(wasmtime_config_wasm_exceptions_set, void(Config *, bool))                                                         \
  F(wasmtime_config_wasm_gc_set, void(Config *, bool))                                                                 \
  F(wasmtime_config_wasm_memory64_set, void(Config *, bool))                                                           \
  F(wasmtime_config_wasm_threads_set, void(Config *, bool))                                                            \
  F(wasmtime_context_set_epoch_deadline, void(StoreContext *, uint64_t))                                               \
  F(wasmtime_engine_increment_epoch, void(const Engine *))                                                             \
  F(wasmtime_error_delete, void(Error *))                                                                              \
  F(wasmtime_error_message, void(const Error *, Vector<char> *))                                                       \
  F(wasmtime_error_new, Error *(const char *))                                                                         \
  F(wasmtime_func_call, Error *(StoreContext *, const Handle *, const Value *, size_t, Value *, size_t, Trap **))      \
  F(wasmtime_instance_export_get, bool(StoreContext *, const Handle *, const char *, size_t, Extern *))                \
  F(wasmtime_linker_define_func_unchecked, Error *(Linker *, const char *, size_t, const char *, size_t,               \
                                                   const FunctionType *, HostFunction *, void *, Finaliser *))         \
  F(wasmtime_linker_define_unknown_imports_as_traps, Error *(Linker *, const Module *))                                \
  F(wasmtime_linker_delete, void(Linker *))                                                                            \
  F(wasmtime_linker_instantiate, Error *(const Linker *, StoreContext *, const Module *, Handle *, Trap **))           \
  F(wasmtime_linker_new, Linker *(Engine *))                                                                           \
  F(wasmtime_module_delete, void(Module *))                                                                            \
  F(wasmtime_module_deserialize, Error *(Engine *, const char *, size_t, Module **))                                   \
  F(wasmtime_module_deserialize_file, Error *(Engine *, const char *, Module **))                                      \
  F(wasmtime_module_new, Error *(Engine *, const char *, size_t, Module **))                                           \
  F(wasmtime_module_serialize, Error *(const Module *, Vector<char> *))                                                \
  F(wasmtime_store_context, StoreContext *(Store *))                                                                   \
  F(wasmtime_store_delete, void(Store *))                                                                              \
  F(wasmtime_store_epoch_deadline_callback, void(Store *, EpochCallback *, void *, Finaliser *))                       \
  F(wasmtime_store_limiter, void(Store *, int64_t, int64_t, int64_t, int64_t, int64_t))                                \
  F(wasmtime_store_new, Store *(Engine *, void *, Finaliser *))                                                        \
  F(wasmtime_trap_new, Trap *(const char *, size_t))

#define VSHVM_DECLARE(name, ...) inline std::add_pointer_t<__VA_ARGS__> name;
VSHVM_WASMTIME_FUNCTIONS(VSHVM_DECLARE)
#undef VSHVM_DECLARE

// These throw std::runtime_error.
void load(const std::string &path);
// The settings that machine code depends on.
Config *makeConfig();
// Unless both are null: deletes them, and throws the cause.
void check(Error *error, Trap *trap = nullptr);

} // namespace vshvm::wasm::api

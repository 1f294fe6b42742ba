// One run of a module, on its command's thread. It stops within a few milliseconds of the command's being ended.
#pragma once

#include "plugins/wasm/engine.h"
#include "plugins/wasm/memory.h"

#include <optional>
#include <thread>
#include <utility>

namespace vshvm::wasm {

// Traps throw std::runtime_error, and what an import throws comes out of the call that led to it.
class Guest {
public:
  Guest(const plugin::Context &context, Module module);
  Guest(const Guest &) = delete;

  // Offers a method as an import. It takes integers, and gives one or nothing.
  template <auto kMethod, class Owner> void define(std::string_view module, std::string_view name, Owner *owner) {
    defineMethod<kMethod>(module, name, owner, kMethod);
  }
  // For imports that a module has and this use of it never calls.
  void letOtherImportsTrap();
  void instantiate();

  bool exports(std::string_view name) const { return findFunction(name).has_value(); }
  // For exports whose arguments and result are i32.
  void run(std::string_view name, std::initializer_list<uint32_t> arguments = {}) { invoke(name, arguments, 0); }
  uint32_t call(std::string_view name, std::initializer_list<uint32_t> arguments = {}) {
    return invoke(name, arguments, 1);
  }

  const plugin::Context &context;
  Memory memory;

private:
  template <class Argument> static constexpr bool kIsWide = sizeof(Argument) == sizeof(int64_t);

  template <auto kMethod, class Owner, class Result, class... Arguments>
  void defineMethod(std::string_view module, std::string_view name, Owner *owner, Result (Owner::*)(Arguments...)) {
    const auto enter = [](void *data, wasmtime_caller_t *, wasmtime_val_raw_t *values, size_t) -> wasm_trap_t * {
      const auto apply = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        return (static_cast<Owner *>(data)->*kMethod)(
            static_cast<Arguments>(kIsWide<Arguments> ? values[kIndex].i64 : values[kIndex].i32)...);
      };
      try {
        if constexpr (std::is_void_v<Result>)
          apply(std::index_sequence_for<Arguments...>());
        else
          values[0].i32 = static_cast<uint32_t>(apply(std::index_sequence_for<Arguments...>()));
        return nullptr;
      } catch (...) {
        return trapForException();
      }
    };
    link(module, name, {kIsWide<Arguments>...}, !std::is_void_v<Result>, enter, owner);
  }

  static wasm_trap_t *trapForException() noexcept;
  static wasmtime_error_t *onTick(const wasmtime_context_t *, void *data, uint64_t *ticks,
                                  wasmtime_update_deadline_kind_t *);
  void link(std::string_view module, std::string_view name, std::initializer_list<bool> areWide, bool hasResult,
            wasmtime_func_unchecked_callback_t function, void *data);
  std::optional<wasmtime_func_t> findFunction(std::string_view name) const;
  uint32_t invoke(std::string_view name, std::initializer_list<uint32_t> arguments, size_t resultCount);
  void check(wasmtime_error_t *error, wasm_trap_t *trap) const;

  const Module module_;
  const std::unique_ptr<wasmtime_store_t, void (*)(wasmtime_store_t *)> store_;
  const std::unique_ptr<wasmtime_linker_t, void (*)(wasmtime_linker_t *)> linker_;
  wasmtime_context_t *const storeContext_;
  wasmtime_instance_t instance_{};
  int64_t paidTime_ = 0; // Of this thread's processor time.
  std::jthread ticker_;
};

} // namespace vshvm::wasm

// One run of a module, on its command's thread. It stops within a few milliseconds of the command's being ended.
#pragma once

#include "plugins/wasm/engine.h"
#include "plugins/wasm/memory.h"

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

  bool exports(std::string_view name) const;
  // For exports whose arguments and result are i32.
  void run(std::string_view name, std::initializer_list<uint32_t> arguments = {}) { invoke(name, arguments, 0); }
  uint32_t call(std::string_view name, std::initializer_list<uint32_t> arguments = {}) {
    return invoke(name, arguments, 1);
  }

  const plugin::Context &context;
  Memory memory;

private:
  template <auto kMethod, class Owner, class Result, class... Arguments>
  void defineMethod(std::string_view module, std::string_view name, Owner *owner, Result (Owner::*)(Arguments...)) {
    const auto enter = [](void *data, void *, api::RawValue *values, size_t) -> api::Trap * {
      const auto apply = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        return (static_cast<Owner *>(data)->*kMethod)(static_cast<Arguments>(values[kIndex].bits)...);
      };
      try {
        if constexpr (std::is_void_v<Result>)
          apply(std::index_sequence_for<Arguments...>());
        else
          values[0].bits = static_cast<uint32_t>(apply(std::index_sequence_for<Arguments...>()));
        return nullptr;
      } catch (...) {
        return trapForException();
      }
    };
    link(module, name, {(sizeof(Arguments) == sizeof(uint64_t))...}, !std::is_void_v<Result>, enter, owner);
  }

  static api::Trap *trapForException() noexcept;
  static api::Error *onTick(const api::StoreContext *, void *data, uint64_t *ticks, uint8_t *);
  void link(std::string_view module, std::string_view name, std::initializer_list<bool> areWide, bool hasResult,
            api::HostFunction *function, void *data);
  uint32_t invoke(std::string_view name, std::initializer_list<uint32_t> arguments, size_t resultCount);
  void check(api::Error *error, api::Trap *trap) const;

  const Module module_;
  const std::unique_ptr<api::Store, void (*)(api::Store *)> store_;
  const std::unique_ptr<api::Linker, void (*)(api::Linker *)> linker_;
  api::StoreContext *const storeContext_;
  api::Handle instance_{};
  int64_t paidTime_ = 0; // Of this thread's processor time.
  std::jthread ticker_;
};

} // namespace vshvm::wasm

#include "plugins/wasm/guest.h"

#include <condition_variable>

namespace vshvm::wasm {
namespace {

constexpr auto kTick = std::chrono::milliseconds(10);
// Counting instructions would slow every guest down. Time is charged in steps long enough for a short run to pay none,
// and so to repeat exactly under a seed.
constexpr int64_t kTimePerCharge = 250'000'000, kTimePerWork = 4;
constexpr int64_t kMostTableItems = 100'000, kMostTables = 2;

thread_local std::exception_ptr thrownByImport;

void tick(const std::stop_token &stop) {
  std::mutex mutex;
  std::condition_variable_any never;
  for (std::unique_lock lock(mutex); !never.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); });)
    WASMTIME(wasmtime_engine_increment_epoch)(engine());
}

} // namespace

Guest::Guest(const plugin::Context &context, wasm::Module module)
    : context(context), module_(std::move(module)),
      store_(WASMTIME(wasmtime_store_new)(engine(), nullptr, nullptr), WASMTIME(wasmtime_store_delete)),
      linker_(WASMTIME(wasmtime_linker_new)(engine()), WASMTIME(wasmtime_linker_delete)),
      storeContext_(WASMTIME(wasmtime_store_context)(store_.get())), ticker_(tick) {
  WASMTIME(wasmtime_store_limiter)(store_.get(), -1, kMostTableItems, /*instances=*/1, kMostTables, /*memories=*/1);
  WASMTIME(wasmtime_store_epoch_deadline_callback)(store_.get(), onTick, this, nullptr);
  WASMTIME(wasmtime_context_set_epoch_deadline)(storeContext_, 1);
  plugin::Context::check(
      vshvm_context_charge(context.handle(), kGuestStack + kMostTables * kMostTableItems * sizeof(void *), 0));
}

wasmtime_error_t *Guest::onTick(const wasmtime_context_t *, void *data, uint64_t *ticks,
                                wasmtime_update_deadline_kind_t *) {
  Guest &guest = *static_cast<Guest *>(data);
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  if (used.tv_sec * 1'000'000'000 + used.tv_nsec - guest.paidTime_ >= kTimePerCharge) {
    guest.paidTime_ += kTimePerCharge;
    vshvm_context_charge(guest.context.handle(), 0, kTimePerCharge / kTimePerWork);
  }
  *ticks = 1;
  return guest.context.hasEnded() ? WASMTIME(wasmtime_error_new)("ended") : nullptr;
}

wasm_trap_t *Guest::trapForException() noexcept {
  thrownByImport = std::current_exception();
  return WASMTIME(wasmtime_trap_new)("ended", 5);
}

void Guest::link(std::string_view module, std::string_view name, std::initializer_list<bool> areWide, bool hasResult,
                 wasmtime_func_unchecked_callback_t function, void *data) {
  std::vector<wasm_valtype_t *> types;
  for (const bool isWide : areWide)
    types.push_back(WASMTIME(wasm_valtype_new)(isWide ? WASM_I64 : WASM_I32));
  wasm_valtype_t *result = hasResult ? WASMTIME(wasm_valtype_new)(WASM_I32) : nullptr;
  wasm_valtype_vec_t arguments{}, results{};
  WASMTIME(wasm_valtype_vec_new)(&arguments, types.size(), types.empty() ? &result : types.data());
  WASMTIME(wasm_valtype_vec_new)(&results, hasResult, &result);
  wasm_functype_t *type = WASMTIME(wasm_functype_new)(&arguments, &results);
  wasmtime_error_t *error = WASMTIME(wasmtime_linker_define_func_unchecked)(
      linker_.get(), module.data(), module.size(), name.data(), name.size(), type, function, data, nullptr);
  WASMTIME(wasm_functype_delete)(type);
  api::check(error);
}

void Guest::check(wasmtime_error_t *error, wasm_trap_t *trap) const {
  try {
    api::check(error, trap);
  } catch (const std::runtime_error &) {
    if (thrownByImport)
      std::rethrow_exception(std::exchange(thrownByImport, nullptr));
    throw;
  }
}

void Guest::letOtherImportsTrap() {
  api::check(WASMTIME(wasmtime_linker_define_unknown_imports_as_traps)(linker_.get(), module_.get()));
}

void Guest::instantiate() {
  wasm_trap_t *trap = nullptr;
  wasmtime_error_t *error =
      WASMTIME(wasmtime_linker_instantiate)(linker_.get(), storeContext_, module_.get(), &instance_, &trap);
  check(error, trap);
}

std::optional<wasmtime_func_t> Guest::findFunction(std::string_view name) const {
  wasmtime_extern_t found{};
  const bool isExported =
      WASMTIME(wasmtime_instance_export_get)(storeContext_, &instance_, name.data(), name.size(), &found);
  return isExported && found.kind == WASMTIME_EXTERN_FUNC ? std::optional(found.of.func) : std::nullopt;
}

uint32_t Guest::invoke(std::string_view name, std::initializer_list<uint32_t> arguments, size_t resultCount) {
  const std::optional<wasmtime_func_t> function = findFunction(name);
  if (!function)
    throw std::runtime_error("the module exports no function called " + std::string(name));
  std::vector<wasmtime_val_t> values;
  for (const uint32_t argument : arguments)
    values.push_back({WASMTIME_I32, {.i32 = static_cast<int32_t>(argument)}});
  wasmtime_val_t result{};
  values.reserve(1); // Rust wants a pointer even to nothing.
  wasm_trap_t *trap = nullptr;
  wasmtime_error_t *error = WASMTIME(wasmtime_func_call)(storeContext_, &*function, values.data(), values.size(),
                                                         &result, resultCount, &trap);
  check(error, trap);
  return static_cast<uint32_t>(result.of.i32);
}

} // namespace vshvm::wasm

#include "plugins/wasm/guest.h"

#include <condition_variable>

namespace vshvm::wasm {
namespace {

using namespace api;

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
    wasmtime_engine_increment_epoch(engine());
}

} // namespace

Guest::Guest(const plugin::Context &context, wasm::Module module)
    : context(context), module_(std::move(module)),
      store_(wasmtime_store_new(engine(), nullptr, nullptr), wasmtime_store_delete),
      linker_(wasmtime_linker_new(engine()), wasmtime_linker_delete),
      storeContext_(wasmtime_store_context(store_.get())), ticker_(tick) {
  wasmtime_store_limiter(store_.get(), -1, kMostTableItems, /*instances=*/1, kMostTables, /*memories=*/1);
  wasmtime_store_epoch_deadline_callback(store_.get(), onTick, this, nullptr);
  wasmtime_context_set_epoch_deadline(storeContext_, 1);
  plugin::Context::check(
      vshvm_context_charge(context.handle(), kGuestStack + kMostTables * kMostTableItems * sizeof(void *), 0));
}

Error *Guest::onTick(const StoreContext *, void *data, uint64_t *ticks, uint8_t *) {
  Guest &guest = *static_cast<Guest *>(data);
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  if (used.tv_sec * 1'000'000'000 + used.tv_nsec - guest.paidTime_ >= kTimePerCharge) {
    guest.paidTime_ += kTimePerCharge;
    vshvm_context_charge(guest.context.handle(), 0, kTimePerCharge / kTimePerWork);
  }
  *ticks = 1;
  return guest.context.hasEnded() ? wasmtime_error_new("ended") : nullptr;
}

Trap *Guest::trapForException() noexcept {
  thrownByImport = std::current_exception();
  return wasmtime_trap_new("ended", 5);
}

void Guest::link(std::string_view module, std::string_view name, std::initializer_list<bool> areWide, bool hasResult,
                 HostFunction *function, void *data) {
  std::vector<ValueType *> types;
  for (const bool isWide : areWide)
    types.push_back(wasm_valtype_new(isWide));
  ValueType *result = hasResult ? wasm_valtype_new(0) : nullptr;
  Vector<ValueType *> arguments{}, results{};
  wasm_valtype_vec_new(&arguments, types.size(), types.empty() ? &result : types.data());
  wasm_valtype_vec_new(&results, hasResult, &result);
  FunctionType *type = wasm_functype_new(&arguments, &results);
  Error *error = wasmtime_linker_define_func_unchecked(linker_.get(), module.data(), module.size(), name.data(),
                                                       name.size(), type, function, data, nullptr);
  wasm_functype_delete(type);
  api::check(error);
}

void Guest::check(Error *error, Trap *trap) const {
  try {
    api::check(error, trap);
  } catch (const std::runtime_error &) {
    if (thrownByImport)
      std::rethrow_exception(std::exchange(thrownByImport, nullptr));
    throw;
  }
}

void Guest::letOtherImportsTrap() {
  api::check(wasmtime_linker_define_unknown_imports_as_traps(linker_.get(), module_.get()));
}

void Guest::instantiate() {
  Trap *trap = nullptr;
  Error *error = wasmtime_linker_instantiate(linker_.get(), storeContext_, module_.get(), &instance_, &trap);
  check(error, trap);
}

bool Guest::exports(std::string_view name) const {
  Extern found{};
  return wasmtime_instance_export_get(storeContext_, &instance_, name.data(), name.size(), &found) && found.kind == 0;
}

uint32_t Guest::invoke(std::string_view name, std::initializer_list<uint32_t> arguments, size_t resultCount) {
  Extern found{};
  if (!wasmtime_instance_export_get(storeContext_, &instance_, name.data(), name.size(), &found) || found.kind != 0)
    throw std::runtime_error("the module exports no function called " + std::string(name));
  std::vector<Value> values;
  for (const uint32_t argument : arguments)
    values.push_back({0, argument});
  Value result{};
  values.reserve(1); // Rust wants a pointer even to nothing.
  Trap *trap = nullptr;
  Error *error =
      wasmtime_func_call(storeContext_, &found.function, values.data(), values.size(), &result, resultCount, &trap);
  check(error, trap);
  return static_cast<uint32_t>(result.bits);
}

} // namespace vshvm::wasm

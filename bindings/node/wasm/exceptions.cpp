// The run-time half of C++ exceptions, as Clang lowers them for Emscripten. Asyncify cannot work on WebAssembly's own.
// A call that has a handler or destructors behind it goes through `invoke`, which notes whether it threw. The landing
// pad then asks here which of its clauses matches.
#include "bindings/node/wasm/imports.h"

#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <utility>

extern "C" int __cxa_can_catch(const void *catchType, const void *thrownType, void **object) noexcept;

namespace {

using Type = const void *;
// Nothing here may need a landing pad, since the compiler would declare these functions a second time.
using Destructor = void *(*)(void *) noexcept;

// Just before the thrown object.
struct alignas(16) Header {
  Type type;
  Destructor destroy;
  void *asCaught; // The base that the matching clause names.
  int references;
};

Header &headerOf(void *object) { return static_cast<Header *>(object)[-1]; }

constexpr int kMostNestedHandlers = 64;

void *inFlight = nullptr;
void *handled[kMostNestedHandlers]; // No fiber suspends in a handler, so one list serves all.
int handledCount = 0;
unsigned uncaughtCount = 0;
Type selector = nullptr;

void *match(std::initializer_list<Type> clauses) noexcept {
  Header &header = headerOf(inFlight);
  header.asCaught = inFlight;
  selector = nullptr;
  for (const Type clause : clauses) {
    if (!clause || __cxa_can_catch(clause, header.type, &header.asCaught)) {
      selector = clause;
      break;
    }
  }
  return inFlight;
}

} // namespace

extern "C" {

// An exception in flight holds one reference, which passes to its handler.
void __resumeException(void *object) {
  inFlight = object;
  vshvm::wasm::unwind();
}

void *__cxa_allocate_exception(size_t size) noexcept {
  auto *header =
      static_cast<Header *>(std::aligned_alloc(sizeof(Header), sizeof(Header) * (2 + size / sizeof(Header))));
  if (!header)
    std::abort();
  return header + 1;
}

void __cxa_free_exception(void *object) noexcept { std::free(&headerOf(object)); }

void __cxa_increment_exception_refcount(void *object) noexcept {
  if (object)
    ++headerOf(object).references;
}

void __cxa_decrement_exception_refcount(void *object) noexcept {
  if (!object || --headerOf(object).references > 0)
    return;
  if (headerOf(object).destroy)
    headerOf(object).destroy(object);
  __cxa_free_exception(object);
}

void __cxa_throw(void *object, Type type, Destructor destroy) {
  headerOf(object) = {type, destroy, object, 1};
  ++uncaughtCount;
  __resumeException(object);
}

void *__cxa_find_matching_catch_2() { return match({}); }
void *__cxa_find_matching_catch_3(Type a) { return match({a}); }
void *__cxa_find_matching_catch_4(Type a, Type b) { return match({a, b}); }
void *__cxa_find_matching_catch_5(Type a, Type b, Type c) { return match({a, b, c}); }
void *__cxa_find_matching_catch_6(Type a, Type b, Type c, Type d) { return match({a, b, c, d}); }
Type getTempRet0() { return selector; }
Type llvm_eh_typeid_for(Type type) { return type; }

void *__cxa_get_exception_ptr(void *object) noexcept { return headerOf(object).asCaught; }

void *__cxa_begin_catch(void *object) noexcept {
  if (handledCount == kMostNestedHandlers)
    std::abort();
  --uncaughtCount;
  handled[handledCount++] = object;
  return headerOf(object).asCaught;
}

void __cxa_end_catch() { __cxa_decrement_exception_refcount(handled[--handledCount]); }

void *__cxa_current_primary_exception() noexcept {
  void *const object = handledCount > 0 ? handled[handledCount - 1] : nullptr;
  __cxa_increment_exception_refcount(object);
  return object;
}

void __cxa_rethrow_primary_exception(void *object) {
  __cxa_increment_exception_refcount(object);
  ++uncaughtCount;
  __resumeException(object);
}

void __cxa_rethrow() { __cxa_rethrow_primary_exception(handled[handledCount - 1]); }
void __cxa_call_unexpected(void *) { std::abort(); }
unsigned __cxa_uncaught_exceptions() noexcept { return uncaughtCount; }

} // extern "C"

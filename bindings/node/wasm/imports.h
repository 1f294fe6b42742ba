// What the module gets from src/wasm.ts, and from the module that invokes.mjs writes.
#pragma once

#include <cstddef>

#define VSHVM_IMPORT(module, name) [[clang::import_module(module), clang::import_name(name)]]

namespace vshvm::wasm {

// In milliseconds.
VSHVM_IMPORT("host", "now") double now(bool isMonotonic) noexcept;
VSHVM_IMPORT("host", "fillRandom") void fillRandom(void *bytes, size_t size) noexcept;
VSHVM_IMPORT("host", "growMemory") bool growMemory(size_t size) noexcept;
// Of the JavaScript engine's own stack, which holds the frames of calls and which the module cannot see.
VSHVM_IMPORT("host", "hasStackRoom") bool hasStackRoom() noexcept;
// Gives a message: its size in four bytes, and then itself. The caller frees it.
VSHVM_IMPORT("host", "callback") char *callback(const char *message, size_t size) noexcept;
// Leaves every function up to the nearest `invoke`.
VSHVM_IMPORT("env", "unwind") void unwind();

} // namespace vshvm::wasm

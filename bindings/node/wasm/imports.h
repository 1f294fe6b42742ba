// What the module gets from JavaScript. imports.js defines it.
#pragma once

#include <cstddef>

extern "C" {

// In milliseconds since 1970.
double hostDateNow() noexcept;
// Of the JavaScript engine's own stack, which holds the frames of calls and which the module cannot see.
bool hostHasStackRoom() noexcept;
// Gives a message: its size in four bytes, and then itself. The caller frees it.
char *hostCallback(const char *message, size_t size) noexcept;

} // extern "C"

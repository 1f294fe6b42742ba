/* For a WebAssembly module that needs no C library. It exports `run`, whose result is the command's status.
 * Descriptors 0, 1 and 2 are the standard streams. A negative result is an errno code of Linux, negated. */
#pragma once

#ifdef __wasm__
#define VSHVM_IMPORT(name) __attribute__((import_module("vshvm"), import_name(name)))

enum { GUEST_READ = 1, GUEST_WRITE = 2, GUEST_CREATE = 4, GUEST_TRUNCATE = 8, GUEST_APPEND = 16, GUEST_EXCLUSIVE = 32 };

__attribute__((export_name("run"))) int run(void);

/* Gives the length of an argument, or -1 past the last. It is copied, with a NUL, if it fits. Number 0 is the name. */
VSHVM_IMPORT("argument") int guest_argument(int index, char *buffer, int capacity);
/* Gives a descriptor. */
VSHVM_IMPORT("open") int guest_open(const char *path, int flags);
/* Waits for some bytes, and gives how many it read: 0 at the end. */
VSHVM_IMPORT("read") int guest_read(int descriptor, char *buffer, int capacity);
/* Writes them all. */
VSHVM_IMPORT("write") int guest_write(int descriptor, const char *bytes, int size);
VSHVM_IMPORT("close") int guest_close(int descriptor);
#endif

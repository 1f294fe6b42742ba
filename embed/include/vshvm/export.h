#pragma once

/* Marks what the shared library exports. */
#define VSHVM_API __attribute__((visibility("default")))

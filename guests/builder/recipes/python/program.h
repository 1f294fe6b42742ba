/* What the files that we add to CPython offer each other. */
#pragma once

#include "Python.h"

#include <stdbool.h>

#define SCRIPTS "/usr/lib/python3.13/scripts/"

struct Arguments {
  int count;
  char **words;
};

/* main.c. `pip`, `pytest`, `uv` and `uvx` are scripts that this program runs. */
struct Arguments interpreterArguments(int count, char **words);

/* freeze.c. Compiles its input to its output, as a module with that name. */
int freeze(const char *name);

/* tls.c */
PyObject *makeTlsModule(void);

/* gaps.c */
PyObject *makeGapsModule(void);

/* images.c. Runs prepare.py, whose path is the first argument, and saves an image to its output. */
int prepareImage(struct Arguments arguments);

/* hashes.c. Each process has its own secret for hashing text, so an image's tables must be put in a new order. */
enum { kMarkBytes = 1 << 20 };
void startNotingObjects(unsigned char zeros[kMarkBytes]);
void listHashedObjects(void);
void changeHashSecret(void);

static inline bool startsWith(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static inline void checkStatus(PyStatus status) {
  if (PyStatus_Exception(status))
    Py_ExitStatusException(status);
}

/* For calls that fail only if the build is wrong. */
static inline PyObject *checked(PyObject *result) {
  if (!result)
    Py_FatalError("an unexpected exception");
  return result;
}

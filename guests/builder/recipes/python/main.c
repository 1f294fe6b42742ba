/* Chooses how to start. An image serves only for the options and variables that can be applied to it afterwards. */
#include "program.h"

#include <guest.h>

/* The real uv is no Python program, so none of the user's modules or settings may reach ours. */
static const struct Script {
  char *command, *path, *option;
} kScripts[] = {
    {"pip", SCRIPTS "pip"},      {"pip3", SCRIPTS "pip"},       {"pytest", SCRIPTS "pytest"},
    {"uv", SCRIPTS "uv", "-IS"}, {"uvx", SCRIPTS "uvx", "-IS"},
};
static const char kImageOptions[] = "BEIPSqsu";
static const char *const kImageVariables[] = {
    "PYTHONDONTWRITEBYTECODE=",
    "PYTHONIOENCODING=",
    "PYTHONNOUSERSITE=",
    "PYTHONPATH=",
    "PYTHONSAFEPATH=",
    "PYTHONSTARTUP=",
    "PYTHONUNBUFFERED=",
    "PYTHON_COLORS=",
    /* Docker's Python images set these, and Python does not read them. */
    "PYTHON_SHA256=",
    "PYTHON_VERSION=",
};

static const char *baseName(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static const struct Script *scriptOf(const char *command) {
  for (size_t index = 0; index < Py_ARRAY_LENGTH(kScripts); ++index)
    if (strcmp(command, kScripts[index].command) == 0)
      return &kScripts[index];
  return NULL;
}

struct Arguments interpreterArguments(int count, char **words) {
  const struct Script *script = scriptOf(baseName(words[0]));
  if (!script)
    return (struct Arguments){count, words};
  char **longer = calloc(count + 3, sizeof *longer);
  if (!longer)
    abort();
  int length = 0;
  longer[length++] = "/usr/bin/python3";
  if (script->option)
    longer[length++] = script->option;
  longer[length++] = script->path;
  memcpy(longer + length, words + 1, (count - 1) * sizeof *longer);
  return (struct Arguments){length + count - 1, longer};
}

static bool variableSuitsImage(const char *assignment) {
  for (size_t index = 0; index < Py_ARRAY_LENGTH(kImageVariables); ++index)
    if (startsWith(assignment, kImageVariables[index]))
      return true;
  return !startsWith(assignment, "PYTHON");
}

static const char *imageForProgram(const char *name) {
  const bool needsPytest =
      name && (strcmp(baseName(name), "pytest") == 0 || strcmp(name, SCRIPTS "compile-tests") == 0);
  return needsPytest ? "pytest" : "usual";
}

/* Null if none will do. */
static const char *imageFor(struct Arguments arguments) {
  for (char **assignment = environ; *assignment; ++assignment)
    if (!variableSuitsImage(*assignment))
      return NULL;
  char **word = arguments.words + 1;
  for (; *word && (*word)[0] == '-' && (*word)[1]; ++word) {
    const char *other = *word + 1 + strspn(*word + 1, kImageOptions);
    if (*other == 'c')
      return imageForProgram(NULL);
    if (*other == 'm')
      return imageForProgram(other[1] ? other + 1 : word[1]);
    if (*other)
      return NULL;
  }
  return imageForProgram(*word);
}

/* The other prompt needs curses, and would say so at each start. */
const char *__real__Py_GetEnv(int, const char *);
const char *__wrap__Py_GetEnv(int usesEnvironment, const char *name) {
  return strcmp(name, "PYTHON_BASIC_REPL") == 0 ? "1" : __real__Py_GetEnv(usesEnvironment, name);
}

int main(int count, char **words) {
  if (PyImport_AppendInittab("_host_tls", makeTlsModule) < 0 ||
      PyImport_AppendInittab("_host_gaps", makeGapsModule) < 0)
    abort();
  /* The recipe calls it by these two names. */
  if (count == 2 && strcmp(words[0], "freeze-python") == 0)
    return freeze(words[1]);
  if (count > 2 && strcmp(words[0], "prepare-python") == 0)
    return prepareImage((struct Arguments){count, words});
  const struct Arguments arguments = interpreterArguments(count, words);
  const char *image = imageFor(arguments);
  if (image)
    guest_resume_image(image);
  return Py_BytesMain(arguments.count, arguments.words);
}

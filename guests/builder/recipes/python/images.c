/* An image holds an interpreter that has started once, and modules that it has imported and put aside. A process that
 * resumes it goes through the second half of CPython's start again, with its own arguments, variables and streams.
 * prepare.py has the part that is simpler in Python. */
#include "program.h"

#include "pycore_codecs.h"
#include "pycore_pathconfig.h"
#include "pycore_pystate.h"
#include "pycore_runtime.h"

#include <guest.h>
#include <setjmp.h>

/* prepare.py's globals. Null in a process that has not resumed an image. */
static PyObject *prepared;
static jmp_buf *quickEnd;
static bool hasFrozenMore;

static PyObject *preparedValue(const char *name) { return checked(PyDict_GetItemString(prepared, name)); }

static PyObject *environmentAsList(void) {
  PyObject *assignments = checked(PyList_New(0));
  for (char **each = environ; *each; ++each) {
    PyObject *assignment = checked(PyBytes_FromString(*each));
    PyList_Append(assignments, assignment);
    Py_DECREF(assignment);
  }
  return assignments;
}

/* As the module _signal does when it is first imported. */
static void learnSignalActions(void) {
  struct _signals_runtime_state *signals = &_PyRuntime.signals;
  for (int number = 1; number < Py_NSIG; ++number) {
    const PyOS_sighandler_t action = PyOS_getsig(number);
    PyObject *known = action == SIG_IGN ? signals->ignore_handler : Py_None;
    Py_XSETREF(signals->handlers[number].func, Py_NewRef(action == SIG_DFL ? signals->default_handler : known));
  }
  Py_DECREF(checked(PyObject_CallNoArgs(preparedValue("catch_interrupts"))));
}

static int resume(int count, char **words) {
  const struct Arguments arguments = interpreterArguments(count, words);
  changeHashSecret();
  PyThreadState_Get()->native_thread_id = PyThread_get_thread_native_id();

  /* For errors that come before the streams are made. */
  PyObject *printer = checked(PyFile_NewStdPrinter(STDERR_FILENO));
  PySys_SetObject("stderr", printer);
  Py_DECREF(printer);

  PyPreConfig first;
  PyPreConfig_InitPythonConfig(&first);
  _PyRuntime.preinitialized = _PyRuntime.core_initialized = _PyRuntime.initialized = 0;
  checkStatus(Py_PreInitializeFromBytesArgs(&first, arguments.count, arguments.words));
  _PyRuntime.core_initialized = 1;
  Py_DECREF(checked(PyObject_CallFunction(preparedValue("resume"), "N", environmentAsList())));

  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  checkStatus(PyConfig_SetBytesArgv(&config, arguments.count, arguments.words));
  checkStatus(Py_InitializeFromConfig(&config));
  PyConfig_Clear(&config);
  return Py_RunMain();
}

/* Whether a dictionary's first values are those of a tuple. Unlike a loop in Python, it touches none of the objects. */
static PyObject *beginsWith(PyObject *unused, PyObject *arguments) {
  PyObject *variables = NULL, *values = NULL, *value = NULL;
  if (!PyArg_ParseTuple(arguments, "O!O!", &PyDict_Type, &variables, &PyTuple_Type, &values))
    return NULL;
  for (Py_ssize_t index = 0, place = 0; index < PyTuple_GET_SIZE(values); ++index) {
    PyObject *expected = PyTuple_GET_ITEM(values, index);
    if (!PyDict_Next(variables, &place, NULL, &value) || (value != expected && expected != Py_Ellipsis))
      Py_RETURN_FALSE;
  }
  Py_RETURN_TRUE;
}

int prepareImage(struct Arguments arguments) {
  PyPreConfig first;
  PyPreConfig_InitPythonConfig(&first);
  checkStatus(Py_PreInitialize(&first));
  unsigned char marks[kMarkBytes] = {0}; /* The stack is no part of the image. */
  startNotingObjects(marks);
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.parse_argv = config.site_import = 0;
  config.use_hash_seed = config.hash_seed = 1; /* So that a seed gives the same hashes on every machine. */
  checkStatus(PyConfig_SetBytesArgv(&config, arguments.count, arguments.words));
  checkStatus(Py_InitializeFromConfig(&config));
  PyConfig_Clear(&config);

  FILE *file = fopen(arguments.words[1], "r");
  if (!file)
    Py_FatalError("cannot open the script");
  PyObject *globals = checked(PyDict_New());
  static PyMethodDef comparing = {"begins_with", beginsWith, METH_VARARGS};
  PyDict_SetItemString(globals, comparing.ml_name, checked(PyCFunction_New(&comparing, NULL)));
  if (!PyRun_FileEx(file, "<prepared>", Py_file_input, globals, globals, true)) {
    PyErr_Print();
    return 1;
  }
  _PyPathConfig_ClearGlobal();
  listHashedObjects();
  prepared = globals;
  return guest_save_image(STDOUT_FILENO, resume) < 0;
}

/* Whether nothing could notice prepare.py's code running, or the code that it spares. */
static bool isUnobserved(void) {
  const PyThreadState *thread = _PyThreadState_GET();
  const PyInterpreterState *interpreter = thread->interp;
  for (int event = 0; event < _PY_MONITORING_UNGROUPED_EVENTS; ++event)
    if (interpreter->monitors.tools[event])
      return false;
  return _Py_IsMainInterpreter(thread->interp) && !thread->next && !thread->prev && !interpreter->audit_hooks;
}

PyObject *__real_PyImport_ImportModuleLevelObject(PyObject *, PyObject *, PyObject *, PyObject *, int);
PyObject *__wrap_PyImport_ImportModuleLevelObject(PyObject *name, PyObject *globals, PyObject *locals, PyObject *names,
                                                  int level) {
  if (prepared && level == 0 && name && PyUnicode_CheckExact(name) &&
      PyDict_Contains(preparedValue("waiting"), name) == 1 && isUnobserved()) {
    PyObject *result = PyObject_CallOneArg(preparedValue("adopt"), name);
    if (!result)
      return NULL;
    Py_DECREF(result);
  }
  return __real_PyImport_ImportModuleLevelObject(name, globals, locals, names, level);
}

/* It would forget the codecs that have been registered. */
PyStatus __real__PyCodec_InitRegistry(PyInterpreterState *);
PyStatus __wrap__PyCodec_InitRegistry(PyInterpreterState *interpreter) {
  return interpreter->codecs.initialized ? PyStatus_Ok() : __real__PyCodec_InitRegistry(interpreter);
}

int __real__PySignal_Init(int);
int __wrap__PySignal_Init(int installsHandlers) {
  const int result = __real__PySignal_Init(installsHandlers);
  if (prepared && result == 0)
    learnSignalActions();
  return result;
}

/* It hides objects from `has_last_words`. */
void __real__PyGC_Freeze(PyInterpreterState *);
void __wrap__PyGC_Freeze(PyInterpreterState *interpreter) {
  hasFrozenMore = prepared;
  __real__PyGC_Freeze(interpreter);
}

/* The end calls this once threads have ended, `atexit` has run and the streams are flushed. All that is left is to take
 * the objects apart, which costs more than a short script does. */
void __real__PySignal_Fini(void);
void __wrap__PySignal_Fini(void) {
  __real__PySignal_Fini();
  if (!prepared)
    return;
  const bool isKnown = isUnobserved() && !hasFrozenMore;
  PyObject *matters = isKnown ? PyObject_CallNoArgs(preparedValue("has_last_words")) : NULL;
  if (matters == Py_False && quickEnd)
    longjmp(*quickEnd, 1);
  PyErr_Clear();
  /* From here on it is as if all had been imported in the usual way. */
  _PyGC_Unfreeze(_PyInterpreterState_GET());
  PyDict_Clear(prepared);
  prepared = NULL;
}

int __real_Py_FinalizeEx(void);
int __wrap_Py_FinalizeEx(void) {
  jmp_buf landing;
  if (setjmp(landing))
    return 0;
  quickEnd = &landing;
  return __real_Py_FinalizeEx();
}

void __wrap_Py_Exit(int status) {
  enum { kFlushFailed = 120 };
  PyThreadState *thread = _PyThreadState_GET();
  if (thread && _PyThreadState_IsRunningMain(thread))
    _PyInterpreterState_SetNotRunningMain(thread->interp);
  exit(__wrap_Py_FinalizeEx() < 0 ? kFlushFailed : status);
}

# Read after CPython's Makefile. It links the interpreter with the C files of this folder, which is $(OURS).
OUR_OBJECTS = $(patsubst $(OURS)/%.c,Programs/ours-%.o,$(sort $(wildcard $(OURS)/*.c)))
WRAPPED = PyImport_ImportModuleLevelObject Py_Exit Py_FinalizeEx _PyCodec_InitRegistry _PySignal_Fini _PySignal_Init \
	_Py_GetEnv _PyGC_Freeze _Py_HashBytes PyTraceBack_Here

Programs/ours-%.o: $(OURS)/%.c $(wildcard $(OURS)/*.h)
	$(CC) -c $(PY_CORE_CFLAGS) -Wno-deprecated-declarations -o $@ $<

# The program must be the same each time that it is linked, and it has no date of its own.
Modules/getbuildinfo.o: CFLAGS += -DDATE='"Jun 11 2025"' -DTIME='"00:00:00"'

# It looks for these only in the kernel's own headers.
Modules/posixmodule.o: CFLAGS += -DGRND_NONBLOCK=1 -DGRND_RANDOM=2

python.wasm: $(LIBRARY_OBJS) $(OUR_OBJECTS)
	$(CC) $(PY_CORE_LDFLAGS) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $(LIBRARY_OBJS) $(OUR_OBJECTS) $(LIBS) $(MODLIBS) $(SYSLIBS)

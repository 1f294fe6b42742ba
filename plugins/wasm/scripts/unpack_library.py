"""Runs once, in the guest: writes the standard library for python.cpp. The arguments name and give modules to add."""

import _imp
import importlib.util
import marshal
import os
import sys
import zipfile

# What runs at the end of a module, to make up for what WASI lacks.
AMENDMENTS = {
    "subprocess": "from _processes import Popen, call, run",
    # Nothing but this thread can wake the event loop.
    "asyncio/selector_events": """
for _name in "_make_self_pipe", "_close_self_pipe", "_write_to_self":
    setattr(BaseSelectorEventLoop, _name, lambda self: None)
async def _no_thread_to_join(self, timeout=None): pass
BaseSelectorEventLoop.shutdown_default_executor = _no_thread_to_join
""",
}
HEADER = importlib.util.MAGIC_NUMBER + bytes(12)

archive = zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip")))
files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
modules = {name[:-4]: marshal.loads(files[name][len(HEADER) :]) for name in files if name.endswith(".pyc")}
for name, source in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    modules[name] = compile(source, name, "exec")
for name, code in modules.items():
    _imp._fix_co_filename(
        code, f"{os.path.dirname(os.__file__)}/{name}.py"
    )  # Tracebacks would show where it was built.
    if name in AMENDMENTS:
        source = f"exec(__import__('marshal').loads({marshal.dumps(code)!r}))\n{AMENDMENTS[name]}"
        code = compile(source, code.co_filename, "exec")
    files[f"{name}.pyc"] = HEADER + marshal.dumps(code)
files |= {"os.py": b"", "lib-dynload/.empty": b""}  # Python finds its home by these. Its own os is built in.
index = "".join(f"{len(content)} {name}\n" for name, content in files.items())
sys.stdout.buffer.write(b"".join([index.encode(), b"\n", *files.values()]))

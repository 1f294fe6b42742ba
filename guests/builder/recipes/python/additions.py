"""Our code for some of Python's files, where the sandbox needs more of them than Linux does. Much leads to sandbox/."""

from pathlib import Path

from ...host import BuildError

# Bytecode is taken for current if its source has the same size and the same second. A sandbox does so much in one
# second that an edit would often be missed.
IMPORTING = """
def _stats_to_the_nanosecond(self, path):
    found = _path_stat(path)
    return {"mtime": sum(divmod(found.st_mtime_ns, 10**9)), "size": found.st_size}

SourceFileLoader.path_stats = _stats_to_the_nanosecond
"""
# These modules of ours are found whatever the module path has.
REACHING_SANDBOX = """
def _sandbox_module(name, loaded={}):
    if name not in loaded:
        spec = spec_from_file_location("_sandbox", f"/usr/lib/python3.13/_sandbox/{name}.py")
        module = _bootstrap.module_from_spec(spec)
        spec.loader.exec_module(module)
        loaded[name] = module
    return loaded[name]

def _install(bootstrap, usual=_install):
    usual(bootstrap)
    if _os.access("/dev/.check/steps", _os.F_OK):
        package = sys.modules["_sandbox"] = _sandbox_module("__init__")
        package.__path__, package.__package__ = ["/usr/lib/python3.13/_sandbox"], "_sandbox"
        package.__spec__.submodule_search_locations = package.__path__
        bootstrap._gcd_import("_sandbox.guard")
"""
SEARCHING = """
def find_spec(name, package=None, *, _usual=find_spec):
    spec = _usual(name, package)
    if spec is None:
        review = sys.modules["_frozen_importlib_external"]._sandbox_module("missing_modules").review_search
        review(name, sys._getframe(1))
    return spec
"""
# In a check, no ._pth, pyvenv.cfg or pybuilddir.txt can lead Python to another library.
FINDING_HOME = """
if isfile("/dev/.check/steps") and not ENV_PYTHONHOME:
    config["home"], config["base_executable"] = "/usr", "/usr/bin/python3"
"""
# The library is read-only, so what is installed for every account goes under /usr/local, as on Debian.
ADDING_SITES = """
def getsitepackages(prefixes=None, usual=getsitepackages):
    prefixes = PREFIXES if prefixes is None else prefixes
    return usual([each for prefix in prefixes for each in (["/usr/local", prefix] if prefix == "/usr" else [prefix])])

if "_sandbox.guard" in sys.modules:
    sys.modules["_sandbox.guard"].guard_site(sys.modules[__name__])

"""
INSTALLING_LOCALLY = """
def get_paths(scheme=get_default_scheme(), vars=None, expand=True, *, _usual=get_paths):
    is_usual = scheme == "posix_prefix" and expand and not vars and sys.prefix == "/usr"
    paths = _usual(scheme, vars, expand)  # It fills `vars`.
    if is_usual:
        for name in "purelib", "platlib", "scripts", "data":
            paths[name] = "/usr/local" + paths[name].removeprefix("/usr")
    return paths
"""
SETTING_UP_LOCALLY = """
def _finalize_unix(self, usual=install.finalize_unix):
    if sys.prefix == "/usr" and not (self.user or self.home or self.install_base) and self.prefix is None:
        self.prefix = "/usr/local"
    usual(self)

install.finalize_unix = _finalize_unix
"""
# A new environment gets links to the bundled pip, which has our changes and is compiled already.
ENSURING_PIP = """
def _run_pip(args, additional_paths=None, usual=_run_pip):
    if "install" not in args or "--root" in args:
        return usual(args, additional_paths)
    from _sandbox.pip_command import provide
    provide("pip")
    return 0
"""
SETTING_UP_PIP = """
def _link_pip(self, context):
    from _sandbox.distributions import bundled
    bundled()["pip"].link_into(context.env_dir, context.env_exec_cmd)

EnvBuilder._setup_pip = _link_pip
"""
GUARDING_PYTEST = """
def _prepareconfig(*arguments, _usual=_prepareconfig, **named):
    if "_sandbox.guard" in sys.modules and "_sandbox.pytest_guard" not in sys.modules:
        from _sandbox.pytest_guard import guard_pytest
        guard_pytest()
    return _usual(*arguments, **named)
"""
SHORTENING_PYTEST = """
def console_main(*, _usual=console_main):
    import _pytest_shortcuts
    return _usual()
"""
# A test that is skipped for want of a module says as little as one that fails for it.
SKIPPING = """
def importorskip(modname, *arguments, _usual=importorskip, **named):
    __tracebackhide__ = True
    try:
        return _usual(modname, *arguments, **named)
    except Skipped:
        try:
            __import__(modname)
        except ImportError as error:
            review = sys.modules["_frozen_importlib_external"]._sandbox_module("missing_modules").review_exception
            review(error, sys._getframe(1))
        raise
"""
# The collector calls it as a function with a result, and WebAssembly holds a call to the callee's type.
CLEARING = """
static int clearMethodCaller(PyObject *caller) { return methodcaller_clear((methodcallerobject *)caller), 0; }
"""
# pytest keeps the bytecode of tests itself.
REWRITING = """
def _read_pyc(source, pyc, trace=lambda _: None, read=_read_pyc):
    code = read(source, pyc, trace)
    return code if code and os.stat(source).st_mtime_ns <= os.stat(pyc).st_mtime_ns else None
"""
# A read-write mount takes no link that leads out of it, and a copy of a command's file does not run there.
MAKING_ENVIRONMENTS = """
def _link_or_write_script(self, source, target, relative_symlinks_ok=False):
    if self.symlinks:
        try:
            if not os.path.islink(target):
                os.symlink(os.path.basename(source) if relative_symlinks_ok else source, target)
            return
        except OSError:
            pass
    if os.path.lexists(target):
        os.unlink(target)
    with open(target, "w") as script:
        script.write('#!/bin/bash\\nexec -a "$0" /usr/bin/python3 "$@"\\n')

EnvBuilder.symlink_or_copy = _link_or_write_script
"""


def add_to(path: Path, code: str) -> None:
    path.write_text(path.read_text() + code)


def replace_in(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if old not in text:
        raise BuildError(f"{path.name} lacks {old!r}")
    path.write_text(text.replace(old, new))


def add_before(path: Path, line: str, code: str) -> None:
    replace_in(path, f"\n{line}\n", f"\n{code}{line}\n")


def change_interpreter(source: Path) -> None:
    add_before(source / "Modules/_operator.c", "static PyType_Slot methodcaller_type_slots[] = {", CLEARING)
    replace_in(source / "Modules/_operator.c", "Py_tp_clear, methodcaller_clear", "Py_tp_clear, clearMethodCaller")
    # These are frozen into it.
    add_to(source / "Lib/importlib/_bootstrap_external.py", IMPORTING + REACHING_SANDBOX)
    add_to(source / "Lib/importlib/util.py", SEARCHING)
    add_before(source / "Lib/site.py", "if not sys.flags.no_site:", ADDING_SITES)
    add_before(source / "Modules/getpath.py", "platlibdir = config.get('platlibdir') or PLATLIBDIR", FINDING_HOME)


def change_library(library: Path) -> None:
    add_to(library / "venv/__init__.py", MAKING_ENVIRONMENTS + SETTING_UP_PIP)
    add_to(library / "ensurepip/__init__.py", ENSURING_PIP)
    add_to(library / "sysconfig/__init__.py", INSTALLING_LOCALLY)


def change_packages(packages: Path) -> None:
    add_to(packages / "_pytest/assertion/rewrite.py", REWRITING)
    add_to(packages / "_pytest/config/__init__.py", GUARDING_PYTEST + SHORTENING_PYTEST)
    add_to(packages / "_pytest/outcomes.py", SKIPPING)
    add_to(packages / "setuptools/_distutils/command/install.py", SETTING_UP_LOCALLY)
    (entry_points,) = packages.glob("pip-*.dist-info/entry_points.txt")
    add_to(entry_points, "pip3.13 = pip._internal.cli.main:main\n")
    for path in entry_points, packages / "pip/__main__.py":
        replace_in(path, "pip._internal.cli.main", "_sandbox.pip_command")

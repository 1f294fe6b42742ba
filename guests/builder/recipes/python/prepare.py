"""Runs in the Python that has been built, to make an image: `prepare-python prepare.py MODULE...`.

It imports those modules and puts them aside. images.c calls the functions of the second half, in each process that
resumes the image. A module is handed over only where importing it would give the same: see `adopt`.
"""

import _signal  # type: ignore[import-not-found]
import builtins
import posix
import sys
import time

TYPE_CHECKING = False  # Importing `typing` would put it in every image.
if TYPE_CHECKING:
    from typing import Any

    def begins_with(variables: dict[str, object], values: tuple[object, ...]) -> bool:
        """images.c has it."""


LIBRARY = "/usr/lib/python3.13"
PACKAGES = f"{LIBRARY}/site-packages"
# No process can change what these hold.
FIXED_FOLDERS = {LIBRARY, f"{LIBRARY}/lib-dynload", PACKAGES}
# What a module's body would have learnt of the process. No other module here reads it or its variables on import.
REFRESHES: "dict[str, Any]" = {
    "_pytest_shortcuts": lambda module: module.take(),
    "importlib": lambda module: swap_bootstrap_names(),
    "logging": lambda module: setattr(module, "_startTime", time.time_ns()),
    "random": lambda module: module.seed(),
    "threading": lambda module: vars(module._main_thread).update(_stderr=sys.stderr, _native_id=module.get_native_id()),
}
# What to do once a module has been imported. Whatever that imports counts as the module's.
PREPARATIONS: "dict[str, Any]" = {"_pytest_shortcuts": lambda module: module.prepare()}
# No module here warns as it is imported, so these globals do not matter. pytest changes them.
OF_WARNING = ("filters", "showwarning", "_showwarnmsg_impl")
UNSUITABLE = {"site", "sysconfig"}
# Callbacks of weak references that only tidy a table.
BOOKKEEPERS = {
    (f"{LIBRARY}/weakref.py", "remove"),
    (f"{LIBRARY}/_weakrefset.py", "_remove"),
    (f"{LIBRARY}/logging/__init__.py", "_removeHandlerRef"),
}

at_start = dict(sys.modules)  # Every process has these before any code of the user's runs.
bootstrap: "Any" = sys.modules["_frozen_importlib"]
modules: "dict[str, Any]" = {}
imported_by: dict[str, list[str]] = {}
looked_for: set[str] = set()  # The first part of each name that a file could answer to.
waiting: dict[str, tuple[str, ...]] = {}  # For each module that is aside, all that importing it imports, in order.
values: dict[str, tuple[object, ...]] = {}  # What each module's globals held when it had been imported.
finders = list(sys.meta_path)
real_import = builtins.__import__
# Importing importlib renames these two. This has whichever names they do not bear at the moment.
other_names = {
    name: {key: getattr(at_start[name], key, None) for key in ("__name__", "__package__", "__file__")}
    for name in ("_frozen_importlib", "_frozen_importlib_external")
}


def note_values(name: str, module: object) -> None:
    """An ellipsis stands for any value."""
    ignored = OF_WARNING if name == "warnings" else ()
    values[name] = tuple(... if key in ignored else value for key, value in vars(module).items())


def swap_bootstrap_names() -> None:
    for name, names in other_names.items():
        module = modules[name]
        for key, value in names.items():
            names[key] = getattr(module, key, None)
            setattr(module, key, value) if value is not None else delattr(module, key)
        for alias in name, f"importlib.{name.replace('frozen_importlib', 'bootstrap')}":
            note_values(alias, module)


# Preparing


def with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def import_noting_needs(names: list[str]) -> None:
    real_load, real_find = bootstrap._load_unlocked, bootstrap._find_spec
    loading: list[list[str]] = [[]]

    def find(name: str, *rest: object) -> object:
        spec = real_find(name, *rest)
        if "." not in name and (spec is None or spec.origin not in ("built-in", "frozen")):
            looked_for.add(name)
        return spec

    def load(spec: "Any") -> object:
        loading[-1].append(spec.name)
        loading.append(imported_by.setdefault(spec.name, []))
        try:
            module = real_load(spec)
            if spec.name in PREPARATIONS:
                PREPARATIONS[spec.name](module)
            return module
        finally:
            # Such as os.path, which its package enters by hand.
            for name in [name for name in sys.modules if name not in imported_by and name not in at_start]:
                imported_by[name] = [spec.name]
                loading[-1].append(name)
            loading.pop()

    def import_(name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0) -> "Any":
        result = real_import(name, globals, locals, fromlist, level)
        whole = bootstrap._resolve_name(name, globals["__package__"], level) if level else name
        loading[-1] += [whole, *(f"{whole}.{part}" for part in fromlist or ())]
        return result

    bootstrap._load_unlocked, bootstrap._find_spec, builtins.__import__ = load, find, import_
    for name in names:
        import_(name)
    bootstrap._load_unlocked, bootstrap._find_spec, builtins.__import__ = real_load, real_find, real_import


def all_imported_by(name: str) -> tuple[str, ...]:
    order: list[str] = []
    seen: set[str] = set()

    def visit(name: str) -> None:
        for each in with_parents(name):
            if each not in seen and each in modules:
                seen.add(each)
                for needed in imported_by.get(each, ()):
                    visit(needed)
                order.append(each)

    visit(name)
    return tuple(order)


def forget_hashes() -> None:
    """hashes.c knows only of text, bytes, dictionaries and sets."""
    for each in gc.get_objects():
        if type(each).__name__ == "_lru_cache_wrapper":
            each.cache_clear()
        elif type(each).__name__ == "OrderedDict" and each:
            sys.exit(f"an image cannot hold {each}")
        elif type(each).__name__ == "PosixPath" and hasattr(each, "_hash"):
            del each._hash


def put_aside() -> None:
    modules.update(sys.modules)
    if UNSUITABLE & modules.keys():
        sys.exit(f"an image cannot hold {UNSUITABLE & modules.keys()}")
    del modules["__main__"], modules["sys"], modules["builtins"]  # Starting changes their globals.
    waiting.update({name: all_imported_by(name) for name in modules if name not in at_start})
    for name in waiting:
        del sys.modules[name]
        parent, _, child = name.rpartition(".")
        if parent and name not in waiting.get(parent, ()) and vars(modules[parent]).get(child) is modules[name]:
            delattr(modules[parent], child)
            unlinked.add(name)
    swap_bootstrap_names()
    for name, module in modules.items():
        note_values(name, module)


def undo_start() -> None:
    del sys.modules["__main__"], at_start["__main__"], sys.meta_path[-1], sys.path_hooks[:]
    sys.path_importer_cache.clear()
    if "threading" in modules:
        modules["threading"]._main_thread._stderr = None
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        vars(sys).update({name: None, f"__{name}__": None})  # The end clears them in the order that they have now.
        if sys.getrefcount(stream) > 2:
            sys.exit(f"an image cannot hold sys.{name}, as {str(gc.get_referrers(stream))[:300]} does")
        stream.close()


# In each process


def resume(assignments: list[bytes]) -> None:
    posix.environ.clear()  # os.environ is a view of it.
    for assignment in assignments:
        name, equals, value = assignment.partition(b"=")
        if equals:
            posix.environ.setdefault(name, value)
    time.tzset()
    note_values("time", time)


def catch_interrupts() -> None:
    if _signal.getsignal(_signal.SIGINT) == _signal.SIG_DFL:
        _signal.signal(_signal.SIGINT, _signal.default_int_handler)


def is_link_to_package(folder: object, name: str) -> bool:
    """pip and uv make such links in a virtual environment."""
    try:
        return posix.readlink(f"{folder}/{name}") == f"{PACKAGES}/{name}"
    except (OSError, ValueError):
        return False


def may_be_imported(entry: "posix.DirEntry[str]") -> bool:
    name, dot, ending = entry.name.partition(".")
    if name not in looked_for or not (ending in ("py", "pyc") if dot else entry.is_dir()):
        return False
    return not is_link_to_package(entry.path.rpartition("/")[0], entry.name)


def reaches_packages(needed: tuple[str, ...]) -> bool:
    if PACKAGES in sys.path:
        return True
    names = {packaged[name] for name in needed if name in packaged}
    return not names or any(all(is_link_to_package(folder, name) for name in names) for folder in sys.path)


def may_hide_modules(folder: object) -> bool:
    if type(folder) is not str:
        return True
    if folder in FIXED_FOLDERS:
        return False
    try:
        with posix.scandir(folder or ".") as entries:
            return any(map(may_be_imported, entries))
    except FileNotFoundError:
        return False
    except (OSError, ValueError):  # Such as a zip file.
        return True


def is_rewriter(finder: object) -> bool:
    """pytest's, which only changes the messages of failed asserts."""
    return type(finder) is getattr(modules.get("_pytest.assertion.rewrite"), "AssertionRewritingHook", None)


def imports_as_usual(needed: tuple[str, ...]) -> bool:
    present = [finder for finder in sys.meta_path if not is_rewriter(finder)]
    if builtins.__import__ is not real_import or present != finders or len(sys.path_hooks) != 2:
        return False
    if LIBRARY not in sys.path or not reaches_packages(needed):
        return False
    return looked_for.isdisjoint(needed) or not any(map(may_hide_modules, sys.path))


def is_as_prepared(name: str) -> bool:
    module = modules[name]
    if name in waiting:
        return name not in sys.modules
    return sys.modules.get(name) is module and begins_with(vars(module), values[name])


def adopt(name: str) -> None:
    """Puts it in sys.modules with all that it imports, unless the user's files, hooks or changes could matter."""
    needed = waiting[name]
    if name in sys.modules or not imports_as_usual(needed) or not all(map(is_as_prepared, needed)):
        return
    for each in needed:
        if waiting.pop(each, None):
            module = sys.modules[each] = modules[each]
            if each in unlinked:
                parent, _, child = each.rpartition(".")
                setattr(modules[parent], child, module)
            if each in REFRESHES:
                REFRESHES[each](module)
                note_values(each, module)


def ignores_unclosed_files() -> bool:
    filters = (sys.modules.get("warnings") or sys.modules["_warnings"]).filters
    deciding = [each for each in filters if issubclass(ResourceWarning, each[2])]
    return deciding == [("ignore", None, ResourceWarning, None, 0)]


def is_spent(thing: "Any", streams: list[object]) -> bool:
    if isinstance(thing, GENERATOR):
        return not thing.gi_suspended
    if type(thing).__module__ == "_io":
        if thing.closed or type(thing).__name__ in ("BytesIO", "StringIO") or id(thing) in map(id, streams):
            return True
        return not thing.writable() and ignores_unclosed_files()
    return False


def is_bookkeeping(callback: object) -> bool:
    if type(callback) is type(adopt):
        return (callback.__code__.co_filename, callback.__name__) in BOOKKEEPERS
    return callback is None or (type(callback) is type(len) and callback.__name__ in ("_destroy", "clear_locals"))


def has_last_words() -> bool:
    """Whether taking this process's objects apart could do anything: run a __del__, flush a file, give a warning."""
    streams: list[object] = []
    for stream in (sys.__stdin__, sys.__stdout__, sys.__stderr__, sys.stdout, sys.stderr):
        if stream is not None and not stream.closed:
            stream.flush()
    for stream in (sys.__stdin__, sys.__stdout__, sys.__stderr__):
        streams += [stream, buffer := getattr(stream, "buffer", None), getattr(buffer, "raw", None)]
    things = gc.get_objects()
    kinds = set(map(type, things))
    ending = {kind for kind in kinds if hasattr(kind, "__del__")}
    weak = {kind for kind in kinds if issubclass(kind, WEAK_REFERENCE)}
    for thing in things:
        if type(thing) in ending and not is_spent(thing, streams):
            return True
        if type(thing) in weak and not is_bookkeeping(thing.__callback__):
            return True
    return False


sys.path.append(PACKAGES)
import_noting_needs([*sys.argv[2:], "gc"])
gc = sys.modules["gc"]
GENERATOR: "Any" = type(each for each in "")
WEAK_REFERENCE = sys.modules["_weakref"].ref
unlinked: set[str] = set()  # Those that are no attribute of their package until they are imported.
put_aside()
packaged = {  # Each with its entry in that folder.
    name: path.removeprefix(f"{PACKAGES}/").partition("/")[0]
    for name, module in modules.items()
    if (path := str(vars(module).get("__file__"))).startswith(PACKAGES)
}
forget_hashes()
undo_start()
gc.collect()
gc.freeze()

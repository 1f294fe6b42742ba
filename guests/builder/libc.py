"""Builds musl for WebAssembly. Its 32-bit RISC-V port has the right types, and guests/libc has the machine code."""

import re
import shutil
import tempfile
from pathlib import Path

from .host import KIT, Command, run, run_all
from .sources import Tarball

MUSL = Tarball(
    "musl 1.2.5",
    "a9a118bbe84d8764da0ea0d28b3ab3fae8477fc7e4085d90102b8596fc7c75e4",
    "m/musl/musl_1.2.5.orig.tar.gz",
    "https://musl.libc.org/releases/musl-1.2.5.tar.gz",
)
OURS = KIT / "libc"
FLAGS = ["-std=c99", "-nostdinc", "-ffreestanding", "-fno-strict-aliasing", "-D_XOPEN_SOURCE=700", "-O2", "-w"]
# musl's files that are imports instead, that are in guests/libc, or that nothing here can do.
LEFT_OUT = re.compile(
    r"string/(memchr|memcmp|strlen|memcpy|memmove|memset)|thread/(clone|__unmapself|__set_thread_area|syscall_cp)"
    r"|process/vfork|signal/(sigsetjmp|siglongjmp|sigsetjmp_tail)|setjmp/.*|linux/(clone|cache|ptrace)"
    r"|network/res_msend|malloc/mallocng/.*|ldso/(dl_iterate_phdr|tlsdesc)|math/(sqrt|fabs|ceil|floor|trunc|rint)f?"
)
# For one file each. guests/libc has what they name.
OWN_FLAGS = {"__tz.c": ["-Dgetenv=__get_time_zone"]}
# Of which musl's own library has all the functions.
EMPTY_LIBRARIES = ("m", "rt", "pthread", "dl", "util", "crypt", "resolv")


def install_headers(musl: Path, include: Path) -> None:
    shutil.copytree(musl / "include", include, ignore=shutil.ignore_patterns("*.in"))
    for port in ("generic", "riscv32"):
        shutil.copytree(musl / "arch" / port / "bits", include / "bits", dirs_exist_ok=True)
    shutil.copytree(OURS / "include", include, dirs_exist_ok=True)
    types = ["tools/mkalltypes.sed", "arch/riscv32/bits/alltypes.h.in", "include/alltypes.h.in"]
    (include / "bits/alltypes.h").write_text(run(["sed", "-f", *types], musl))
    calls = (musl / "arch/riscv32/bits/syscall.h.in").read_text()
    (include / "bits/syscall.h").write_text(calls + calls.replace("#define __NR_", "#define SYS_"))


def build_libc(compiler: Command, archiver: Command, root: Path) -> None:
    (root / "lib").mkdir()
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        musl = MUSL.unpack(Path(scratch))
        install_headers(musl, root / "include")
        (musl / "src/internal/version.h").write_text(f'#define VERSION "{MUSL.name.split()[1]}"\n')
        folders = [OURS / "port", musl / "arch/generic", musl / "src/include", musl / "src/internal", root / "include"]
        compile_ = [*compiler, *FLAGS, *(f"-I{folder}" for folder in folders), "-c"]
        found = [*musl.glob("src/*/*.c"), *musl.glob("src/malloc/oldmalloc/*.c")]
        theirs = [path for path in found if not LEFT_OUT.fullmatch(str(path.relative_to(musl / "src").with_suffix("")))]
        sources = [*sorted(OURS.glob("src/*.c")), *sorted(theirs)]
        objects = [musl / f"{path.parent.name}-{path.stem}.o" for path in sources]
        pairs = zip(sources, objects, strict=True)
        run_all([[*compile_, *OWN_FLAGS.get(source.name, []), source, "-o", result] for source, result in pairs])
        run([*compile_, OURS / "start.c", "-o", root / "lib/start.o"])
        run([*archiver, "rcs", root / "lib/libc.a", *objects])
    for name in EMPTY_LIBRARIES:
        run([*archiver, "rcs", root / f"lib/lib{name}.a"])

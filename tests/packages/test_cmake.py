"""The examples, built outside the checkout as a user would build them."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from checkout import commit_copy
from sources import BUILD, ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Configuring(unittest.TestCase):
    def test_it_builds_a_library_that_is_too_old_and_says_what_it_leaves_out(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "include").mkdir()
        (folder / "include/utf8proc.h").write_text("#define UTF8PROC_VERSION_MAJOR 1\n")
        settings = [f"-DCMAKE_PREFIX_PATH={folder}", "-DCMAKE_DISABLE_FIND_PACKAGE_CURL=ON"]
        built = folder / "built"
        done = subprocess.run(["cmake", ROOT, "-B", built, *settings], capture_output=True, text=True, check=False)
        self.assertRegex(
            done.stderr, r"builds from source:\n  utf8proc: the system's version [^\n]*\nvshvm leaves out:"
        )
        self.assertIn("\n  curl and wget beyond the sandbox: ", done.stderr)
        run("cmake", "--build", built, "--target", "lib_utf8proc")
        self.assertIn("T utf8proc_category\n", run("nm", built / "liblib_utf8proc.a"))


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source = shutil.copytree(ROOT / "examples", self.folder / "examples")

    def build_and_run(self, *settings):
        built = self.folder / "built"
        run("cmake", "-S", self.source, "-B", built, *settings)
        run("cmake", "--build", built, "-j2")
        self.assertEqual(run(built / "embed_c"), "[time]\n3\n[done]\n")
        self.assertRegex(run(built / "embed_cpp"), r"(?s)^AL\nBO\n.*\+cy\n.*deleted file.*No such file or directory\n$")
        return built

    def test_from_the_installed_package(self):
        prefix = self.folder / "prefix"
        run("cmake", "--install", BUILD, "--prefix", prefix)
        built = self.build_and_run(f"-DCMAKE_PREFIX_PATH={prefix}")
        plugins = ["--plugin", built / "greet.so", "--plugin", "curl"]
        script = "greet -l you; type -t curl"
        self.assertEqual(run(prefix / "bin/vshvm", "run", "--no-config", *plugins, "-c", script), "hello, you!\nfile\n")

        libraries = next(prefix.rglob("libvshvm.so")).parent
        environment = {**os.environ, "PKG_CONFIG_PATH": libraries / "pkgconfig", "LD_LIBRARY_PATH": libraries}
        flags = run("pkg-config", "--cflags", "--libs", "vshvm", env=environment).split()
        run("cc", "-std=c99", "-pedantic", "-Wall", "-Werror", self.source / "embed.c", *flags, "-o", built / "plain")
        self.assertEqual(run(built / "plain", env=environment), "[time]\n3\n[done]\n")

        headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
        self.assertNotRegex(headers, "(?i)llvm|boost|re2")

        notices = {path.name: path.read_text() for path in (prefix / "share/doc/vshvm/licences").rglob("*.txt")}
        for name in ("boost", "llvm", "nettle", "Oniguruma", "RE2", "xterm.js", "zlib", "zstd"):
            self.assertRegex(notices[f"{name}.txt"], "(?i)copyright")

    def test_from_a_git_url(self):
        # Laid out as the checkout is, and built in its own folder as Make does, it finds its objects in ccache.
        fetched = self.folder / "fetched"
        repository = self.folder / "repository"
        (repository / "build").mkdir(parents=True)
        (repository / "build/placeholder").touch()  # The clone replaces that folder, after CMake has made it.
        self.build_and_run(
            "-GUnix Makefiles",
            f"-DVSHVM_GIT=file://{commit_copy(repository)}",
            f"-DVSHVM_FETCH_OPTIONS=SOURCE_DIR;{fetched};BINARY_DIR;{fetched / 'build'}",
        )

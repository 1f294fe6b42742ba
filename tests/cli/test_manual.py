"""The man page and the completions, in the programs that read them."""

import os
import pty
import select
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import vshvm


class Manual(unittest.TestCase):
    def test_groff_shows_each_option_without_a_warning(self):
        page = vshvm("manual", "man")[1].encode()
        shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=page, capture_output=True)
        self.assertEqual(shown.stderr, b"")
        for part in (b"vshvm batch", b"--state-dir DIR", b"-j, --jobs N"):
            self.assertIn(part, shown.stdout)

    def test_bash_completes_subcommands_and_their_options(self):
        def complete(*words):
            call = 'COMP_WORDS=(vshvm "$@"); COMP_CWORD=$#; _vshvm vshvm "${!#}"; echo "${COMPREPLY[*]}"'
            script = vshvm("manual", "bash")[1] + call
            return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()

        self.assertEqual(complete("b"), ["batch", "build"])
        self.assertEqual(complete("serve", "--state"), ["--state-dir"])
        self.assertEqual(complete("run", "--state"), [])

    def test_zsh_completes_an_option(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "_vshvm").write_text(vshvm("manual", "zsh")[1])
        (folder / ".zshrc").write_text('fpath+=$ZDOTDIR; autoload compinit; compinit -u -D; vshvm() { echo "<$*>"; }')
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        options = {"env": os.environ | {"ZDOTDIR": str(folder), "TERM": "xterm"}, "start_new_session": True}
        shell = self.enterContext(
            subprocess.Popen(["zsh", "-di"], stdin=theirs, stdout=theirs, stderr=theirs, **options)
        )
        self.addCleanup(shell.kill)
        os.close(theirs)
        os.write(ours, b"vshvm ser\t--state\t\n")
        shown = b""
        while b">\r\n" not in shown:
            self.assertTrue(select.select([ours], [], [], 60)[0], shown)
            shown += os.read(ours, 4096)
        self.assertIn(b"<serve --state-dir>", shown)

    def test_an_unknown_form_is_refused(self):
        self.assertEqual(vshvm("manual", "fish")[0], 2)

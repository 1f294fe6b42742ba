"""The interactive shell, in tmux."""

import re
import tempfile
import unittest
from pathlib import Path

from program import VSHVM, vshvm
from screen import Screen


class Repl(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def open(self, *options):
        folders = [f"XDG_CONFIG_HOME={self.folder}", f"XDG_STATE_HOME={self.folder}"]
        return self.enterContext(Screen(["env", *folders, VSHVM, *options]))

    def test_without_a_terminal_it_is_run(self):
        (self.folder / "s.sh").write_text("echo $1")
        self.assertEqual(vshvm(self.folder / "s.sh", "a"), (0, "a\n", ""))
        self.assertEqual(vshvm(stdin=b"echo a; exit 3"), (3, "a\n", ""))
        self.assertEqual(vshvm("--env", "V=1", "-c", "echo $V"), (0, "1\n", ""))

    def test_editing_and_continued_lines(self):
        screen = self.open()
        screen.type("cho 日本 wrong")
        screen.press("C-w", "Left", "BSpace", "C-a", "e", "End")
        screen.enter("x", "\n日 x\n")
        screen.enter("for i in 1 2", "\n>\n")
        screen.enter("do echo n$i; done", "n1\nn2\n")
        screen.enter("echo " + "long " * 30 + "| wc -w", "\n30\n")
        screen.enter("if then", "syntax error")
        screen.enter("exit 4", "[ended with 4]")

    def test_an_emoji_that_is_newer_than_the_tables_is_sent_as_it_is(self):
        screen = self.open()
        screen.type("echo \U0001fae9; echo end")
        self.assertNotIn("^?", screen.expect("; echo end"))

    def test_a_shell_that_has_run_no_script_has_an_environment(self):
        screen = self.open()
        screen.enter("vi notes; echo status $?", "\nstatus 127\n")
        screen.enter("tr '\\0' '\\n' </proc/$$/environ | grep ^HOME=", "\nHOME=/home/user\n")

    def test_it_outlives_sigterm_and_its_children_do_not(self):
        screen = self.open()
        screen.enter("kill $$; kill 0; echo still $?", "\nstill 0\n")
        screen.enter("(kill $BASHPID; echo on); a=$?; bash -c 'kill $$'; echo ended $a $?", "ended 143 143\n")

    def test_it_outlives_a_failed_exec(self):
        screen = self.open()
        screen.enter("exec nothing; echo status $?", "nothing: not found\nstatus 127\n")
        screen.enter("exec /tmp; echo status $?", "Is a directory\nstatus 126\n")
        screen.enter("exec sh -c 'exit 5'", "[ended with 5]")

    def test_shifted_arguments_stay_shifted(self):
        screen = self.open()
        screen.enter("set -- a b c; shift; echo left $#", "\nleft 2\n")
        screen.enter('echo "<$*>"', "\n<b c>\n")

    def test_completion(self):
        screen = self.open()
        screen.enter("mkdir 'a dir'; echo inside > 'a dir/file'; VARIABLE=value; echo set", "\nset\n")
        screen.enter("sha256s\t--vers\t", "sha256sum (GNU")
        screen.enter("cat a\tf\t", "\ninside\n")
        screen.enter("echo $VARI\t", "\nvalue\n")

    def test_history_is_saved_and_searched(self):
        first = self.open()
        first.enter("echo $((6 * 7))", "\n42\n")
        first.enter("echo last", "\nlast\n")
        first.enter(" echo secret", "\nsecret\n")
        second = self.open()
        second.press("Up", "Enter")
        second.expect("\nlast\n")
        second.await_prompt()
        second.press("C-r")
        second.enter("6 *", "\n42\n")

    def test_history_expansion(self):
        screen = self.open()
        screen.enter("echo one two", "\none two\n")
        screen.enter("!! three", "\necho one two three\none two three\n")
        screen.enter("^three^four", "\necho one two four\none two four\n")
        screen.enter("echo '!$' !$", "\n!$ four\n")
        screen.enter("touch made; !nothing", "\nbash: !nothing: event not found\n")
        screen.enter("touch made !$:p", "\ntouch made four\n")
        screen.enter("ls made", "No such file")
        screen.enter("set +H; echo off", "\noff\n")
        screen.enter("echo a!!", "\na!!\n")

    def test_the_rc_file_and_prompts(self):
        (self.folder / "vshvm").mkdir()
        (self.folder / "vshvm/rc").write_text("PS1='[$? \\W]$ '\nPS2='more: '\nalias hi='echo hello'\nset -u\n")
        screen = self.open("--cwd", "/tmp")
        screen.enter("hi; false", "hello\n[1 tmp]$")
        screen.enter("echo $unset", "unbound variable")
        screen.enter("echo '", "more:")

    def test_job_control(self):
        screen = self.open()
        screen.enter("{ echo on; sleep 1000; } | cat", "\non\n")
        screen.press("C-z")
        screen.expect("[1]+  Stopped                 { ...; } | cat\n")
        screen.enter("bg", "| cat &\n")
        screen.enter("fg", "fg\n{ ...; } | cat\n")
        screen.press("C-c")
        screen.await_prompt()
        screen.enter("echo status $?", "status 130")
        screen.enter("sleep .01 & sleep .2", "[1]+  Done                    sleep .01\n")
        screen.enter("echo loop; while :; do :; done; echo never", "\nloop\n")
        screen.press("C-c")
        self.assertNotIn("\nnever", screen.await_prompt())
        screen.enter("echo again; sleep 1000", "\nagain\n")
        screen.press("C-z")
        screen.await_prompt()
        screen.press("C-d")
        screen.expect("There are stopped jobs.")
        screen.await_prompt()
        screen.press("C-d")
        screen.expect("[ended with")

    def test_stopping_a_job_leaves_the_loops_around_it(self):
        screen = self.open()
        jobs = "sh -c 'echo on$0; sleep 1000' $n", "(echo on$n; sleep 1000)", "{ echo on$n; sleep 1000; } | cat"
        for number, job in enumerate(jobs, 1):
            screen.enter(
                f"clear; n={number}; while :; do for i in 1 2; do {job}; done; done; echo left $?", f"on{number}\n"
            )
            screen.press("C-z")
            screen.expect(f"[{number}]+  Stopped")
            self.assertIn("left 148\n", screen.await_prompt())
        screen.enter("echo $(jobs | wc -l) jobs", "\n3 jobs\n")

    def test_the_time_limit_ends_a_job_that_fg_has_brought_back(self):
        screen = self.open("--limit", "time=1")
        screen.enter("sleep 1000 &", "[1] ")
        screen.enter("fg", "time limit of 1 s exceeded; raise it with --limit time=VALUE")
        screen.expect("[1]+  Killed                  sleep 1000\n")

    def test_ignoreeof_holds_back_the_end_of_input(self):
        screen = self.open()
        refusal = '$ Use "exit" to leave the shell.\n'
        screen.enter("PS1='$ '; set -o ignoreeof; echo set", "\nset\n")
        screen.press(*["C-d"] * 10)
        screen.expect(refusal * 10)
        screen.enter("IGNOREEOF=2; echo two", "\ntwo\n")
        screen.press("C-d", "C-d", "C-d")
        screen.expect(f"\ntwo\n{refusal * 2}$ exit\n[ended with 0]")

    def test_a_wrapped_line_is_drawn_once_in_a_terminal_that_wraps_it_anew(self):
        screen = self.open()
        screen.enter("PS1='$ '; seq 100", "\n100\n$")
        line = ": " + "0123456789" * 9
        screen.type(line)
        for columns in 30, 120, 50:
            screen.expect(line[-2:] + "\n", at_end=True)
            screen.resize(columns, 24)
            line += "x"
            screen.type("x")
            screen.expect("\n99\n100\n" + re.sub(f"(.{{{columns}}})", "\\1\n", f"$ {line}") + "\n", at_end=True)

    def test_a_refused_exit_keeps_its_trap_for_later(self):
        screen = self.open()
        screen.enter("trap 'echo bye$((1 + 1))' EXIT; echo set; sleep 1000", "\nset\n")
        screen.press("C-z")
        screen.await_prompt()
        screen.enter("exit", "There are stopped jobs.")
        self.assertNotIn("bye2", screen.await_prompt())
        screen.enter("exit", "bye2")

    def test_stty_and_password_prompts_hide_what_is_typed(self):
        screen = self.open()
        screen.enter("stty -echo; stty; read word; stty echo; echo length ${#word}", "\n-echo\n")
        screen.enter("unseen", "length 6\n")
        screen.enter("sudo passwd user", "New password:")
        screen.enter("unseen", "Retype new password:")
        screen.enter("unseen", "updated successfully")
        screen.enter("stty -icanon; echo waits$?; head -c 1 > f; stty sane rows 30 cols 70; stty size", "waits0\n")
        screen.type("k")
        screen.expect("30 70\n")
        self.assertNotIn("unseen", screen.await_prompt())

    def test_an_interrupt_ends_what_sudo_runs(self):
        screen = self.open()
        screen.enter("sudo sh -c 'echo as $USER; sleep 1000'", "as root\n")
        screen.press("C-c")
        screen.await_prompt()
        screen.enter("echo status $?", "status 130")

    def test_commands_read_the_terminal(self):
        screen = self.open()
        screen.enter("read -sp 'Word: ' w; echo; wc -c; echo ${#w}", "\nWord:")
        self.assertNotIn("hush", screen.enter("hush\rtypo\x7f", "\ntyp\n"))
        screen.press("C-d")
        screen.expect("\n4\n4\n")

    def test_less(self):
        screen = self.open()
        screen.enter("seq 1000 | less", "\n23\n:")
        screen.type(" ")
        screen.expect("\n46\n:")
        screen.enter("/777", "\n799\n:")
        screen.type("q")
        self.assertNotIn("799", screen.await_prompt())

    def test_a_limit_ends_only_the_command_and_the_state_can_be_saved(self):
        screen = self.open("--limit", "memory=8M", "--save", self.folder / "saved")
        screen.enter("x=kept; s=a; while :; do s+=$s; done", "memory limit")
        screen.enter("unset s; exit", "[ended with 0]")
        self.assertEqual(vshvm("--load", self.folder / "saved", "-c", "echo $x")[1], "kept\n")

"""git, beside the real one. With fixed names and dates, both make the same objects."""

import os
import random
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from comparison import Comparison
from sources import BUILD

# `g` shows what it runs and the status, and keeps the two streams in one order. Each call is a minute later.
START = r"""
git config --global init.defaultBranch master; git config --global advice.detachedHead false
git config --global advice.addIgnoredFile false; git config --global advice.suggestDetachingHead false
t=1700000000
q() { t=$((t + 60)); GIT_AUTHOR_DATE="$t +0130" GIT_COMMITTER_DATE="$t -0500" git "$@"; }
g() { echo "\$ git $*"; q "$@" 2>~/err; echo "[$?]"; grep -v '^hint: ' ~/err; }
save() { q add -A; q commit -qm "$1"; }
mkdir r; cd r; git init -q
"""
BASE = START + "mkdir -p d/e; seq 30 >a; echo b >b; seq 5 >d/c; echo f >d/e/f; save first\n"
HISTORY = (
    BASE
    + r"""sed -i 's/^3$/three/' a; save $'second\n\nWith a body\n\tand a tab.'; q tag v1
    q checkout -qb side; echo s >s; save 'on side'; echo t >>s; q mv d/c d/moved; save 'more on side'
    q checkout -q master; echo m >>b; q add b; q commit -qm 'on master' --author 'Other One <o@example.com>'
    q merge -q --no-edit side; q tag -am 'Release two' v2; echo last >>a; save last
    q checkout -qb late v1; echo l >l; save late; q checkout -q master
    """
)


def random_session(seed):
    """After each step it shows the index and the files."""
    chance = random.Random(seed)
    edits = "echo {n} >>{f}", "sed -i '1i {n}' {f}", "seq {n} {n}9 >{f}", "rm -f {f}", "chmod +x {f}"
    steps = """add {p}|add -A|add -u|commit -m {n}|commit -am {n}|commit -qm {n} {p} >/dev/null|rm {f}|rm -r --cached {p}|rm -rf {p}|mv {f} {g}|reset
    |reset {p}|reset --hard|reset --hard {b}|reset --soft {b}|restore {p}|restore --staged {p}|restore -s {b} {p}|checkout {b} -- {p}
    |checkout {b}|switch {b}|checkout -f {b}|stash -q|stash -qu|stash pop -q|merge --no-edit {b}|merge --abort|clean -fd|diff HEAD --stat"""
    files = "a", "b", "d/c", "d/e/f", "d/n", "u/v"
    script = (
        BASE
        + "q checkout -qb x; sed -i 1d a; echo x >>b; rm d/c; save x; q checkout -qb y master; echo y >d/n; echo y >>b; save y\n"
    )
    for n in range(1, 41):
        names = {
            "n": n * 100,
            "f": chance.choice(files),
            "g": chance.choice(files),
            "p": chance.choice((*files, "d", ".")),
        }
        names["b"] = chance.choice(("master", "x", "y"))
        script += f"mkdir -p d/e u; {chance.choice(edits).format(**names)} 2>/dev/null\n"
        names["f"] = chance.choice(files)
        script += f"g {chance.choice(steps.split('|')).strip().format(**names)}\n"
        script += "git status -s; git ls-files -s | cksum; cat a b d/c d/e/f d/n u/v 2>/dev/null | cksum\n"
    return script


class Git(Comparison):
    options = ("--plugin=git",)
    variables = {  # noqa: RUF012
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", "A Tester"), ("EMAIL", "a@example.com"))
    }

    def test_status_add_and_commit(self):
        self.assert_same(
            START
            + r"""g status; g log; g commit -m x; g init; g init -b trunk ../other; g -C ../other status -sb; g -C .. status
            mkdir -p d/e u; echo a >a; echo b >'d/b c'; echo é >d/e/é; echo u >u/x; echo '*.log' >.gitignore; : >x.log; ln -s a link
            g status; g status -s; g status -s -uall --ignored; g add; g add nope; g add x.log; g add -n .; g add -v a d link; g status
            g commit -m 'Add some' -m 'files.'; g commit -m again; echo more >>a; rm 'd/b c'; chmod +x d/e/é; g status; g status -uno
            cd d; g status; g status -s; g status --porcelain; g add -u; g status -s .; g ls-files; cd ..; g status -z | tr '\0' @
            echo again >>a; g status -sb; g commit -am 'Change'; g add -A; g commit --amend -m Amended; g status
            echo 1 >>a; echo 2 >>u/x; q add u; g commit -m 'Only a' a; g status -s; g commit -qsF - <<<'From input'
            g commit --allow-empty -m Empty --date '2020-02-03 04:05:06 +0700'; g commit --allow-empty -m ''; g log --format=fuller"""
        )

    def test_rm_mv_reset_and_restore(self):
        self.assert_same(
            BASE
            + r"""g rm d; g rm nope; echo x >>a; g rm a; q add a; g rm a; echo y >>a; g rm --cached a; g rm -f a; g rm -r --cached d/e
            g mv b d; g mv d/c d/b; g mv nope x; g mv d n; g status; g reset; g status -s; g reset --hard; ls -R; rm -r n
            echo x >>a; echo n >n; q add .; g restore --staged n; g reset a; g restore a; g status -s; g restore nope
            echo z >>b; rm d/c; save second; g restore --source HEAD~ .; g status -s; g restore -SW .; g status -s; ls -R
            g checkout HEAD~ -- b d; g status -s; echo w >a; g checkout a; g checkout -- nope; g reset --soft HEAD~; g status -s
            g reset -q --hard ORIG_HEAD; g reset HEAD~; g ls-files -s; g ls-files -m; g ls-files -d; g ls-files -o --exclude-standard"""
        )

    def test_diff(self):
        self.assert_same(
            BASE
            + r"""printf 'int f()\n{\n' >c.c; seq -f '  %g;' 20 >>c.c; printf '\0\1' >bin; seq 100 140 >old; save more
            sed -i 's/15;/fifteen;/' c.c; sed -i 's/^2$/ 2/; 25d' a; printf 'no end' >b; printf '\0\2\3' >bin; chmod +x d/c; rm d/e/f
            for o in '' --stat --numstat --shortstat --name-only --name-status -U0 -w -R --quiet '--stat -p' d '-- *.c' '-- . :!d'; do g diff $o; done
            mkdir -p "$(printf 'long%.0s/' {1..20})"; seq 300 >"$(printf 'long%.0s/' {1..20})x"; : >empty; echo s >'with space'
            mv old d/new; echo 1 >>d/new; q add -A; g diff; g diff --cached; g diff --staged --stat --summary; g commit -m third
            g diff HEAD~ --name-status; g diff HEAD~2..HEAD~ --stat; g diff HEAD~2 HEAD --diff-filter=A --name-only; g diff nope
            cd d; g diff HEAD~ --stat .; g diff --exit-code HEAD"""
        )

    def test_log_and_show(self):
        self.assert_same(
            HISTORY
            + r"""for o in '' --oneline -2 '--oneline --all --decorate' '--stat -4' '-p -3' '--oneline --name-status' '--reverse -n3 --oneline' \
              '--oneline v1..side' '--oneline late...master' '--oneline master ^side' '--oneline -- b' '--oneline d' '--oneline --merges' \
              '--oneline --first-parent' '--oneline --author=Other' '--oneline -i --grep=SIDE\|body' '--oneline -Sthree' --pretty=short \
              '--oneline --follow --name-status d/moved' '--pretty=format:%h --name-only' '--format=%h --numstat' '--format= --name-only' \
              '--date=iso --skip=6' '--oneline --since=2023-11-14T22:22:00Z' '--graph --oneline' '--graph --oneline --all --decorate' '--graph -4' \
              '--graph --oneline --stat -3' '--graph --pretty=format:%s'; do
              g log $o
            done
            g log --format='%H %T %p|%an <%ae> %ad|%cn %ci %ct %aI %as|%s%n%b%d %%%x09%C(red)%q' --date=short
            for o in '' v2 'HEAD~ --stat' 'v1 -s' 'side --stat --oneline' 'HEAD:d/moved' HEAD:d :b 'v1 side --name-only' HEAD:nope; do g show $o; done
            g rev-list --count HEAD; g rev-list v1; g merge-base late side; g cat-file -p HEAD; g cat-file -p HEAD^{tree}; g cat-file -t v2"""
        )

    def test_branches_and_tags(self):
        self.assert_same(
            HISTORY
            + r"""g branch; g branch -v; g branch --merged; g branch --no-merged; g branch --contains side; g branch --list 's*'
            g branch side; g branch 'a b'; g branch new v1; g branch -d late; g branch -d master; g branch -D late; g branch -m new newer
            g checkout side; g checkout side; g switch -; g switch -c x; g checkout -b x; g checkout -B x v1; g switch nope; g checkout nope
            g checkout HEAD~; g status; g branch; g branch --show-current; g switch master; echo x >>a; g switch side; q restore a
            echo x >>d/e/f; g checkout newer; echo u >s; g checkout side; g checkout -f side; g status -s; g switch v1
            g tag; g tag -n; g tag v1; g tag -f v1; g tag -l 'v2*'; g tag -d v1; g tag -d v1; g tag x nope
            cd d; g rev-parse --show-toplevel --git-dir --is-inside-work-tree --show-prefix --show-cdup HEAD v2 v2^{} master~^2
            g rev-parse --short HEAD; g rev-parse --abbrev-ref HEAD; g rev-parse --verify nope; g rev-parse -q --verify nope"""
        )

    def test_merge(self):
        self.assert_same(
            BASE
            + r"""q checkout -qb one; sed -i s/^2$/two/ a; echo n >n; save one; q checkout -q master; g merge one; g merge one; g merge nope
            q checkout -qb two HEAD~; sed -i s/^28$/x/ a; save two; g merge --ff-only master; g merge master; cat a; g log -1
            q checkout -qb three one~; sed -i s/^2$/zwei/ a; echo other >n; rm b; save three
            q checkout -q master; echo b >>b; save b; echo keep >>d/c; g merge three; g status; g status -s; head -7 a; g ls-files -u
            g diff --name-only --diff-filter=U; g commit -m x; g merge --abort; g status -s; q merge three >/dev/null
            g checkout --theirs a; g checkout --ours n; g add a n b; g status; g commit -m Merged; g log --graph --oneline --all
            q checkout -qb four; echo 4 >four; save four; q checkout -q master; g merge --no-ff -m 'By hand' four; g show -s"""
        )

    def test_stash(self):
        self.assert_same(
            BASE
            + r"""g stash; g stash pop; echo x >>a; echo n >n; q add n; g stash; g status -s; echo u >u; echo y >>b
            g stash push -u -m 'with u'; ls; g stash list; g stash show 'stash@{1}'; g stash show -p; g stash apply 1; q reset -q --hard
            q stash pop | sed 's/(.*)$//'; cat u; q stash drop -q; g stash list
            q stash -q; echo z >>b; save z; g stash pop; cat b; g stash clear; g stash list"""
        )

    def test_apply_blame_and_grep(self):
        self.assert_same(
            HISTORY
            + r"""sed -i s/^20$/twenty/ a; echo new >new; rm s; q add -A; q diff --cached >../p; q reset -q --hard
            g apply --check ../p; g status -s; sed -i '1i moved' a; g apply ../p; g status -s; g apply -R <../p; g diff; q restore a
            g apply --cached ../p; g status -s; q reset -q; g apply --numstat ../p; sed -i s/^19$/x/ a; g apply ../p; g status -s
            g blame -L 1,4 a; g blame b; g blame v1 -L2,+2 -- a; g blame -s d/moved; g blame -sL 18,20 a; g blame nope
            g grep -n three; g grep -c 1; g grep -il F; g grep -e 5 -e '^b' -- d b; g grep -A1 -w 4; g grep nothing; cd d; g grep -E '2|f'"""
        )

    def test_config_and_clone(self):
        self.assert_same(
            HISTORY
            + r"""g config user.name 'Some One'; g config User.Name; g config --global --list; g config nope.x; g config a.B.c 1; g config --add a.B.c yes
            g config --get-all a.B.c; g config --bool a.B.c; g config --unset user.name; g config --unset user.name; g -c x.y=z config x.y
            cd ..; g clone r c; g clone r c; g clone nope; cd c; g status; g branch -a; g remote -v; g checkout side; echo x >x; save x
            g status; g status -sb; g branch -vv; g log --oneline --decorate -3; g clone -q -b late ../r ../l; ls ../l"""
        )

    def test_more_of_log_and_show(self):
        self.assert_same(
            HISTORY
            + r"""g log --oneline --all --graph --decorate; g log -3 --pretty=format:'%h %<(10,trunc)%s|%>(12)%an'; g log -1 --pretty=raw
            g log -1 --pretty=reference; g log -1 --date=local; g log -1 --date=format:%Y/%m --format=%ad; g log -1 --date=rfc
            g log --oneline -G 'thr.e'; g log --oneline --diff-filter=A --name-only; g log --oneline --diff-filter=D --summary
            g log --oneline --committer=Tester -2; g log --oneline --invert-grep --grep=side; g log --oneline --all-match --grep=side --grep=more
            g log --oneline --no-walk v1 side; g log --oneline --parents -4; g log --oneline --date-order --all -3; g log --abbrev=10 --oneline -1
            g log -1 --format='%al%+b% s' v1; g log -z -2 --format=%s | tr '\0' @; g log -1 --raw; g log --oneline --remotes; g log -1 --stat=50
            g log --oneline -- nope; g log nope; g log --oneline -n 1 --no-color --no-patch; g log --oneline @~..@
            g log --oneline --since='40 years' -1; g log --oneline --until=2.weeks -1; g log --oneline --since=2023-11-13 -1; g reflog -30
            g show v2^{} --stat; g show v1..side -s --oneline; g show --name-only --format=; g show HEAD:./a | head -2; g show nope"""
        )

    def test_references_and_objects(self):
        self.assert_same(
            HISTORY
            + r"""g ls-tree -r HEAD --name-only; g ls-tree HEAD; g ls-tree HEAD d/; g show-ref; g symbolic-ref --short HEAD; g cat-file blob HEAD:b
            g cat-file commit HEAD; g branch --format='%(refname:short) %(objectname:short) %(subject)'; g branch --sort=-committerdate
            g branch -c side copy; g branch -u side; g status -sb; g branch --unset-upstream; g branch --points-at side; g branch -d copy nope
            g branch x nope; g branch -f late late; g branch --list -a; g tag --sort=-v:refname; g tag --contains side; g tag --points-at v1
            g tag -l --format='%(refname) %(objecttype)'; g tag --merged late; g tag 'a b'; g tag -n3 v2
            g for-each-ref --format='%(refname)' refs/tags; g rev-parse '@{u}'
            g rev-parse --is-shallow-repository --git-common-dir --is-inside-git-dir; g rev-parse nope; g rev-parse --abbrev-ref @
            g rev-parse --verify HEAD^{commit}; g rev-parse --git-path hooks; g rev-list --left-right --count late...master
            g rev-list --max-parents=0 HEAD; g rev-list -n1 --abbrev-commit HEAD"""
        )

    def test_searching_and_settings(self):
        self.assert_same(
            HISTORY
            + r"""g grep -n three v1; g grep --cached -l b; echo three >un; g grep --untracked three; g grep -h -o 'th.'; g grep --full-name f d
            g grep --color=never -q f; g grep '\('; g grep -c f HEAD -- d; rm un; g blame --porcelain b; g blame --line-porcelain -L3,3 a
            g blame -e --date=short b; g blame -t b; g blame --root b; g blame -f b; g config --get-regexp 'advice.*'
            g config --global alias.st 'status -s'; g st; g config --type=bool core.bare; g config --int core.repositoryformatversion
            g config --replace-all a.b c; g config --global --add safe.directory '*'; g config --name-only --global -l; g config a
            g config --global alias.hi '!echo hi'; g hi there"""
        )

    def test_more_of_diff_and_staging(self):
        self.assert_same(
            HISTORY
            + r"""echo 'x  ' >>a; printf 'b\nm and more\n' >b; echo n >n; g diff --check; g diff --word-diff b; g diff --no-prefix b; g diff --raw
            g diff --name-only -z | tr '\0' @; g diff --no-index b n; g diff --no-index --stat b n; g diff --stat=40; g diff --full-index b
            g diff --histogram b; g diff HEAD:b v1:b;g diff --ignore-blank-lines --ignore-cr-at-eol b; g diff --merge-base late --stat; g diff -a b
            g diff --src-prefix=x/ --dst-prefix=y/ b; g diff 'HEAD^!' --stat; g diff -M90 v1 --stat; cd d; g diff v1 --relative --name-only
            g ls-files ..; g status -s ..; g clean -n ..; cd ..
            (cd ..; g diff r/b r/n; g status; g --git-dir=r/.git --work-tree=r status -s; GIT_DIR=r/.git g log -1 --oneline)
            g status --short --no-renames --ignore-submodules; g --no-optional-locks status -s
            g -c core.quotepath=false -c color.ui=never status -s; g add -N n; g status -s; g diff n; g commit -m nothing; g add --chmod=+x n
            g ls-files -s n; g add -- ':(glob)**/f'; g reset -q; g stash push -m part -- a; g status -s; g stash show --stat; g stash pop -q
            g status -s; g stash -a; g status -s; q stash pop -q; g status -s; g stash save two words; g stash list; g stash clear
            q switch -q master; g clean -nd; mkdir -p u/v; : >u/v/w; echo '*.o' >.git/info/exclude; : >x.o; g clean; g clean -n; g clean -fd
            g check-ignore x.o a; g ls-files -oi --exclude-standard; g ls-files -o --directory; g clean -fdx; g ls-files '*f'
            g ls-files --error-unmatch nope"""
        )

    def test_amending_hooks_and_detaching(self):
        self.assert_same(
            HISTORY
            + r"""echo 1 >>b; g commit -a --fixup HEAD; echo 1 >>b; g commit -a -C v1; g commit --amend --no-edit -v; g commit --allow-empty -m x
            g reset --keep HEAD~; g reset --merge HEAD~; g reset --hard nope; g reset --hard HEAD~; g reflog -7
            printf '#!/bin/sh\necho no; exit 1\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; g commit --allow-empty -m x; g commit -n --allow-empty -m x; rm .git/hooks/pre-commit
            g checkout --orphan o; g status -s; g commit -m root; g switch --orphan p; ls; g switch master; g checkout -q -- .; g checkout .
            g checkout v1 b; g checkout HEAD -- b; g checkout --detach; g checkout v1; g status; g branch | head -2; g commit --allow-empty -m lost
            g checkout master; g checkout -; g checkout master; g switch -c t --track side; g switch master; g checkout -b z nope; g checkout
            g mv -v b bb; g mv -n bb b; g mv -k nope x; g rm -n a; g reset -q --hard"""
        )

    def test_bad_patches_and_conflicts(self):
        self.assert_same(
            HISTORY
            + r"""echo 1 >>b; q diff >../p; g apply --stat ../p; g apply ../p; q restore b; g apply -v ../p; q restore b; g apply --3way ../p
            q reset -q --hard; g apply --reject ../p; q restore b; g apply --index ../p; g apply -R --index ../p; g status -s; g apply </dev/null
            g apply nope; g apply --summary ../p; head -c -4 ../p | g apply; g apply --recount --unidiff-zero --check ../p; q switch -qc m1
            sed -i s/^9$/x/ a; save m1; q switch -q master; sed -i s/^9$/y/ a; save m2; g merge m1; g diff; g diff --cached; g merge m1; g switch m1
            g stash; cat .git/MERGE_MSG; sed -i '/^[<=>]/d' a; g diff; q add a; g commit --no-edit; g show; g reflog -2; g merge --squash late
            q reset -q --hard; g merge; g merge --no-stat --no-ff late -m a -m b; g reflog -1; q switch -qc sq; echo 1 >sq; save sq
            q switch -q master; g merge --squash sq; g commit --no-edit; g log -1 --format=%s; g init --quiet --initial-branch main ../i
            q --version | cut -c1-12; g remote add origin x; g remote add origin y; g remote rm origin; cd ..; g clone file://$PWD/r s
            g clone --bare r b.git; g clone -o up --recursive --no-tags r u; g clone -b v1 r v; g clone -b nope r w; ls"""
        )

    def test_random_merges(self):
        """Conflicts, their combined diffs and word diffs, on a file that each side edits at random."""
        chance = random.Random(1)

        def edit(word):
            ways = "d", f"s/$/ {word}/", f"a {word}", f"s/^/{word} /"
            return "sed -i " + " ".join(f"-e '{chance.randint(1, 30)}{chance.choice(ways)}'" for _ in range(5)) + " a"

        script = BASE
        for n in range(8):
            script += f"""q checkout -qb x{n} master; {edit("x")}; g diff --word-diff; save x
            q checkout -qb y{n} master; {edit("y")}; save y; g merge x{n}; g diff
            sed -i '/^[<=>]/d' a; q add a; q commit -q --no-edit >/dev/null; g show; g blame -s a\n"""
        self.assert_same(script)

    def test_files_that_change_kind_name_or_line_endings(self):
        self.assert_same(
            BASE
            + r"""show() { git status -s; find . -path ./.git -prune -o -printf '%y %m %p\n' | sort; }
            q checkout -qb other; rm -r b d; mkdir b; echo 1 >b/x; ln -s a d; chmod +x a; save kinds; g checkout master; show
            g checkout other; show; echo u >b/u; q checkout master 2>/dev/null; echo $?; show; g checkout -f master; show
            echo '*.txt text eol=crlf' >.gitattributes; printf 'a\r\n' >t.txt; : >empty; save crlf; rm t.txt empty; g restore .; cat t.txt empty; show
            q checkout -qb moved; q mv a z; sed -i s/^3$/x/ z; save z; q checkout -q master; sed -i s/^28$/y/ a; save y; g merge moved; cat z; show
            printf '\0a' >bin; save bin; q checkout -qb two; printf '\0b' >bin; save b; q checkout -q master; printf '\0c' >bin; save c
            q merge two >/dev/null 2>&1; git status -s; tr -d '\0' <bin; g diff HEAD --stat; g reset --hard; show
            q checkout -qb renamed; q mv z w; sed -i s/^9$/w/ w; save w; q checkout -q master; sed -i s/^9$/z/ z; save z
            g merge renamed; git ls-files -u; sed 's/:[wz]$//' w; show; g merge --abort; show"""
        )

    def test_a_tree_cannot_lead_out_of_the_working_tree(self):
        folder = self.folder()
        self.on_host(
            BASE
            + r"""inner=$(printf '100644 blob %s\tescaped\n' $(git rev-parse :b) | git mktree)
            for name in .. .git; do git tag "bad${name##*.}" $(q commit-tree -m x $(printf '040000 tree %s\t%s\n' $inner $name | git mktree)); done""",
            folder,
        )
        script = "cd /m/r; for tag in bad badgit; do git checkout $tag || git reset --hard $tag || git restore -s $tag . || echo no; done"
        self.assertEqual(self.sandboxed(script, f"--mount={folder}:/m:rw")[1], "no\nno\n")
        self.assertEqual(list(folder.rglob("escaped")), [])

    def test_random_sessions(self):
        for seed in range(3):
            with self.subTest(seed):
                self.assert_same(random_session(seed))

    def test_real_git_accepts_what_it_writes_and_it_reads_packs(self):
        folder = self.folder()
        more = "echo x >>a; q stash -q -- a; echo y >>b; q stash -qu; q commit -q --amend -m new; q clone -q . ../c"
        mount = (f"--mount={folder}:/m:rw", "--cwd=/m", "--env=HOME=/m")
        self.assertEqual(
            self.sandboxed(HISTORY + "head -c 900K /dev/urandom >big; save big\n" + more, *mount), (0, "", "")
        )
        self.assertEqual(
            self.on_host(
                "git -C c fsck --strict --no-dangling; cd r; git fsck --strict --no-dangling; git status -s; git gc -q",
                folder,
            ),
            (0, "", ""),
        )
        script = "cd r; git log --all -p --decorate; git status; git blame a; git show HEAD:big | md5sum"
        self.assertEqual(self.sandboxed(script, f"--mount={folder}:/m:ro", "--cwd=/m"), self.on_host(script, folder))

    def test_clone_over_http_follows_the_network_policy(self):
        folder = self.folder()
        self.on_host(HISTORY + "head -c 900K /dev/urandom >big; save big", folder)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                path, _, query = self.path.partition("?")
                request = {"GIT_PROJECT_ROOT": str(folder), "GIT_HTTP_EXPORT_ALL": "1", "REQUEST_METHOD": self.command}
                request |= {
                    "PATH_INFO": path,
                    "QUERY_STRING": query,
                    "CONTENT_TYPE": self.headers["Content-Type"] or "",
                }
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                done = subprocess.run(
                    ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True, check=False
                )
                self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

            do_GET = do_POST

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}/r"
        script = f"git clone -q {url} c && cd c && git log --all --oneline --decorate && md5sum big"
        self.assertIn("Couldn't connect", self.sandboxed(script)[2])
        self.assertIn("no network access", self.sandboxed("git clone http://site.test/r")[2])
        self.assertIn("does not allow the method POST", self.sandboxed(script, f"--allow-url={url}")[2])
        self.assertEqual(
            self.sandboxed(script, f"--allow-url={url}", "--allow-method=POST"), self.on_host(script, folder)
        )

    def test_it_reaches_nothing_of_the_host(self):
        folder = self.folder()
        self.on_host(BASE, folder)
        for script in f"git clone {folder}/r", f"git clone file://{folder}/r", f"git -C {folder}/r log":
            self.assertEqual(self.sandboxed(script)[:2], (128, ""))
        listed = subprocess.run(["nm", "-Duj", BUILD / "plugins/git.so"], capture_output=True, text=True, check=True)
        imports = {line.split("@")[0].removesuffix("64") for line in listed.stdout.split()}
        self.assertIn("vshvm_fd_open", imports)
        host = (
            "openat fopen opendir stat lstat access mkdir unlink rename socket connect getaddrinfo fork system dlopen"
        )
        self.assertEqual(imports & set(host.split()), set())
        # The C++ library has a use for this one.
        archives = subprocess.run(
            ["nm", "-uj", *BUILD.glob("generated/git/*.a")], capture_output=True, text=True, check=True
        )
        self.assertEqual({"open", "open64", "sandboxed_open"} & set(archives.stdout.split()), {"sandboxed_open"})

    def test_hidden_paths_and_read_only_mounts(self):
        self.assert_confined("f() { git config -f $1 a.secret; }; f", "f() { git config -f $1 a.b c; }; f")
        self.assert_confined("f() { git init -q; git commit --allow-empty -F $1; }; f", "f() { git init -q $1.d; }; f")

    def test_damaged_repositories(self):
        for damage in [
            "echo junk >.git/index",
            "truncate -s 70 .git/index",
            "echo 'ref: HEAD' >.git/HEAD",
            "echo '[' >.git/config",
            r"printf '[include]\npath = config\n' >>.git/config",
            "for f in .git/objects/??/*; do rm -f $f; echo junk >$f; done",
            "rm -rf .git/objects/??",
        ]:
            with self.subTest(damage):
                status, out, err = self.sandboxed(f"{BASE}{damage}; git status")
                self.assertEqual((status, out, err[:7]), (128, "", "fatal: "))

    def test_runaway(self):
        self.assert_ends_at("memory=32M", START + "truncate -s 20M big; save big; echo x >>big; git diff")
        self.assert_ends_at("time=0.3", START + "sleep 9 | git commit -F /dev/stdin --allow-empty")
        self.assert_ends_at(
            "time=0.5", BASE + "while :; do git log -p | head -1; git status & kill $!; done >/dev/null"
        )
        self.assert_ends_at("work=20M", BASE + "seq 200000 >a; while :; do git diff --stat; done")

    def test_one_long_step_is_cut_short(self):
        self.assert_ends_at("time=1", "seq 900000 >a; tac a >b; git diff --no-index --minimal --stat a b")

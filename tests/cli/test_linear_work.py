"""Loops that would be quadratic without their quick paths stay under a limit on work. No switch is on for these."""

import json
import os
import subprocess
import unittest

from program import VSHVM, vshvm

STRING = 'BEGIN { for (i = 0; i < 50000; i++) s = s "é,"; '
LISTS = "seq 1000000 7 1140000 >p; seq 1000000 1020000 >t; "
FILES = "seq -f f%05g 5000 >p; mkdir d; (cd d; xargs touch <../p); "
SCRIPTS = {
    LISTS + "grep -cf p t; rg -cFf p t; grep -ciwf p t; rg -xof p t | wc -l": "2858\n" * 4,
    LISTS + "sed -i '1~9s/^1/^./' p; grep -vcf p t; rg -of p t | wc -l": "17143\n2858\n",
    f"awk '{STRING} for (i = 1; i <= length(s); i++) n += substr(s, i, 1) == \"é\"; print n }}'": "50000\n",
    f"awk '{STRING} for (; k = index(s, \",\"); n++) s = substr(s, k + 1); print n }}'": "50000\n",
    f"awk '{STRING} for (; match(s, /,/); n++) s = substr(s, RSTART + RLENGTH); print n }}'": "50000\n",
    f"awk '{STRING} while (sub(/^./, \"\", s)) n++; print n }}'": "100000\n",
    "jq -n '[range(50000)] | until(length == 1; .[1:])[], until(length == 1; del(.[0]))[]'": "49999\n49999\n",
    "jq -n 'reduce range(50000) as $i ([range(50000)]; .[1:] + [$i]) | length'": "50000\n",
    "jq -rn '\"é\" * 100000 | until(length == 1; .[1:])'": "é\n",
    "jq -cn 'INDEX(range(50000); .) | reduce keys[] as $k ({o: .}; .o |= del(.[$k]))'": '{"o":{}}\n',
    "seq -f $'---\\na: {k%g: 1}' 10000 | yq ea '. as $i ireduce ({}; . * $i) | .a | length'": "10000\n",
    "seq 50000 >f; printf 'g/^/m0\\ng/5/d\\n1p\\nQ\\n' | ed -s f": "49999\n",
    FILES + "rsync -a --exclude-from=p d/ e; rsync -ai --delete --files-from=p d e | wc -l": "5000\n",
    FILES + "cpio -o --quiet -D d <p | cpio -t --quiet -E p | wc -l": "5000\n",
    "seq -f 'k%g: 1' 10000 | yq '(.[] | key) |= upcase | .K9'": "1\n",
}


def run(limit, script):
    environment = {name: value for name, value in os.environ.items() if name != "VSHVM_SWITCH"}
    command = [VSHVM, "run", "--limit", limit, "-c", script]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, env=environment, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout, done.stderr


class LinearWork(unittest.TestCase):
    def test_work(self):
        for script, output in SCRIPTS.items():
            with self.subTest(script):
                self.assertEqual(run("work=30000000", script), (0, output, ""))

    def test_the_time_zone_is_looked_up_once(self):
        setup = FILES + "tar cf t d; find d | cpio -o --quiet >c; cp /usr/share/zoneinfo/Asia/Tokyo z; "

        def work(zone, command):
            case = json.dumps({"steps": [setup, f"TZ={zone} {command} >/dev/null"]})
            return json.loads(vshvm("batch", "--usage", stdin=case.encode())[1])["results"][1]["usage"]["work"]

        for command in (
            "find d -printf %t -ls",
            "stat -c %y d/*",
            "du -a --time d",
            "tree -D d",
            "tar tvf t",
            "cpio -tv --quiet <c",
            "rsync d/",
            "awk '{ strftime() }' p",
            "jq -R '0 | localtime' p",
        ):
            with self.subTest(command):
                self.assertLess(work("$PWD/z", command), work("Asia/Tokyo", command) + 20000)

    def test_yq_needs_memory_in_proportion(self):
        script = "seq -f '- {name: n%g, port: 80, tags: [a, b]}' 30000 | yq length"
        self.assertEqual(run("memory=40000000", script), (0, "30000\n", ""))

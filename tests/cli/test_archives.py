"""Archives that the host's own tar and Python make, in the sandbox."""

import json
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import vshvm


class Archives(unittest.TestCase):
    def test_sparse_members_of_every_format(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        chance = random.Random(1)
        names = [f"{regions}{'x' * regions}" for regions in (0, 1, 4, 5, 26, 130)]
        for name in names:
            with (folder / name).open("wb") as file:
                for _ in name[1:]:
                    file.seek(chance.choice([0, 8192, 20000]), 1)
                    file.write(chance.randbytes(chance.randrange(1, 5000)))
                file.truncate(file.tell() + chance.choice([0, 70000]) + 100_000 * (name == "0"))
        listing = "tar -tvf $a; tar -xOf $a | md5sum"
        sums = subprocess.check_output(["md5sum", *names], cwd=folder, text=True)
        for form in ["-Hgnu", "-Holdgnu", *(f"-Hposix --sparse-version={each}" for each in ("0.0", "0.1", "1.0"))]:
            made = f"a=a.tar; tar -S {form} -cf $a {' '.join(names)}; TZ=UTC; export TZ; {listing}"
            expected = subprocess.check_output(["bash", "-c", made], cwd=folder, text=True)
            script = f"""a=/m/a.tar; {listing}; cp $a b; touch new; tar -rf b new; tar --delete -f b new
                tar -xf b; md5sum {" ".join(names)}; stat -c %b 0"""
            self.assertEqual(vshvm("--mount", f"{folder}:/m", "-c", script), (0, expected + sums + "0\n", ""), form)

    def test_long_lists_of_names_take_work_in_proportion(self):
        steps = [
            "tar -cf /dev/null -X ../names .",
            "sed 's/.*/*&*/' ../names | tar -tf ../a.tar -X -",
            "tar -xOf ../a.tar -T ../names",
            "set -f; tar -tf ../a.tar --wildcards --ignore-case $(sed 's/$/*/' ../names)",
            "unzip -qp ../a.zip $(<../names)",
            "unzip -qp ../a.zip -x $(sed 1d ../names)",
            "zip -qr ../b.zip . -i $(<../names)",
            "zip -qd ../a.zip $(<../names)",
        ]
        work = []
        for count in (300, 3000):
            setup = f"seq -f 'f%05g.txt' {count} >names; mkdir d; cd d; touch $(<../names); tar -cf ../a.tar *"
            case = json.dumps({"steps": [setup + "; zip -q ../a.zip *", *steps]})
            results = json.loads(vshvm("batch", "-q", "--usage", stdin=case.encode())[1])["results"]
            self.assertEqual({(result["status"], result["stderr"]) for result in results}, {(0, "")})
            work.append([result["usage"]["work"] for result in results[1:]])
        for step, small, large in zip(steps, *work, strict=True):
            self.assertLess(large, 15 * small, step)

"""sgrep with the real model, which is fetched once into the build folder."""

import json
import os
import subprocess
from pathlib import Path
from unittest.mock import patch

from comparison import Comparison
from program import vshvm
from sources import BUILD, ROOT

# A text, and the first numbers of the vector that sentence-transformers 5.3.0 gives it with all-MiniLM-L6-v2.
REFERENCE = [json.loads(line) for line in Path(__file__).with_name("reference_vectors.jsonl").read_text().splitlines()]
PRINT_VECTORS = r"""
#include <iostream>
#include <vshvm/search.h>
int main(int count, char **words) {
  for (const std::vector<float> &vector : vshvm::installedEmbedder()->embed({words + 1, words + count})) {
    for (const float part : vector)
      std::cout << part << ' ';
    std::cout << '\n';
  }
}
"""
NOTES = """echo 'OAuth handles refresh and session management.' > auth.md
echo 'The staging database is restored from a backup every night.' > ops.md
echo 'Water the ferns on Fridays.' > plants.md"""


class Model(Comparison):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(patch.dict(os.environ, XDG_DATA_HOME=str(BUILD / "test-model")))
        done = subprocess.run([BUILD / "vshvm", "plugin", "install", "sgrep"], capture_output=True, check=False)
        assert not done.returncode, done.stderr

    def test_vectors_are_those_of_the_reference_implementation(self):
        program = self.folder() / "print_vectors"
        compiler = ["g++", "-std=c++20", f"-I{ROOT}/embed/include", "-xc++", "-", "-o", program]
        subprocess.run(
            [*compiler, f"-L{BUILD}", "-lvshvm", f"-Wl,-rpath,{BUILD}"], input=PRINT_VECTORS.encode(), check=True
        )
        lines = subprocess.check_output([program, *(text for text, _ in REFERENCE)], text=True).splitlines()
        for line, (text, expected) in zip(lines, REFERENCE, strict=True):
            vector = [float(part) for part in line.split()]
            self.assertEqual(len(vector), 384)
            self.assertLess(max(abs(a - b) for a, b in zip(vector, expected, strict=False)), 1e-4, text)

    def test_another_process_finds_a_note_without_its_words(self):
        volume = f"--volume={self.folder()}/notes:ann"
        self.sandboxed(NOTES, volume)
        self.assertEqual(
            self.sandboxed("sgrep -k1 'authentication tokens'; sgrep -lk1 gardening", volume),
            (0, "auth.md:OAuth handles refresh and session management.\nplants.md\n", ""),
        )
        self.assertNotIn("plants", self.sandboxed("rm plants.md; sgrep gardening", volume)[1])

    def test_indexing_stops_at_the_time_limit(self):
        self.assert_ends_at("time=0.5", "seq 100000 | sed G > many; sgrep numbers")

    def test_without_the_plugin_it_says_what_to_do(self):
        with patch.dict(os.environ, XDG_DATA_HOME=str(self.folder())):
            status, _, err = vshvm("run", "-c", "sgrep anything")
        self.assertEqual(status, 2)
        self.assertIn("vshvm plugin install sgrep", err)

"""How tools/measure writes the pages. Its measurements take too long for a test."""

import json

from support import BIN, ROOT, ProgramTest


def region(name, text):
    return f"<!-- measure {name} -->{text}<!-- end -->"


class Measure(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "docs/reference").mkdir(parents=True)
        self.page = self.folder / "docs/reference/performance.md"
        self.page.write_text(f"{region('machine', 'Another')} {region('fast', 'old')} {region('server', 'old')}")
        self.write("README.md", f"It reaches {region('fast_summary', 'old')}.")

    def measure(self, *arguments, status=0):
        return self.execute([ROOT / "tools/measure", *arguments, "--bin", BIN, "--results=.", "--pages=."], status)

    def test_a_section_writes_its_medians_and_leaves_the_other_regions(self):
        runs = [
            {"seed": 1, "seconds": seconds, "bleu": bleu, "chrf": 60} for seconds, bleu in ((9, 30), (1, 38), (2, 31))
        ]
        self.write("fast.json", json.dumps({"preset": "fast", "runs": runs}))
        self.measure("fast", "--saved")
        self.assertEqual(self.lines("README.md"), [f"It reaches {region('fast_summary', '31.0 BLEU in 2 s')}."])
        self.assertIn("\n| 1 | 9 | 30.00 | 60.00 |\n", self.page.read_text())
        self.assertIn(region("server", "old"), self.page.read_text())

    def test_only_another_machines_figures_are_emptied(self):
        self.assertIn("run the section fast first", self.measure("server", status=1).stderr)
        self.assertNotRegex(self.page.read_text() + self.lines("README.md")[0], "Another|>old<")
        self.page.write_text(self.page.read_text().replace("(not measured)", "new"))
        self.measure("server", status=1)
        self.assertIn(region("fast", "new"), self.page.read_text())

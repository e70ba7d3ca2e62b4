"""The page that a run serves of itself."""

import json
import re
import time
import urllib.request

from pages import DESKTOP, PHONE, inspect
from support import VALID, ProgramTest, browse, free_port


class LivePage(ProgramTest):
    def get(self, path):
        with urllib.request.urlopen(self.url + path, timeout=30) as response:
            return response.read().decode()

    def start(self, **options):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/"
        self.start_training(metrics_port=port, **options)

    def test_a_browser_shows_the_curves_the_time_left_and_the_tree(self):
        self.start(end_epoch=100_000, start_decay_at=100_000, save_every_epochs=0, report_every=2, **VALID)
        while not json.loads(progress := self.get("progress"))["validations"]:
            time.sleep(0.05)
        served = self.execute([*browse(self.folder, "--virtual-time-budget=1500")[:-1], self.url]).stdout
        self.assertRegex(served, r'<h1 id="headline">Epoch \d+ of 100000, with about [\d.]+ \w+ left</h1>')
        # The layout is inspected in a copy of the page, which gets these figures in the place of the run's.
        answer = f"<script>window.fetch = async () => new Response({json.dumps(progress)})</script>"
        for width in (PHONE, DESKTOP):
            page = inspect(self, self.get("").replace("<head>", "<head>" + answer), width)
            self.assertEqual(page["charts"], ["Perplexity", "Source tokens a second"])
            self.assertLessEqual({"encoder", "generator + criterion"}, {row[0] for row in page["rows"]})
            self.assertFalse(page["scrolls"])

    def test_the_first_update_is_on_the_curve_before_any_report(self):
        self.start(report_every=5, time_limit=60, start_decay_at=100_000)
        progress = json.loads(self.get("progress"))
        self.assertEqual(progress["curve"][0][0], 1)
        self.assertGreater(progress["curve"][0][1], 1)
        self.assertAlmostEqual(progress["seconds_left"], 3600, delta=600)

    def test_watching_changes_no_figure_of_the_log(self):
        logs = [self.train(metrics_port=port, report_every=5).stdout for port in (0, free_port())]
        plain, watched = (re.findall(r"Perplexity (\S+)", log) for log in logs)
        self.assertEqual((watched, len(plain) > 1), (plain, True))

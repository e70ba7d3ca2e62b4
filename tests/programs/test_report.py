"""The report as a browser lays it out."""

import html
import json
import re

from records import RecordTest
from support import VALID, browse

# It runs after the page's own script, and leaves what it finds in the title.
INSPECTOR = """<script>
for (const details of document.querySelectorAll("details")) details.open = true;
setTimeout(() => {
  const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1;
  const clipped = [...document.querySelectorAll("body *:not(script)")].filter((element) => {
    const frame = (element.ownerSVGElement ?? document.documentElement).getBoundingClientRect();
    const hides = getComputedStyle(element).overflowX === "hidden";
    const cut = hides && element.textContent && element.scrollWidth > element.clientWidth;
    const range = document.createRange();
    if (/^[0-9.]+$/.test(element.firstChild?.data)) range.selectNode(element.firstChild);
    if (element.tagName === "TD" && range.getClientRects().length > 1) return true;
    return (element.getClientRects().length && outside(element.getBoundingClientRect(), frame)) || cut;
  });
  const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
  const shown = [...document.querySelectorAll("body > :not(script)")].map((element) => element.outerHTML);
  document.title = JSON.stringify({
    width: innerWidth,
    clipped: clipped.map((element) => element.outerHTML.slice(0, 150)),
    first: document.querySelector("body > div").innerText,
    sections: texts("h2"),
    marks: [...new Set(texts(".mark"))].sort(),
    broken: /NaN|Infinity|undefined/.test(shown.join()),
  });
}, 1000);
</script>"""


class Report(RecordTest):
    def inspect(self, files, width):
        self.write("report.html", self.profile_tool("report", *files).stdout.replace("</body>", INSPECTOR + "</body>"))
        browser = browse(self.folder / "report.html", f"--window-size={width},900", "--virtual-time-budget=5000")
        page = json.loads(html.unescape(re.search("<title>(.*?)</title>", self.execute(browser).stdout)[1]))
        self.assertEqual((page["width"], page["clipped"], page["broken"]), (width, [], False))
        return page

    def test_six_runs_of_every_kind_fit_a_narrow_and_a_wide_window(self):
        long_name = "a_run_with_a_name_as_long_as_a_point_of_a_sweep_2x500_v50000_t2_b64.json"
        self.train(profiler_output="sgd.json", end_epoch=2, validation_metric="chrf", report_every=5, **VALID)
        self.train(profiler_output=long_name, end_epoch=2, optim="adam", **VALID)
        self.train(profiler_output="sample.json", profiler_steps=5, max_batch_size=8)
        self.profile_tool("predict", self.record("made"), device="h100", output="h100.json")
        self.record("busy", run_queue_seconds=100)
        self.write("pasted", "train:{total:10,encoder:8,decoder:12}")
        for width in (800, 1400):
            page = self.inspect(["sgd.json", long_name, "sample.json", "h100.json", "busy.json", "pasted"], width)
            self.assertRegex(page["first"], "^a_run_with.* sgd")
            self.assertLessEqual({"Rooflines", "Time to quality", "Memory", "Training curves"}, set(page["sections"]))
            self.assertEqual(page["marks"], ["projected", "starved of CPU", "unconfirmed estimate"])

    def test_one_run_opens_with_its_findings(self):
        self.assertRegex(
            self.inspect([self.record("run")], 800)["first"], r"run: train takes 100 s.\s+The largest cost"
        )

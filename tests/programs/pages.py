"""Lays a page out in Chromium at a desktop's and a phone's width, and tells what a reader would see."""

import html
import json
import re

from support import browse

DESKTOP, PHONE = 1280, 390

# The inspector runs after the page's own script and the test's actions. A window cannot be as narrow as a phone,
# so the page is in a frame, whose parent leaves the findings in its title.
INSPECTOR = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
setTimeout(() => {
  ACTIONS;
  const tables = [...document.querySelectorAll("table.nodes")];
  const tableEnd = tables[0]?.getBoundingClientRect().bottom;
  const text = document.body.innerText;
  for (const details of document.querySelectorAll("details")) details.open = true;
  setTimeout(() => {
    const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1;
    const clipped = [...document.querySelectorAll("body *:not(script, .scrolls *)")].filter((element) => {
      const frame = (element.ownerSVGElement ?? document.documentElement).getBoundingClientRect();
      const hides = getComputedStyle(element).overflowX === "hidden";
      const cut = hides && element.textContent && element.scrollWidth > element.clientWidth;
      return (element.getClientRects().length && outside(element.getBoundingClientRect(), frame)) || cut;
    });
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((element) => element.textContent);
    const html = all("body > :not(script)").map((element) => element.outerHTML).join();
    const parts = (box) => [...box.children].filter((cell) => cell.style.top === "26px");
    const colour = (cell) => cell.style.backgroundColor;
    const broken = html.match(/NaN|Infinity|undefined/g) ?? [];
    parent.postMessage(JSON.stringify({
      faults: [...errors, ...clipped.map((element) => element.outerHTML.slice(0, 150)), ...broken],
      width: innerWidth, text, tableEnd,
      scrolls: tables.some((table) => table.parentNode.scrollWidth > table.parentNode.clientWidth),
      headlines: texts("h1"), sections: texts("h2"), charts: texts("h3:has(+ div svg)"), names: texts("svg .name"),
      marks: [...new Set(texts(".mark"))].sort(), marked: texts(".marked .name"), images: document.images.length,
      rows: all(".nodes tr").map((row) => [...row.cells].map((cell) => cell.textContent.replace(/[▸▾]/, ""))),
      bars: all(".bar").map((bar) => [...bar.children].map((one) => [one.title, one.textContent.trim(), colour(one)])),
      trees: all(".icicle").map((box) => parts(box).map((cell) => [cell.ariaLabel, colour(cell)])),
    }), "*");
  }, 300);
}, 500);
</script>"""
FRAME = """<script>addEventListener("message", (event) => { document.title = event.data; })</script>
<iframe src="page.html" width="WIDTH" height="20000" style="border: 0"></iframe>"""


def inspect(test, page, width=DESKTOP, actions=""):
    """Fails the test if the page throws, cuts a label, leaves its width or shows a NaN."""
    inspector = INSPECTOR.replace("ACTIONS", actions)
    test.write("page.html", page.replace("<body>", "<body>" + inspector))
    test.write("frame.html", FRAME.replace("WIDTH", str(width)))
    browser = browse(test.folder / "frame.html", "--window-size=1400,900", "--virtual-time-budget=5000")
    found = json.loads(html.unescape(re.search("<title>(.*?)</title>", test.execute(browser).stdout)[1]))
    test.assertEqual((found["width"], found["faults"]), (width, []))
    return found

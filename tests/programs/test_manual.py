"""Holds the manual to its own links and to the sources. It needs no built program."""

import re
import unittest

from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """Returns the file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """Returns the anchors that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def numbers(text):
    text = text.replace(" million", "e6").replace(" billion", "e9")
    return [float(number) for number in re.findall(r"\d[\d.e]*", re.sub(r"(?<=\d),(?=\d)", "", text))]


class Manual(unittest.TestCase):
    def test_every_link_and_anchor_resolves(self):
        found = [(page, *link) for page in PAGES for link in links(page)]
        self.assertGreater(len(found), 100)
        broken = [
            f"{page.relative_to(ROOT)}: {target}#{anchor}"
            for page, target, anchor in found
            if not target.exists() or (anchor and anchor not in anchors(target))
        ]
        self.assertFalse(broken, "\n".join(broken))

    def test_every_page_is_in_the_index_of_its_part(self):
        indexes = {ROOT / "docs" / part / "README.md" for part in ("guides", "reference", "internals")}
        self.assertLessEqual(indexes, {target for target, _ in links(ROOT / "README.md")})
        listed = {target for index in indexes for target, _ in links(index) if target.parent == index.parent}
        self.assertEqual(set(ROOT.glob("docs/**/*.md")) - indexes - listed, set())

    def test_the_presets_table_is_that_of_the_source(self):
        source = (ROOT / "src/nmt/config/recipe.cc").read_text()
        expected = {
            preset: [numbers(row) for row in re.findall(r"\{([^{}]+)\}", table)]
            for preset, table in re.findall(r"Recipe, \d> k(\w+)\{\{(.*?\})\}\};", source, re.DOTALL)
        }
        tables = re.findall(r"(?:^\| \d.*\n)+", prose(ROOT / "docs/guides/presets.md"), re.MULTILINE)
        shown = {}
        for table, (kind, first) in zip(
            tables, (("", "kSmallestCorpus"), ("WordList", "kShortestWordList")), strict=True
        ):
            smallest = float(re.findall(rf"{first} = (\S+);", source)[0])
            for power, row in enumerate(table.splitlines()):
                cells = list(map(numbers, row.strip("|").split("|")))
                # A word list has no subwords.
                cells = [cells[0], [], [1], *cells[1:], [0]] if kind else cells
                [size], _, [pieces], [update], shapes, dropouts, rates, epochs, [members], [cuts] = cells
                self.assertEqual(size, smallest * 10**power)
                for i, (preset, last) in enumerate((("Fast", [1, 0]), ("Best", [members, cuts]))):
                    settings = [pieces, *shapes[2 * i : 2 * i + 2], dropouts[i], update, rates[i], epochs[i], *last]
                    shown.setdefault(preset + kind, []).append(settings)
        self.assertEqual(shown, expected)

    def test_the_table_of_layers_is_that_of_the_build(self):
        built = re.findall(r"add_layer\((\w+) USES ([a-z]+(?: [a-z]+)*)", (ROOT / "src/nmt/CMakeLists.txt").read_text())
        page = prose(ROOT / "docs/internals/architecture.md")
        shown = re.findall(r"^\| `(\w+)` \| ([a-z, ]+) \|", page, re.MULTILINE)
        self.assertGreater(len(built), 20)
        self.assertEqual([(layer, uses.replace(",", "")) for layer, uses in shown], built)

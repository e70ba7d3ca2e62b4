"""A model of plain text translates ordinary text with no flag, whether or not it has learnt the marks."""

import json
import random
import re
import subprocess
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

from support import HAS_GUMBO, SAMPLE, ProgramTest, command, read_safetensors, write_safetensors

SENTENCES = ["The cat sees a red apple.", "My boys hide the rabbit.", "The red horse does not see the birds."]


def as_lines(texts):
    return "".join(f"{text}\n" for text in texts)


def write_plain_corpus(folder):
    """The sample becomes cased text, in which a name and a number are the same on both sides."""
    sides = [(SAMPLE / f"train.{language}").read_text().splitlines() for language in ("en", "fr")]
    pairs = list(zip(*sides, strict=True))
    for name in ("Marie", "Boris", "12", "20"):
        named = (
            (re.sub(r"^the \w+ (?=sees)", f"{name} ", en), re.sub(r"^l\w \w+ (?=voit)", f"{name} ", fr))
            for en, fr in pairs
        )
        pairs += [pair for pair in named if pair[0].startswith(name) and pair[1].startswith(name)]
    for side, language in enumerate(("en", "fr")):
        lines = (re.sub(r" ([.,?])", r"\1", pair[side][0].upper() + pair[side][1:]) for pair in pairs)
        (Path(folder) / language).write_text(as_lines(lines))


class Tree(HTMLParser):
    """Elements as nested lists. Siblings are sorted, since a translation may reorder them."""

    def __init__(self, html):
        super().__init__()
        self.open = [[]]
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.open.append([f"{tag}{attrs}"])

    def handle_endtag(self, tag):
        name, *children = self.open.pop()
        self.open[-1].append(f"{name}({sorted(children)}){tag}")


class WithoutMarks(ProgramTest):
    augment = "false"

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        write_plain_corpus(folder.name)
        sizes = {"rnn_size": 64, "subword_vocab_size": 600, "end_epoch": 5, "precision": "fp32", "threads": 1}
        arguments = command(
            "nmt-train", preset="fast", train_src="en", train_tgt="fr", save_model="m", augment=cls.augment, **sizes
        )
        subprocess.run(arguments, cwd=folder.name, check=True, capture_output=True)
        cls.model = Path(folder.name) / "m_checkpoint.safetensors"

    def translate(self, stdin="", status=0, **options):
        return super().translate(stdin, status, **{"model": self.model} | options)

    def translations(self, texts, **options):
        return self.translate(as_lines(texts), **options).stdout.split("\n")[:-1]

    def answer(self, text, **options):
        return json.loads(self.translate(json.dumps({"text": text}), input_format="jsonl", **options).stdout)

    def test_every_sentence_is_translated_unless_that_is_turned_off(self):
        apart = self.translations(SENTENCES)
        self.assertEqual(apart[0], "Le chat voit une pomme rouge.")
        self.assertEqual(self.translations([" ".join(SENTENCES)]), [" ".join(apart)])
        self.assertLess(self.translations([" ".join(SENTENCES)], split_sentences="false")[0].count("."), 3)

    def test_what_is_not_language_is_copied(self):
        copied = [
            "42",
            "$19.99",
            "---",
            "  ",
            "00:00:01,000 --> 00:00:04,000",
            "😊",
            "<script>",
            "the cat",
            "</script>",
        ]
        self.assertEqual(self.translations(copied), copied)
        self.assertNotEqual(self.translations(["42"], protect="false"), ["42"])
        layout = "\t- {}\r\n2024\n\n1. {}\n  ## {}\n"
        self.assertEqual(
            self.answer(layout.format(*SENTENCES))["hypotheses"][0]["text"],
            layout.format(*self.translations(SENTENCES)),
        )

    def test_labels_cells_and_footnotes_are_no_part_of_a_sentence(self):
        layouts = [
            "10:30 {} ...",
            "{{name}}: {}[1]",
            "{{a}} {{b}} {}",
            "1990. {0} - {0}",
            "| {0} | {0} |",
            "12\t{0}\t{0}",
        ]
        (plain,) = self.translations(SENTENCES[:1])
        output = self.translations([layout.format(SENTENCES[0]) for layout in layouts])
        self.assertEqual(output, [layout.format(plain) for layout in layouts])

    def test_a_span_takes_the_place_of_its_word(self):
        spans = [
            "%s",
            "{name}",
            "Łucja",
            "jo@a.example",
            "https://a.example/b",
            "report_final.pdf",
            "$user",
            "4721",
            "3.5",
        ]
        output = self.translations([f"{span} sees a red apple." for span in spans])
        self.assertEqual(output, [f"{span} voit une pomme rouge." for span in spans])
        self.assertRegex(self.translations(["%s sees %d and ｟ a￨b."])[0], "%s .*%d")

    def test_capitals_and_typographic_marks_translate_as_their_plain_forms(self):
        plain = self.translations(SENTENCES)
        self.assertEqual(self.translations(map(str.upper, SENTENCES)), list(map(str.upper, plain)))
        self.assertEqual(self.translations(map(str.title, SENTENCES)), plain)
        self.assertEqual(
            self.translations(["THE CAT SEES {name}."]),
            [self.translations(["The cat sees {name}."])[0].upper().replace("NAME", "name")],
        )
        self.assertEqual(self.translations(["The \uff43\uff41\uff54 sees a red apple\uff0e"]), plain[:1])
        self.assertNotIn("\u2019", self.translations(["The cat\u2019s horse sees a dog."])[0])

    def test_a_term_replaces_the_models_own_word(self):
        self.write("terms.csv", "en,fr\nrabbit,lièvre\n")
        first, capitals = self.translations([SENTENCES[1], SENTENCES[1].upper()], glossary="terms.csv")
        self.assertIn("lièvre", first)
        self.assertNotIn("lapin", first)
        self.assertEqual(capitals, first.upper())
        self.write("terms.csv", "marie;la reine\nred;rouge\n")
        self.assertEqual(
            self.translations(["Marie sees a red apple."], glossary="terms.csv"), ["La reine voit une pomme rouge."]
        )

    def test_a_long_sentence_is_translated_in_parts(self):
        answer = self.answer(", ".join(["the cat sees a red apple"] * 160) + ".")
        self.assertEqual([notice["kind"] for notice in answer["notices"]][:1], ["long_source"])
        self.assertGreaterEqual(answer["hypotheses"][0]["text"].count("chat"), 32)

    def test_the_source_bounds_the_length(self):
        metadata, tensors = read_safetensors(self.model)
        del metadata["checksum"]
        tensors["generator.bias"][1][metadata["tgt_vocab"].index("▁chat")] = 100
        write_safetensors(self.folder / "endless", metadata, tensors)
        answer = self.answer("the cat sees a dog", model="endless")
        self.assertEqual(answer["hypotheses"][0]["text"], "chat")
        self.assertEqual(answer["notices"][0]["kind"], "loop")
        self.assertEqual(
            len(self.translations(["cat"], model="endless", beam_size=1, max_length_ratio=0)[0].split()), 250
        )
        # A source that repeats itself keeps its translation's repeats.
        self.assertIn(len(self.translations(["cat cat"], model="endless", beam_size=1)[0].split()), range(16, 20))

    def test_alignment_and_attention_cover_a_line_that_was_split(self):
        answer = self.answer(
            f"- {SENTENCES[0]} <b>{{0}}</b> sees the dog.", output_alignment=True, output_attention=True
        )
        best = answer["hypotheses"][0]
        words = best["text"].split()
        self.assertEqual([target for _, target in best["alignment"]], list(range(len(words))))
        sources = [source for source, _ in best["alignment"]]
        self.assertEqual((sources[0], sources[words.index("<b>{0}</b>")]), (0, 7))
        self.assertTrue(all(1 <= source <= 6 for source in sources[1:7]) and min(sources[7:]) >= 7, sources)
        self.assertEqual({len(row) for row in best["attention"]}, {len(answer["source_tokens"])})
        self.assertEqual(len(best["attention"]), len(best["tokens"]))
        self.assertAlmostEqual(sum(best["attention"][-1]), 1, 4)
        self.assertEqual(best["attention"][-1][0], 0)

    @unittest.skipUnless(HAS_GUMBO, "the build has no Gumbo")
    def test_a_page_is_translated_by_its_name(self):
        page = '<html>\n<p>\n {}\n</p><img alt="{}">\n<pre>the cat\n</pre><p translate="no">the dog</p>\n</html>\n'
        self.write("page.html", page.format("The c&#97;t sees\n a red apple.", SENTENCES[1]))
        self.assertEqual(self.translate(src="page.html").stdout, page.format(*self.translations(SENTENCES[:2])))
        self.write("terms", "apple\t<b>&\n")
        self.assertIn("&lt;b&gt;&amp;", self.translate(SENTENCES[0], input_format="html", glossary="terms").stdout)
        self.assertIn("-tgt", self.translate(status=2, src="page.html", tgt="terms").stderr)

    @unittest.skipUnless(HAS_GUMBO, "the build has no Gumbo")
    def test_random_pages_keep_their_tree_and_their_digits(self):
        draw = random.Random(7)
        words = [*" ".join(SENTENCES).split(), "&amp;", "&lt;i&gt;", "\n", "THE DOG", "%s", "<code>a b</code>", "<br/>"]

        def inline(depth):
            parts = []
            for _ in range(draw.randint(1, 8)):
                tag, number = draw.choice(["b", "i", "span"]), draw.randrange(10**6)
                kind = draw.random()
                nested = f'<{tag} id="n{number}">{inline(depth + 1)}</{tag}>' if kind < 0.2 and depth < 3 else None
                parts.append(nested or (str(number) if kind < 0.3 else draw.choice(words)))
            return " ".join(parts)

        page = "".join(f"<div>{inline(0)}<p>{inline(0)}</p></div>\n" for _ in range(60))
        output = self.translate(page, input_format="html").stdout
        self.assertEqual(Tree(output).open, Tree(page).open)
        self.assertLessEqual(set(re.findall(r"\d+", page)), set(re.findall(r"\d+", output)))
        self.assertEqual((output.count("&amp;"), output.count("%s")), (page.count("&amp;"), page.count("%s")))


class WithMarks(WithoutMarks):
    augment = None

    def test_single_words_translate_as_single_words(self):
        self.assertEqual(self.translations(["cat", "Horse", "apple"]), ["chat", "Cheval", "pomme"])


class UnspacedTarget(ProgramTest):
    def test_its_sentences_have_no_space_between_them(self):
        self.write(
            "tgt",
            as_lines(
                "".join(chr(0x4E00 + sum(word.encode()) % 300) for word in line.split()) for line in self.lines("tgt")
            ),
        )
        self.train(subword_vocab_size=200, max_steps=1)
        (one,) = self.translate("the cat .", max_sent_length=3, beam_size=1).stdout.splitlines()
        self.assertEqual(self.translate("the cat .  the cat .", max_sent_length=3, beam_size=1).stdout, f"{one}{one}\n")


class LanguageTags(ProgramTest):
    def test_each_sentence_of_a_line_gets_its_tag(self):
        self.write("src", as_lines(f"<2fr> <formal> {line}" for line in self.lines("src")))
        self.train(subword_vocab_size=100, subword_symbols="<formal>", src_seq_length=200, max_steps=1)
        (answer,) = self.translate_to_json("<2fr> <formal> the cat . a dog .", output_attention=True, max_sent_length=1)
        self.assertEqual("".join(answer["source_tokens"]), "▁<2fr>▁<formal>▁the▁cat▁.▁<2fr>▁<formal>▁a▁dog▁.")
        self.assertEqual(len(answer["hypotheses"][0]["tokens"]), 2)


class Augmentation(ProgramTest):
    def run_preset(self, **options):
        files = {"train_src": SAMPLE / "valid.en", "train_tgt": SAMPLE / "valid.fr"} if "data" not in options else {}
        sizes = {"rnn_size": 16, "end_epoch": 2, "precision": "fp32", "threads": 1, "save_model": "m", "resume": True}
        return self.execute(command("nmt-train", preset="fast", **files | sizes | options)).stdout

    def test_it_follows_the_seed_and_resumes_exactly(self):
        files = {"train_src": SAMPLE / "valid.en", "train_tgt": SAMPLE / "valid.fr", "subword_vocab_size": 200}
        self.execute(command("nmt-preprocess", save_data="pairs", **files))
        for name, corpus in (("text", {}), ("data", {"data": "pairs-train.nmt"})):
            log = self.run_preset(save_model=name, **corpus)
            self.assertRegex(log, r"-augment put marks into [1-9]\d* pairs, and added [1-9]\d* short ones")
            self.run_preset(save_model=f"{name}2", max_steps=3, **corpus)
            self.run_preset(save_model=f"{name}2", **corpus)
            self.assertEqual(self.checkpoint(name)[1], self.checkpoint(f"{name}2")[1])
            self.assertEqual(self.checkpoint(name)[0]["tgt_vocab"][-1], "｟_6｠")
        self.run_preset(save_model="other", seed=2, max_steps=1)
        self.assertNotEqual(*(self.checkpoint(name)[0]["training"]["corpus"] for name in ("text", "other")))

    def test_fine_tuning_keeps_it_and_whole_words_get_a_warning(self):
        self.run_preset(max_steps=1)
        files = {"train_src": "src", "train_tgt": "tgt", "train_from": "m_checkpoint.safetensors"}
        self.assertIn(
            "-augment put marks", self.execute(command("nmt-train", preset="finetune", dry_run=True, **files)).stdout
        )
        self.assertIn("-augment has no effect", self.train(augment=True, dry_run=True, save_model="words").stdout)


class ScriptsOfOneCase(ProgramTest):
    def test_a_source_that_is_always_in_capitals_gets_no_translation_in_capitals(self):
        cherokee = str.maketrans({letter: 0x13A0 + letter - ord("a") for letter in range(ord("a"), ord("z") + 1)})
        text = (self.folder / "src").read_text()
        for source in (text.translate(cherokee), text.upper()):
            self.write("src", source)
            self.train(preset="fast", end_epoch=3, word_vec_size=16)
            translations = self.translate(model="m", src="src").stdout
            self.assertRegex(translations, "[a-z]")
            self.assertNotRegex(translations, "[A-Z]")

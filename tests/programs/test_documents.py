import itertools
import json
import math
import os
import pty
import subprocess
import tempfile
from pathlib import Path

from support import SAMPLE, ProgramTest, command

SENTENCES = ["the cat sees a red apple .", "my boys hide the rabbit .", "the red horse does not see the birds ."]


def as_lines(texts):
    return "".join(f"{text}\n" for text in texts)


class WithTrainedModel(ProgramTest):
    """Its model has subwords, and has learnt most of the sample's grammar."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        files = {"train_src": SAMPLE / "train.en", "train_tgt": SAMPLE / "train.fr", "save_model": f"{folder.name}/m"}
        sizes = {"rnn_size": 64, "subword_vocab_size": 250, "end_epoch": 4, "precision": "fp32", "threads": 1}
        subprocess.run(command("nmt-train", preset="fast", **files | sizes), check=True, capture_output=True)
        cls.model = Path(folder.name) / "m_checkpoint.safetensors"

    def translate(self, stdin="", status=0, **options):
        return super().translate(stdin, status, **{"model": self.model} | options)

    def translations(self, texts, **options):
        return self.translate(as_lines(texts), **options).stdout.split("\n")[:-1]


class Documents(WithTrainedModel):
    def test_sentences_of_a_line_are_translated_apart_and_keep_their_spacing(self):
        layout = "  {}  {} \t{} "
        lines = [layout.format(*SENTENCES), "", SENTENCES[0]]
        apart = self.translate_to_json(as_lines(SENTENCES))
        texts = [line["hypotheses"][0]["text"] for line in apart]
        self.assertEqual(self.translations(lines, split_sentences=True), [layout.format(*texts), "", texts[0]])
        joined = self.translate_to_json(lines[0], split_sentences=True, n_best=2)[0]["hypotheses"]
        self.assertAlmostEqual(joined[0]["score"], sum(line["hypotheses"][0]["score"] for line in apart), 4)
        self.assertGreater(joined[0]["score"], joined[1]["score"])

    def test_a_line_far_longer_than_in_training_gets_a_warning_after_an_export_too(self):
        self.execute(command("nmt-export", model=self.model, output="small.safetensors"))
        long = as_lines([SENTENCES[0], " ".join(SENTENCES * 4)])
        for model in (self.model, "small.safetensors"):
            log = self.translate(long, model=model, split_sentences="false").stderr
            self.assertRegex(log, r"line 2: \d+ tokens, .* at most \d+ \(1 of 2 lines\).*-split_sentences")
        self.assertNotIn("WARNING", self.translate(long, split_sentences=True).stderr)

    def test_spans_come_through_and_plain_text_is_unchanged(self):
        plain = self.translations(SENTENCES)
        self.assertEqual(self.translations(SENTENCES, protect=True), plain)
        lines = [f"<li>{SENTENCES[0]}</li><li>{SENTENCES[1]} {{0}} 😀</li>", " https://a.example/?b=1 - %s", "a SKU-12"]
        output = self.translations(lines, protect_pattern=r"SKU-\d+")
        self.assertEqual(output[:2], [f"<li>{plain[0]}</li><li>{plain[1]} {{0}} 😀</li>", lines[1]])
        self.assertRegex(output[2], r"\S SKU-12$")
        self.assertIn("'Žižka' has letters that the model lacks", self.translate("a Žižka", protect=True).stderr)
        self.assertIn("-protect_pattern '(': missing )", self.translate(status=2, protect_pattern="(").stderr)

    def test_the_model_places_a_term(self):
        self.write("terms", "cat\tlapin\nred apple\tPomme™ bleue\n")
        for beam_size in (1, 5):
            first, second = self.translations(SENTENCES[:2], glossary="terms", beam_size=beam_size)
            self.assertRegex(first, r"\blapin\b")
            self.assertIn("Pomme™ bleue", first)
            self.assertEqual(second, self.translations(SENTENCES[1:2], beam_size=beam_size)[0])
        self.write("terms", "rabbit\tchien\n")
        self.assertEqual(self.translations(SENTENCES[1:2], glossary="terms"), ["mes garçons cachent le chien ."])

    def test_lists_that_do_nothing_get_a_warning(self):
        self.write("terms", "Cat|||lapin\n")
        self.assertIn("No term of terms was found", self.translate(SENTENCES[0], glossary="terms").stderr)
        log = self.translate(SENTENCES[0], phrase_table="terms", replace_unk=True).stderr
        self.assertRegex(log, "-phrase_table has no effect.*-glossary")

    def test_a_limit_is_reported_for_its_line(self):
        self.write("terms", "cat\tzèbre\n")
        lines = ["a cat", "cat " * 65, "a dog" + " {0}" * 257, "{0}" * 10_001]
        result = self.translate(as_lines(lines), glossary="terms", output_format="jsonl", beam_size=2)
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        texts = [answer["hypotheses"][0]["text"] for answer in answers]
        self.assertEqual([texts[1].count("zèbre"), texts[2].count("{0}"), texts[3]], [65, 257, lines[3]])
        self.assertIn("limit of 10,000", answers[3]["warnings"][0])
        self.assertRegex(result.stderr, "line 4: .*limit of 10,000")

    def test_a_prefix_begins_its_line(self):
        self.write("prefixes", "un Ω chien\n\nle cheval\n")
        output = self.translations(SENTENCES, target_prefix="prefixes")
        self.assertTrue(output[0].startswith("un Ω chien"), output)
        self.assertEqual(output[1:], self.translations(SENTENCES[1:]))
        self.assertIn("prefixes has 3", self.translate("a\n", 1, target_prefix="prefixes").stderr)

    def test_length_limits_and_blocked_repeats(self):
        def tokens(**options):
            line = self.translate_to_json(SENTENCES[0], output_attention=True, **options)[0]
            return line["hypotheses"][0]["tokens"], len(line["source_tokens"])

        short, source = tokens(max_length_ratio=0.5)
        self.assertEqual(len(short), math.ceil(source / 2))
        for n, repeats in ((0, True), (2, False)):
            long = tokens(min_sent_length=60, block_ngram_repeat=n)[0]
            self.assertGreaterEqual(len(long), 60)
            self.assertEqual(len(set(itertools.pairwise(long))) < len(long) - 1, repeats)

    def test_samples_follow_the_seed_and_the_line_and_not_the_batch(self):
        def samples(**options):
            return self.translations(SENTENCES[:1] * 8, sampling_topk=20, sampling_temperature=3, n_best=7, **options)

        first = samples(seed=1)
        self.assertGreater(len(set(first)), 40)
        self.assertEqual(samples(seed=1, batch_size=1, sort_window=1, threads=1), first)
        self.assertNotEqual(samples(seed=2), first)

    def test_options_that_contradict_each_other_are_refused(self):
        for options in (
            {"seed": 1},
            {"sampling_topk": 5, "beam_size": 3},
            {"min_sent_length": 9, "max_sent_length": 8},
            {"score_only": True},
            {"glossary": "src", "score_only": True, "tgt": "tgt"},
            {"save_attention": "a", "input_format": "html"},
            {"input_format": "jsonl", "output_format": "text"},
            {"src_lang": "de", "split_sentences": "false"},
        ):
            self.assertIn(f"-{next(iter(options))}", self.translate(status=2, **options).stderr)


class Requests(WithTrainedModel):
    def test_each_line_gets_an_answer_or_an_error(self):
        good = {"id": [7], "text": f"{SENTENCES[0]}\n{SENTENCES[1]}", "prefix": "un", "terms": {"rabbit": "zèbre"}}
        bad = {
            "not json": "not valid JSON",
            "[]": "must be an object",
            '{"id": 1}': "no text",
            '{"text": 1}': "text must be a string",
            '{"text": "a", "terms": ["b"]}': "terms must be an object",
            '{"text": "a", "terms": {"a": " "}}': "both a source and a target",
            '{"text": "a", "id": 1e999}': "too large",
            "[" * 999: "nested too deeply",
            "\0" * 9: "not valid JSON",
            "x" * 3_000_000: "longer than the limit",
        }
        result = self.translate(as_lines([*bad, "", json.dumps(good)]), 1, input_format="jsonl", split_sentences=True)
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        self.assertEqual([answer["line"] for answer in answers], list(range(1, len(bad) + 3)))
        for answer, message in zip(answers, bad.values(), strict=False):
            self.assertIn(message, answer["error"])
            self.assertNotIn("hypotheses", answer)
        self.assertIn("line 3: the request has no text", result.stderr)
        self.assertEqual(answers[-2]["hypotheses"][0]["text"], "")
        self.assertEqual(answers[-1]["id"], [7])
        self.assertRegex(answers[-1]["hypotheses"][0]["text"], r"^un.*\n.*zèbre")

    def test_scores_alone_equal_those_beside_a_search(self):
        self.write("a", as_lines([*SENTENCES[:2], "", SENTENCES[0]]))
        self.write("b", "le chat\nmes garçons cachent le lapin .\nle\n\n")
        searched = self.translate_to_json(src="a", tgt="b")
        scored = self.translate_to_json(src="a", tgt="b", score_only=True, save_metrics="metrics.json")
        self.assertEqual([line["gold_score"] for line in scored], [line["gold_score"] for line in searched])
        self.assertEqual(list(scored[0]), ["line", "gold_score", "gold_tokens"])
        rows = [row.split("\t") for row in self.translate(src="a", tgt="b", score_only=True).stdout.splitlines()]
        self.assertEqual([rows[2], rows[3][1]], [["-inf", "0"], "1"])
        self.assertEqual([float(rows[0][0]), int(rows[0][1])], list(scored[0].values())[1:])
        del rows[2]
        loss = -sum(float(score) for score, _ in rows) / sum(int(tokens) for _, tokens in rows)
        self.assertAlmostEqual(math.log(self.read_json("metrics.json")["perplexity"]), loss, 4)

    def test_the_log_can_drop_the_sentences_and_keep_the_scores(self):
        log = self.translate(src="src", tgt="tgt", output="out", log_sentences="false", save_metrics="m.json").stderr
        self.assertNotRegex(log, r"SENT|PRED \d|GOLD \d")
        metrics = self.read_json("m.json")
        self.assertIn(f"BLEU: {metrics['bleu']:.2f} (tok:13a), chrF: {metrics['chrf']:.2f}", log)
        self.assertRegex(log, r"Translated 200 lines in [\d.]+ s: [\d.]+ lines/s")

    def test_a_terminal_shows_the_progress(self):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        arguments = command("nmt-translate", model=self.model, src="src", sort_window=4, threads=1)
        how = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "env": os.environ | {"TERM": "xterm"}}
        subprocess.run(arguments, stderr=terminal, check=True, **how)
        shown = b""
        while b"Translated" not in shown:
            shown += os.read(reader, 4096)
        self.assertRegex(shown.decode(), r"\[=+ +\] 120/200 .* left")

"""nmt-translate, nmt-serve, Python and nmt.h give the same texts, notices and refusals for the same awkward inputs."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from server import ServerTest
from support import BIN, ROOT, command, read_safetensors, write_safetensors

PACKAGE, LIBRARY = BIN.parent / "python", BIN.parent / "lib"
HAS_LIBRARY = (LIBRARY / "libnmt.so").exists()
IS_SANITIZED = b"__asan_init" in (BIN / "nmt-translate").read_bytes()
PYTHON_CLIENT = """
import json, sys, nmt
lines, flags = json.load(sys.stdin)
results = nmt.Translator(**flags).translate(lines)
json.dump([[one.text, [[notice.kind, notice.text] for notice in one.notices]] for one in results], sys.stdout)
"""
SENTENCE = "the cat sees a dog ."
LIMIT = {"max_sent_length": 40}


def as_input(lines):
    return "".join(f"{line}\n" for line in lines)


def pairs_of(notices):
    return [[notice["kind"], notice["text"]] for notice in notices]


def kinds_of(results):
    return [[kind for kind, _ in notices] for _, notices in results]


class FrontEnds(ServerTest):
    """Each `by_` method returns a text and its notices for each line. With `fails`, it returns the error instead."""

    @classmethod
    def setUpClass(cls):
        if not HAS_LIBRARY:
            return
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.client = Path(folder.name) / "client"
        # The sanitizers' run time must be a program's first library.
        sanitizers = ["-fsanitize=address,undefined"] * IS_SANITIZED
        source = [Path(__file__).with_name("front_end_client.cc"), "-std=c++17", f"-I{ROOT}/src", *sanitizers]
        linking = [f"-L{LIBRARY}", "-lnmt", f"-Wl,-rpath,{LIBRARY}", "-o", cls.client]
        subprocess.run([os.environ.get("CXX", "c++"), *source, *linking], check=True)

    def by_program(self, lines, fails=False, **flags):
        result = self.translate(as_input(lines), int(fails), output_format="jsonl", **flags)
        if fails:
            return result.stderr
        answers = map(json.loads, result.stdout.splitlines())
        return [[one["hypotheses"][0]["text"], pairs_of(one.get("notices", []))] for one in answers]

    def by_server(self, lines, fails=False, split_sentences=False, **flags):
        if fails:
            return self.execute(command("nmt-serve", port=0, **flags), fails).stderr
        self.serve(**{"src_lang": "en", "tgt_lang": "fr"} | flags)
        if not split_sentences:
            answers = self.call("/translator/translate", [{"src": line} for line in lines])
            return [[best["tgt"], pairs_of(best.get("notices", []))] for best, *_ in answers]
        answer = self.ask(lines, source=flags.get("src_lang", "en"))
        notices = answer.get("notices", [[]] * len(lines))
        return [[text, pairs_of(own)] for text, own in zip(answer["translatedText"], notices, strict=True)]

    def by_python(self, lines, fails=False, **flags):
        arguments, environment = [sys.executable, "-c", PYTHON_CLIENT], os.environ | {"PYTHONPATH": str(PACKAGE)}
        result = self.execute(arguments, min(fails, 1), json.dumps([lines, flags]), env=environment)
        return result.stderr if fails else json.loads(result.stdout)

    def by_library(self, lines, fails=False, *, model, **flags):
        first, *others = model if isinstance(model, list) else [model]
        settings = [*(("model", other) for other in others), *flags.items()]
        arguments = [self.client, first, *(f"{name}={value}" for name, value in settings)]
        result = self.execute(arguments, min(fails, 1), as_input(lines))
        rows = (row.split("\x1f") for row in result.stdout.split("\n")[:-1])
        results = [[text, [rest[i : i + 2] for i in range(0, len(rest), 2)]] for text, *rest in rows]
        return result.stderr if fails else results

    def other_front_ends(self, with_server=True):
        return [
            *[self.by_library] * HAS_LIBRARY,
            *[self.by_python] * (PACKAGE / "nmt").exists(),
            *[self.by_server] * (with_server and (BIN / "nmt-serve").exists()),
        ]

    def agreed(self, lines, with_server=True, **flags):
        """Returns the results on which all front ends agree."""
        flags = {"model": "m"} | LIMIT | flags
        expected = self.by_program(lines, **flags)
        self.assertEqual(len(expected), len(lines))
        for front_end in self.other_front_ends(with_server):
            self.assertEqual(front_end(lines, **flags), expected, front_end.__name__)
        return expected

    def assert_refused(self, message, status, **flags):
        for front_end in (self.by_program, *self.other_front_ends()):
            self.assertIn(message, front_end([SENTENCE], status, **{"model": "m"} | flags), front_end.__name__)

    def test_blank_lines_unknown_tokens_long_lines_and_placeholders(self):
        lines = [SENTENCE, "", " \t", "the Zebra sees a Gnu .", "the cat " * 40, "the ｟URL：a.example｠ .", "a\0b"]
        for beam_size in (1, 5):
            results = self.agreed(lines, beam_size=beam_size)
            unknown, lost = ["unknown_tokens"], ["lost_placeholder", "unknown_tokens"]
            self.assertEqual(kinds_of(results), [[], [], [], unknown, ["long_source"], lost, unknown])
            self.assertEqual([bool(text) for text, _ in results], [bool(line.strip()) for line in lines])
            self.assertEqual(results[3][1][0][1], "the vocabulary lacks 2 of 6 tokens, such as 'Zebra'")

    def test_a_translation_that_reaches_its_limit(self):
        for split_sentences in ({}, {"split_sentences": True}):
            ((text, notices),) = self.agreed([SENTENCE], max_sent_length=2, **split_sentences)
            self.assertEqual(len(text.split()), 2)
            self.assertEqual(notices, [["truncated", "the translation was cut at -max_sent_length"]])

    def test_a_sentence_past_the_limit_of_tokens(self):
        lines = ["a " * 1001]
        ((_, notices),) = self.agreed(lines, beam_size=1)
        self.assertEqual(notices[0], ["long_source", "a sentence of 1001 tokens was translated in parts"])

    def test_a_model_of_plain_text_splits_and_protects_with_no_flag(self):
        self.train(preset="fast", subword_vocab_size=150, max_batch_size=16, end_epoch=4, save_model="plain")
        lines = [f"- {SENTENCE} {SENTENCE}", "42", "THE CAT SEES 4721 a.example.org", "the Żubr\u2019s {name} 😊"]
        results = self.agreed(lines, model="plain")
        for (text, _), parts in zip(
            results, (["- "], ["42"], ["4721", "a.example.org"], ["Żubr", "{name}", "😊"]), strict=True
        ):
            self.assertEqual([part for part in parts if part in text], parts)
        self.assertNotIn("4721", self.agreed(lines, model="plain", protect="false")[2][0])

    def test_a_reference_past_the_limit_is_named_by_its_own_file(self):
        self.write("long", "le " * 1001)
        self.assertIn(
            "long, line 1: a reference of 1001 tokens", self.translate(SENTENCE, model="m", tgt="long").stderr
        )

    def test_documents_with_spans_patterns_and_terms(self):
        self.write("terms", "cat\tmatou\n")
        lines = [
            f" {SENTENCE}  <b>a dog</b> sees SKU-12 .",
            "a Žižka sees {0} .",
            "a dog" + " %s" * 257,
            "cat " * 65,
            " ",
        ]
        results = self.agreed(lines, split_sentences=True, protect_pattern=r"SKU-\d+", glossary="terms", beam_size=2)
        for part in ("matou", "<b>", "SKU-12"):
            self.assertIn(part, results[0][0])
        self.assertEqual(
            [kinds[:1] for kinds in kinds_of(results)[1:]],
            [["copied_word"], ["long_source"], ["long_source"], []],
        )

    def test_greedy_search_finds_the_same_words_where_no_score_is_shown(self):
        self.agreed(self.lines("src"), split_sentences=True, beam_size=1)

    def test_the_source_language_picks_the_abbreviations(self):
        line = ["the 3. Mai"]
        english, german = (
            self.agreed(line, split_sentences=True, src_lang=tag, max_sent_length=1) for tag in ("en", "de")
        )
        self.assertEqual([len(results[0][0].split()) for results in (english, german)], [2, 1])

    def test_an_empty_translation_is_replaced(self):
        self.train(subword_vocab_size=100, max_steps=1, src_seq_length=200, tgt_seq_length=200)
        metadata, tensors = self.checkpoint()
        del metadata["checksum"]
        tensors["generator.bias"][1][metadata["tgt_vocab"].index("▁")] = 30
        write_safetensors(self.folder / "blank", metadata, tensors)
        results = self.agreed([SENTENCE] * 8, model="blank", beam_size=1, batch_size=1, max_sent_length=3)
        self.assertEqual(kinds_of(results), [["truncated", "was_empty"]] * 8)

    def test_precisions_shortlists_and_ensembles(self):
        lists = {"shortlist_src": "src", "shortlist_tgt": "tgt", "shortlist_frequent": 0, "shortlist_translations": 2}
        self.execute(command("nmt-export", model="m", output="small", precision="int8", **lists))
        self.train(optim="adam", learning_rate=0.03, end_epoch=2, save_model="other", threads=1)
        self.write("subset", "le\nchat\n.\n")
        lines = self.lines("src")
        results = [
            self.agreed(lines, model="small"),
            self.agreed(lines, model="small", precision="fp32"),
            self.agreed(lines, model="small", shortlist=True),
            self.agreed(lines, model="small", target_subdict="subset"),
            self.agreed(lines, model=["small", "other"], with_server=False),
        ]
        self.assertEqual(len(set(map(json.dumps, results))), len(results), "each setting must have its effect")
        self.assertEqual(results[0], self.by_program(lines, model="m", precision="int8", **LIMIT))

    def test_a_prefix_finds_the_best_model_or_else_the_latest_and_a_file_beats_both(self):
        self.train(max_steps=1, save_model="run")
        lines = [SENTENCE]
        latest = self.by_program(lines, model="run_checkpoint.safetensors", **LIMIT)
        trained = self.by_program(lines, model="m", **LIMIT)
        self.assertNotEqual(latest, trained)
        (self.folder / "run").mkdir()
        self.assertEqual(self.agreed(lines, model="run"), latest)
        shutil.copy(self.folder / "m", self.folder / "run_best.safetensors")
        self.assertEqual(self.agreed(lines, model="run"), trained)
        self.assertEqual(self.agreed(lines, model="run_final.t7"), latest)
        self.assertIn("Loaded run_best.safetensors", self.translate(model="run").stderr)
        shutil.copy(self.folder / "run_checkpoint.safetensors", self.folder / "m_best.safetensors")
        self.assertEqual(self.agreed(lines, model="m"), trained)

    def test_a_prefix_passes_over_the_best_model_of_an_earlier_run(self):
        shutil.copy(self.folder / "m", self.folder / "run_best.safetensors")
        self.train(train_from="run_best.safetensors", save_model="run", overwrite=True, max_steps=1)
        self.assertTrue((self.folder / "run_best.safetensors").exists())
        self.assertIn("Loaded run_checkpoint.safetensors", self.translate(model="run").stderr)

    def test_a_prefix_exports_and_its_file_is_never_overwritten(self):
        shutil.copy(self.folder / "m", self.folder / "run.2_best.safetensors")
        self.assertIn("Reading run.2_best.safetensors", self.execute(command("nmt-export", model="run.2")).stderr)
        self.assertIn("generator.bias", read_safetensors(self.folder / "run.2_best_release.safetensors")[1])
        for program, output in (("nmt-export", "output"), ("nmt-translate", "output"), ("nmt-serve", "save_config")):
            if (BIN / program).exists():
                error = self.execute(command(program, model="run.2", **{output: "run.2_best.safetensors"}), 2).stderr
                self.assertIn("would overwrite the input run.2_best.safetensors", error)

    def test_each_language_of_an_ensemble_has_the_search_that_is_stored_for_it(self):
        files = {"train_src": ["src", "src"], "train_tgt": ["tgt", "src"], "src_lang": "en", "tgt_lang": ["fr", "la"]}
        self.train(preset="fast", save_model="both", ensemble=2, end_epoch=3, word_vec_size=16, **files)
        metadata, tensors = read_safetensors(self.folder / "both_best.safetensors")
        del metadata["checksum"]
        search = {"fr": {"length_ratio": 2, "beam_size": 3}, "la": {"mbr": 6}}
        write_safetensors(self.folder / "tuned", metadata | {"search": search}, tensors)
        lines = self.lines("src")[:8]
        for language, flags in search.items():
            tuned = self.agreed(lines, model="tuned", tgt_lang=language)
            self.assertNotEqual(
                tuned, self.by_program(lines, model="tuned", tgt_lang=language, **LIMIT, mbr=0, length_ratio=0)
            )
            self.assertEqual(tuned, self.by_program(lines, model="tuned", tgt_lang=language, **LIMIT | flags))
        self.agreed(lines, model="tuned", tgt_lang="fr", mbr=4)
        self.assert_refused("translates only into fr, la", 2, model="tuned", tgt_lang="de")

    def test_refusals_have_the_same_words(self):
        self.assert_refused("cannot read gone, gone_best.safetensors or gone_checkpoint.safetensors", 1, model="gone")
        self.assert_refused("-shortlist: m has none", 1, shortlist=True)
        self.assert_refused("-beam_size takes a whole number from 1 to 1000", 2, beam_size=0)
        self.assert_refused("-protect_pattern '(': missing )", 2, protect_pattern="(")
        self.add_labels("src", len)
        self.train(max_steps=1, save_model="labels")
        self.assert_refused("a model with word features takes labelled tokens", 2, model="labels", protect=True)

    def test_a_lack_of_memory_names_the_flags(self):
        flags = {"model": "m", "batch_size": 10000, "beam_size": 1000}
        if IS_SANITIZED:
            self.skipTest("the sanitizers need more address space than any limit")
        limits = resource.getrlimit(resource.RLIMIT_AS)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_AS, limits)
        resource.setrlimit(resource.RLIMIT_AS, (2**31, limits[1]))
        for front_end in (self.by_program, *self.other_front_ends()):
            error = front_end(["a"] * 10000, 1, threads=1, **flags)
            self.assertIn("Lower -batch_size or -beam_size", error, front_end.__name__)

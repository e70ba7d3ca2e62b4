"""nmt-export's lexical shortlist, and nmt-translate -shortlist."""

import random
import re

from support import ProgramTest, command, read_safetensors, write_safetensors

WORDS = 30


class Shortlist(ProgramTest):
    """The corpus translates each word sN as tN, in place."""

    def setUp(self):
        super().setUp()
        draw = random.Random(1)
        sentences = [draw.sample(range(WORDS), draw.randint(3, 6)) for _ in range(1500)]
        for name in ("src", "tgt"):
            self.write(name, "".join(" ".join(f"{name[0]}{n}" for n in line) + "\n" for line in sentences))
        self.train(optim="adam", learning_rate=0.01, end_epoch=8, layers=1, rnn_size=32, word_vec_size=32, dropout=0)
        self.export(shortlist_frequent=0, shortlist_translations=2)

    def export(self, status=0, **options):
        files = {"model": "m_checkpoint.safetensors", "output": "out", "shortlist_src": "src", "shortlist_tgt": "tgt"}
        return self.execute(command("nmt-export", **files | options, overwrite=True), status)

    def lists(self, name="out"):
        metadata, tensors = read_safetensors(self.folder / name)
        offsets, words = tensors["shortlist.offsets"][1], tensors["shortlist.translations"][1]
        return {
            source: [metadata["tgt_vocab"][word] for word in words[offsets[i] : offsets[i + 1]]]
            for i, source in enumerate(metadata["src_vocab"])
        }

    def test_attention_finds_each_words_translation_and_the_search_keeps_to_the_list(self):
        lists = self.lists()
        for n in range(WORDS):
            self.assertEqual(lists[f"s{n}"][0], f"t{n}")
            self.assertEqual(len(lists[f"s{n}"]), 2)
        listed = self.translate_to_json(model="out", src="src", shortlist=True, n_best=5)
        for source, line in zip(self.lines("src"), listed, strict=True):
            allowed = {"<unk>"}.union(*(lists[word] for word in source.split()))
            for hypothesis in line["hypotheses"]:
                self.assertLessEqual(set(hypothesis["text"].split()), allowed)
        right = [line["hypotheses"][0]["text"] == text for line, text in zip(listed, self.lines("tgt"), strict=True)]
        self.assertGreater(sum(right), 0.9 * len(right))

    def test_a_translation_does_not_depend_on_its_batch_and_references_keep_their_scores(self):
        options = {"model": "out", "src": "src", "tgt": "tgt", "precision": "int8"}
        together = self.translate_to_json(shortlist=True, **options)
        self.assertEqual(self.translate_to_json(shortlist=True, batch_size=1, **options), together)
        whole = self.translate_to_json(**options)
        self.assertEqual([line["gold_score"] for line in whole], [line["gold_score"] for line in together])

    def test_a_later_export_keeps_it(self):
        self.export(model="out", output="again", precision="int8", shortlist_src=None, shortlist_tgt=None)
        self.assertEqual(self.lists("again"), self.lists())

    def test_a_corpus_that_the_model_does_not_know_gets_a_warning(self):
        self.assertNotIn("WARNING", self.export().stderr)
        log = self.export(shortlist_src="tgt", shortlist_tgt="src").stderr
        self.assertRegex(log, r"WARNING.*tgt: 100% of the source tokens")
        self.assertRegex(log, r"WARNING.*src: 100% of the target tokens")

    def test_many_threads_each_get_batches_of_their_own(self):
        options = {"model": "out", "src": "src", "shortlist": True, "batch_size": 5}
        many = self.translate(threads=32, profiler=True, **options)
        self.assertLess(int(re.search(r"parallel_regions:(\d+)", many.stderr)[1]), 100)
        self.assertEqual(many.stdout, self.translate(threads=1, **options).stdout)

    def test_threads_share_a_batch_when_memory_is_too_short_for_one_each(self):
        options = {"batch_size": 10000, "beam_size": 400, "max_sent_length": 3}
        result = self.translate("s1 s2\n", threads=256, **options)
        self.assertIn("The threads share each batch", result.stderr)
        self.assertEqual(result.stdout, self.translate("s1 s2\n", threads=1, **options).stdout)

    def test_mistakes_are_named(self):
        self.assertIn("nmt-export -shortlist_src", self.translate(shortlist=True, status=1).stderr)
        self.assertIn("-shortlist_tgt", self.export(shortlist_tgt=None, status=2).stderr)
        self.assertIn("would overwrite", self.export(output="src", status=2).stderr)
        idle = {"shortlist_src": None, "shortlist_tgt": None, "shortlist_frequent": 9}
        self.assertIn("-shortlist_frequent 9 needs -shortlist_src", self.export(status=2, **idle).stderr)
        self.write("short", "t1\n")
        self.assertIn("short", self.export(shortlist_tgt="short", status=1).stderr)
        self.write("empty", "")
        self.assertIn("no pair", self.export(shortlist_src="empty", shortlist_tgt="empty", status=1).stderr)

        metadata, tensors = read_safetensors(self.folder / "out")
        del metadata["checksum"]
        tensors["shortlist.translations"][1][0] = 1000
        write_safetensors(self.folder / "out", metadata, tensors)
        self.assertIn("its shortlist does not fit", self.translate(model="out", shortlist=True, status=1).stderr)

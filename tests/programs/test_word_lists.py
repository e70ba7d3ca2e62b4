"""A preset recognises a list of words, reads it as letters, and judges it by whole entries."""

import itertools
import json
import random
import unicodedata

from support import ProgramTest, command, read_safetensors

SOUNDS = {"ch": "t͡ʃ", "é": "e", "a": "a", "o": "o̞", "m": "m", "t": "tʰ", "l": "l", "i": "i"}
SMALL = {"rnn_size": 32, "end_epoch": 2, "threads": 1}


def pronunciations(count):
    draw = random.Random(1)
    syllables = list(itertools.product(["ch", "m", "t", "l"], "éaoi"))
    entries = {}
    while len(entries) < count:
        letters = [letter for _ in range(draw.randint(2, 4)) for letter in draw.choice(syllables)]
        entries["".join(letters)] = " ".join(SOUNDS[letter] for letter in letters)
    return list(entries.items())


def as_tsv(entries):
    return "".join(f"{source}\t{target}\n" for source, target in entries)


class WordLists(ProgramTest):
    def train_on(self, entries, status=0, **options):
        self.write("list.tsv", as_tsv(entries))
        options = {"train_tsv": "list.tsv", "save_model": "m", "overwrite": True} | options
        return self.execute(command("nmt-train", **options), status).stdout

    def test_it_learns_pronunciations_with_no_flag_for_them(self):
        entries = pronunciations(400)
        log = self.train_on(entries[:300], **SMALL)
        self.assertIn("sources are read as letters, and its targets as symbols between spaces", log)
        self.assertIn("Validation accuracy:", log)
        self.assertNotIn("WARNING", log)
        self.assertLessEqual({"t͡ʃ", "o̞", "tʰ"}, set(self.checkpoint()[0]["tgt_vocab"]))
        words, sounds = zip(*entries[300:], strict=True)
        found = self.translate("\n".join(words), model="m").stdout.splitlines()
        self.assertGreater(sum(map(str.__eq__, found, sounds)), 85)
        # Neither capitals nor a full stop make an entry a sentence.
        self.assertEqual(self.translate("\n".join(words).upper(), model="m").stdout.splitlines(), found)
        (line,) = self.translate_to_json("mato. Lita 12", model="m", output_attention=True)
        self.assertEqual("".join(line["source_tokens"]), "mato.▁lita▁12")

    def test_letters_come_out_joined_and_composed(self):
        entries = [(sounds, word) for word, sounds in pronunciations(340)]
        self.train_on(entries[:300], **SMALL)
        sounds, words = zip(*entries[300:], strict=True)
        found = self.translate("\n".join(sounds), model="m").stdout.splitlines()
        self.assertGreater(sum(map(str.__eq__, found, words)), 33)
        glossary = {"text": sounds[0], "terms": {sounds[0]: "Zürich"}}
        (line,) = self.translate_to_json(json.dumps(glossary), model="m", input_format="jsonl")
        self.assertIn("Zürich", line["hypotheses"][0]["text"])

    def test_tags_stay_whole_and_hangul_is_read_as_its_letters(self):
        stems = ["".join(pair) for pair in itertools.product("가나한국어말소리", repeat=2)]
        entries = [(f"{stem} {tag}", stem + end) for stem in stems for tag, end in (("V;PST", "었다"), ("V 3", "다"))]
        self.train_on(entries, rnn_size=8, end_epoch=1)
        metadata = self.checkpoint()[0]
        self.assertEqual(metadata["word_list"], [["3", "V", "V;PST"], []])
        self.assertLessEqual({"▁V;PST", *unicodedata.normalize("NFD", "한")}, set(metadata["src_vocab"]))
        self.assertNotIn("한", metadata["tgt_vocab"])

    def test_tags_in_lower_case_are_told_by_how_few_they_are(self):
        forms = (("v prs 3 sg", "t"), ("v pst", "li"))
        entries = [(f"{word} {tags}", word + end) for word, _ in pronunciations(150) for tags, end in forms]
        self.assertIn("sources are read as letters and 5 tags", self.train_on(entries, dry_run=True))

    def test_sentences_are_no_word_list_even_without_spaces(self):
        draw = random.Random(2)
        han = ["".join(chr(0x4E00 + draw.randrange(300)) for _ in range(14)) for _ in range(300)]
        short = [f"{word} {word}." for word, _ in pronunciations(300)]
        for sources, targets in ((han, han[::-1]), (self.lines("src"), self.lines("tgt")), (short, short[::-1])):
            self.assertNotIn("-word_list", self.train_on(list(zip(sources, targets, strict=True)), dry_run=True))

    def test_a_flag_overrules_the_preset(self):
        entries = pronunciations(300)
        for options in ({"word_list": False}, {"subword_vocab_size": 50}):
            self.assertIn("Training subwords", self.train_on(entries, dry_run=True, **options))
        self.train_on(entries, 2, word_list=True, subword_vocab_size=50)

    def test_a_run_resumes_exactly_and_a_data_file_an_export_and_fine_tuning_keep_the_letters(self):
        options = {"rnn_size": 8, "end_epoch": 2, "threads": 1}
        self.train_on(pronunciations(300), **options)
        self.train_on(pronunciations(300), save_model="cut", max_steps=11, **options)
        self.execute(command("nmt-train", save_model="cut", resume=True, threads=1))
        self.assertEqual(self.checkpoint("cut")[1], self.checkpoint()[1])

        self.execute(command("nmt-preprocess", train_tsv="list.tsv", word_list=True, save_data="d"))
        log = self.execute(command("nmt-train", data="d-train.nmt", preset="fast", save_model="d", **options)).stdout
        self.assertIn("Validation accuracy:", log)
        self.execute(command("nmt-export", model="m", output="small.safetensors", precision="int8"))
        log = self.train_on(pronunciations(300), train_from="small.safetensors", save_model="tuned", end_epoch=1)
        self.assertIn("Validation accuracy:", log)
        for name in ("d_best", "small", "tuned_best"):
            self.assertEqual(read_safetensors(self.folder / f"{name}.safetensors")[0]["word_list"], [[], None])

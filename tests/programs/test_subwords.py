"""Subwords, vocabulary files and pretrained vectors."""

import base64
import gzip
import re
import struct

from support import TINY, ProgramTest, command

QUICK = {"optim": "adam", "learning_rate": 0.02, "end_epoch": 3, "src_seq_length": 200, "tgt_seq_length": 200}


class Subwords(ProgramTest):
    def test_plain_text_goes_in_and_comes_out_of_one_file(self):
        for kind in ("unigram", "bpe"):
            self.train(save_model=kind, subword_vocab_size=120, subword_type=kind, **QUICK)
            metadata = self.checkpoint(kind)[0]
            self.assertEqual(metadata["src_subword_model"], metadata["tgt_subword_model"])
            self.assertLessEqual(len(metadata["tgt_vocab"]), 124 + 256)
            line = self.translate_to_json(
                "the dogs see 猫 .\n",
                model=f"{kind}_checkpoint.safetensors",
                output_attention=True,
                output_alignment=True,
                protect="false",
            )[0]
            best = line["hypotheses"][0]
            self.assertEqual("".join(line["source_tokens"]), "▁the▁dogs▁see▁<0xE7><0x8C><0xAB>▁.")
            self.assertEqual(best["text"].split(), "".join(best["tokens"]).replace("▁", " ").split())
            self.assertEqual([target for _, target in best["alignment"]], list(range(len(best["text"].split()))))
            self.assertLess(max(source for source, _ in best["alignment"]), 5)
        self.assertNotEqual(self.checkpoint("bpe")[0]["tgt_vocab"], self.checkpoint("unigram")[0]["tgt_vocab"])

    def test_saved_models_and_a_pipe_give_the_same_run(self):
        new = {"subword_vocab_size": 100, "subword_joint": "false", "subword_sample": 150, "max_steps": 2}
        self.train(save_vocab="v", **new)
        metadata, weights = self.checkpoint()
        self.assertNotEqual(metadata["src_subword_model"], metadata["tgt_subword_model"])
        self.assertEqual(base64.b64decode(metadata["src_subword_model"]), (self.folder / "v.src.model").read_bytes())
        self.train(save_model="given", src_subword_model="v.src.model", tgt_subword_model="v.tgt.model", max_steps=2)
        self.execute(
            command("nmt-train", **TINY | new | {"train_src": "-", "save_model": "piped"}),
            stdin=(self.folder / "src").read_text(),
        )
        for prefix in ("given", "piped"):
            self.assertEqual(self.checkpoint(prefix)[1], weights)

    def test_bad_requests_are_explained(self):
        self.assertIn("less than the text has characters", self.train(1, subword_vocab_size=10).stderr)
        self.assertIn("src is not a SentencePiece model", self.train(1, src_subword_model="src").stderr)


class Dictionaries(ProgramTest):
    def test_they_round_trip_in_opennmts_form(self):
        self.train(save_vocab="v", max_steps=1)
        self.assertTrue((self.folder / "v.tgt.dict").read_text().startswith("<blank> 1\n<unk> 2\n<s> 3\n</s> 4\n"))
        self.train(save_model="again", src_vocab="v.src.dict", tgt_vocab="v.tgt.dict", max_steps=1)
        self.assertEqual(self.checkpoint("again")[1], self.checkpoint()[1])

    def test_tokens_are_opaque_and_ids_never_shift(self):
        (self.folder / "list").write_text("#\n</s>\n:\nnull\n<unk>\nthe\n")
        self.train(src_vocab="list", max_steps=1)
        self.assertEqual(
            self.checkpoint()[0]["src_vocab"], ["<blank>", "<unk>", "<s>", "</s>", "#", ":", "null", "the"]
        )
        specials = "<blank> 1\n<unk> 2\n<s> 3\n</s> 4\n"
        for text, message in (
            (specials + "a 5 17\na 6\n", "line 6: 'a' is there twice"),
            (specials + "<s> 5\n", "line 5: '<s>' is there twice"),
            (specials + "a 6\n", "line 5: expected the id 5"),
            (specials + "a b 5\n", "line 5: expected a word, its id"),
            ("<blank> 1\na 2\n", "line 2: id 2 belongs to <unk>"),
            ("absent\n", "list has none of the words of src and tgt"),
            ("a\nb c\n", "line 2: expected one word"),
            (specials, "lists no words"),
        ):
            (self.folder / "list").write_text(text)
            self.assertIn(message, self.train(1, src_vocab="list", save_model="bad").stderr)

    def test_another_toolkits_form_is_named_with_a_command_that_converts_it(self):
        for text, form in (
            ("the\t2\ndog\t1\n", "a list of words with counts"),
            ("<unk>\t0\n<s>\t0\n</s>\t0\nthe\t-2.5\ndog\t-3\n", "a .vocab file of SentencePiece"),
            ('["the", "dog"]', "a JSON list"),
            ('{\n "the": 0,\n "dog": 1\n}', "a JSON object"),
        ):
            self.write("list", text)
            error = self.train(1, src_vocab="list").stderr
            self.assertIn(f"list is {form}", error)
            self.execute(["sh", "-c", error.split("with: ")[1]])
            self.train(src_vocab="words.txt", max_steps=1)
            self.assertEqual(self.checkpoint()[0]["src_vocab"][4:], ["the", "dog"])
        self.write("list", "</s>: 0\n<unk>: 1\nthe: 2\n")
        self.assertIn("a YAML vocabulary of Marian", self.train(1, src_vocab="list").stderr)


class WordVectors(ProgramTest):
    def row(self, word):
        metadata, tensors = self.checkpoint()
        start = 8 * metadata["src_vocab"].index(word)
        return list(tensors["encoder.embedding.weight"][1][start : start + 8])

    def test_both_formats_load_and_can_be_fixed(self):
        glove = "the 0.5 -1 2e0\nabsent 1 1 1\n. . . 3 3 3\n<s> 9 9 9\n"
        for text in (glove.encode(), gzip.compress(f"4 3\n{glove}".replace("\n", " \r\n").encode())):
            (self.folder / "vectors").write_bytes(text)
            self.assertIn(
                "has vectors for 1 of", self.train(pre_word_vecs_enc="vectors", fix_word_vecs_enc=True).stdout
            )
            self.assertEqual(self.row("the")[:3], [0.5, -1, 2])
        self.train(pre_word_vecs_enc="vectors")
        self.assertNotEqual(self.row("the")[:3], [0.5, -1, 2])

    def test_only_an_ascii_space_ends_a_word_and_a_short_file_is_noticed(self):
        self.write("vectors", "400 2\n10\xa0000 1 1\nthe\xa0 2 2\nthe 3 3\n")
        log = self.train(pre_word_vecs_enc="vectors", fix_word_vecs_enc=True).stdout
        self.assertIn("WARNING] vectors has 3 vectors, but its first line promises 400", log)
        self.assertEqual(self.row("the")[:2], [3, 3])

    def test_a_file_that_has_only_special_words_is_taken_with_a_warning(self):
        self.write("vectors", "absent 1 2\n<unk> 3 4\n")
        log = self.train(pre_word_vecs_enc="vectors", fix_word_vecs_enc=True).stdout
        self.assertIn("WARNING] vectors has vectors for special words only", log)
        self.assertEqual(self.row("<unk>")[:2], [3, 4])

    def test_the_binary_form_is_named(self):
        for values in ((1, 2), (0.1234, -0.9876)):
            self.write("vectors", b"9 2\n" + (b"the " + struct.pack("<2f", *values) + b"\n") * 9)
            self.assertIn("the binary form of word2vec", self.train(1, pre_word_vecs_enc="vectors").stderr)

    def test_a_bad_file_is_refused_by_line(self):
        for text, message in (
            ("a 1 2\nthe 1\n", "line 2: expected a word and 2 numbers"),
            ("the 1 nan\n", "line 1: 'nan' is not a finite"),
            ("the" + " 1" * 9, "vectors of 9 numbers"),
            ("absent 1 2\n", "none of the vocabulary's words"),
        ):
            (self.folder / "vectors").write_text(text)
            self.assertRegex(self.train(1, pre_word_vecs_enc="vectors").stderr, "vectors.*" + re.escape(message))

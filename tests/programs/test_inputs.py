"""Text and configuration files as they come from the wild, through the real programs."""

import gzip
import os
import signal
import subprocess
import unicodedata

from support import TINY, ProgramTest, command


class Text(ProgramTest):
    def weights(self, **options):
        self.train(max_steps=2, **options)
        metadata, tensors = self.checkpoint()
        return metadata["tgt_vocab"], metadata["training"]["corpus"], tensors

    def test_ordinary_variations_give_the_same_run(self):
        clean = (self.folder / "tgt").read_text()
        expected = self.weights()
        for name, data in {
            "CRLF, and CR within a line": clean.replace("\n", "\r\n").replace(" ", "\r", 9).encode(),
            "CR": clean.replace("\n", "\r").encode(),
            "CR, with a last LF": (clean.rstrip().replace("\n", "\r") + "\n").encode(),
            "invisible characters": clean.replace("a", "a\xad")
            .replace(" ", " \u200e")
            .replace("e", "\ufeffe")
            .encode(),
            "Unicode separators": clean.replace(" ", "\u2028", 50).replace(" ", "\x85", 50).encode(),
            "spaces": clean.replace("\n", " \n").replace(" ", "\t \xa0\u3000").encode(),
            "joined files with byte-order marks": ("\ufeff" + clean.replace("\n", "\n\ufeff", 3)).encode(),
            "UTF-16": clean.encode("utf-16"),
            "UTF-16, big-endian": ("\ufeff" + clean).encode("utf-16-be"),
            "gzip": gzip.compress(clean.encode()),
            "no final newline": clean.rstrip().encode(),
            "blank lines at the end": (clean + "\n \n").encode(),
            "NFD": unicodedata.normalize("NFD", clean).encode(),
        }.items():
            with self.subTest(name):
                self.assertNotEqual(data, clean.encode())
                (self.folder / "varied").write_bytes(data)
                self.assertEqual(self.weights(train_tgt="varied"), expected)

    def test_lists_and_tab_separated_files_give_the_same_run(self):
        expected = self.weights()
        source, target = ((self.folder / name).read_text().splitlines() for name in ("src", "tgt"))
        pairs = [f"{a}\t{b}" for a, b in zip(source, target, strict=True)]
        for name, lines in {
            "s1": source[:9],
            "s2": source[9:],
            "t1": target[:9],
            "t2": target[9:],
            "both": pairs,
            "rest": pairs[9:],
        }.items():
            (self.folder / name).write_text("\n".join(lines))
        (self.folder / "list.yaml").write_text("train_src: [s1, s2]\ntrain_tgt:\n  - t1\n  - t2\n")
        (self.folder / "list.txt").write_text("train_src = s1 s2\ntrain_tgt = t1 t2\n")
        none = {"train_src": None, "train_tgt": None}
        for options in (
            {"train_src": ["s1", "s2"], "train_tgt": ["t1", "t2"]},
            none | {"train_tsv": "both", "valid_tsv": "rest"},
            {"train_src": "s1", "train_tgt": "t1", "train_tsv": "rest"},
            none | {"config": "list.yaml"},
            none | {"config": "list.txt"},
        ):
            self.assertEqual(self.weights(**options), expected)
        self.assertIn(
            "s2 has 191 lines but t1 has 9", self.train(1, train_src=["s2", "s1"], train_tgt=["t1", "t2"]).stderr
        )
        self.assertIn("lists 2 files, but -train_tgt lists 1", self.train(2, train_src=["s1", "s2"]).stderr)

    def test_what_is_ambiguous_is_named_with_its_line(self):
        for data, message in (
            (b"a\tb\nno tab\n", "bad, line 2: expected one tab between the source and the target, and found 0"),
            (b"a\tb\tc\n", "bad, line 1: expected one tab"),
            (b"a\tb\ncaf\xe9\tb\n", "bad, line 2: not valid UTF-8 (1 of 2 lines). Convert"),
            (b"a\tb\n\x00\x01", "bad, line 2: a zero byte"),
            (gzip.compress(b"a" * 2**25), "bad, line 1: longer than the limit"),
            (gzip.compress(b"a\tb\n" * 99)[:-9], "bad: the gzip data is truncated"),
            (b"a\t\n\tb\n", "read 2, kept 0 pairs (2 with an empty side"),
        ):
            (self.folder / "bad").write_bytes(data)
            self.assertIn(message, self.train(1, train_src=None, train_tgt=None, train_tsv="bad").stderr)
        self.assertIn("cannot read .: it is a folder", self.train(1, train_src=".").stderr)

    def test_a_few_bad_bytes_and_dropped_pairs_are_reported(self):
        (self.folder / "src").write_bytes((self.folder / "src").read_bytes().replace(b"\n", b" caf\xe9 </s> <s>\n", 1))
        self.assertIn("WARNING] src, line 1: not valid UTF-8 (1 of 200 lines)", self.train(max_steps=1).stdout)
        self.assertIn("caf\ufffd", self.checkpoint()[0]["src_vocab"])
        (self.folder / "ten").write_text("a\tx\n" * 5 + "\tx\n" * 2 + "a a a\tx\n" * 3)
        log = self.train(train_src=None, train_tgt=None, train_tsv="ten", src_seq_length=2).stdout
        self.assertIn("WARNING] ten: read 10, kept 5 pairs (2 with an empty side, 3 too long", log)


class Configuration(ProgramTest):
    def test_forgiving_forms_mean_the_same_in_any_locale(self):
        (self.folder / "run.yaml").write_bytes(
            "\ufefflearning_rate: 1e-3\r\nuneven_batches: True\r\nresidual: no\r\ndropout: .25\r\n".encode()
        )
        self.execute(
            command("nmt-train", config="run.yaml", save_model="m", max_steps=1, **TINY),
            env=os.environ | {"LC_ALL": "de_DE.UTF-8"},
        )
        options = self.checkpoint()[0]["options"]
        self.assertEqual(
            [options[name] for name in ("learning_rate", "uneven_batches", "residual", "dropout")],
            [0.001, True, False, 0.25],
        )

    def test_comments_quotes_nulls_and_the_home_folder(self):
        for text in (
            'save_model = "~/m 1" # first try\nlearning_rate = null\nseed = 16 # any\n',
            "save_model: ~/m 1\nlearning_rate: null\nseed: 0x10\n",
            "save_model: '~/m 1'\nlearning_rate:\nseed: +1_6\n",
        ):
            self.write("run.cfg", text)
            arguments = command("nmt-train", config="run.cfg", max_steps=1, overwrite=True, **TINY)
            self.execute(arguments, env=os.environ | {"HOME": str(self.folder / "home")})
            options = self.checkpoint("home/m 1")[0]["options"]
            self.assertEqual((options["learning_rate"], options["seed"]), (1, 16))

    def test_a_saved_configuration_means_the_same_to_other_yaml_readers(self):
        self.train(dry_run=True, save_config="saved", save_model="2024", learning_rate=1e-5, src_lang="no")
        settings = {line.partition("  #")[0] for line in self.lines("saved")}
        self.assertLessEqual({'save_model: "2024"', "learning_rate: 1.0e-05", 'src_lang: "no"'}, settings)

    def test_a_configuration_of_opennmt_py_is_named(self):
        self.write("run.yaml", "save_data: x\ndata:\n  corpus_1:\n    path_src: src\ntrain_steps: 9\n")
        self.assertRegex(self.train(2, config="run.yaml").stderr, "OpenNMT-py.*is train_src.*train_steps is max_steps")

    def test_a_stray_comma_is_refused(self):
        (self.folder / "run.yaml").write_text("{seed: 1},\n")
        self.assertIn("run.yaml, line 1: not valid YAML", self.train(2, config="run.yaml").stderr)

    def test_a_bad_value_or_key_is_refused_by_name(self):
        for line, message in (
            ("dropout: 0,3", "-dropout takes"),
            ("layers: 2x", "-layers takes"),
            ("learning_rate: .inf", "-learning_rate takes"),
            ("learning_rate: nan", "-learning_rate takes"),
            ("sampled_softmx: 9", "Did you mean -sampled_softmax?"),
            ("droput: 0", "Did you mean -dropout?"),
        ):
            (self.folder / "run.yaml").write_text(f"seed: 1\n{line}\n")
            self.assertRegex(self.train(2, config="run.yaml").stderr, f"run.yaml, line 2: .*{message}")


class Translation(ProgramTest):
    def setUp(self):
        super().setUp()
        self.train(optim="adam", learning_rate=0.02, end_epoch=4)

    def test_many_lines_keep_their_places_under_every_setting(self):
        sentences = [*(self.folder / "src").read_text().splitlines()[:12], "1.", "cat " * 60]
        answers = self.translate("\n".join(sentences), batch_size=1, sort_window=1).stdout.splitlines()
        self.assertGreater(len(set(answers)), 4)
        picks = [None if i % 4 == 3 else i * 5 % len(sentences) for i in range(1300)]
        (self.folder / "many").write_text("".join(f"{'' if i is None else sentences[i]}\n" for i in picks))
        for options in ({"batch_size": 2, "threads": 1}, {"batch_size": 64, "threads": 2}):
            self.assertEqual(
                self.translate(src="many", **options).stdout.splitlines(),
                ["" if i is None else answers[i] for i in picks],
            )

    def test_a_closed_pipe_is_a_quiet_end(self):
        reader, writer = os.pipe()
        os.close(reader)
        arguments = command("nmt-translate", model="m_checkpoint.safetensors", src="src", log_level="WARNING")
        result = subprocess.run(arguments, cwd=self.folder, stdout=writer, stderr=subprocess.PIPE, check=False)
        os.close(writer)
        self.assertEqual((result.returncode, result.stderr), (-signal.SIGPIPE, b""))

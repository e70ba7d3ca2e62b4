import os
import pty
import subprocess

from support import ROOT, SAMPLE, ProgramTest, command

FROM_DATA = {"train_src": None, "train_tgt": None, "data": "p-train.nmt"}
VALID = {"valid_src": "src", "valid_tgt": "tgt"}


class Preprocess(ProgramTest):
    def preprocess(self, status=0, **options):
        options = {"train_src": "src", "train_tgt": "tgt", "save_data": "p", "overwrite": True} | options
        return self.execute(command("nmt-preprocess", **options), status)

    def test_training_from_the_file_equals_training_from_the_text(self):
        for text in ({"src_vocab_size": [40], "tgt_seq_length": 9}, {"subword_vocab_size": 120}):
            self.preprocess(**text, **VALID)
            self.train(save_model="text", save_vocab="text", validation_metric="bleu", **text, **VALID)
            self.train(validation_metric="bleu", **FROM_DATA)
            (metadata, tensors), (expected, expected_tensors) = self.checkpoint(), self.checkpoint("text")
            self.assertEqual(tensors, expected_tensors)
            own = {"options": None, "checksum": None}  # the options name the files, and the checksum covers them
            self.assertEqual(metadata | own, expected | own)
            self.assertEqual(metadata["options"] | text, metadata["options"])
            self.assertEqual((self.folder / "p.src.dict").read_text(), (self.folder / "text.src.dict").read_text())

    def test_a_run_moves_between_the_text_and_the_file(self):
        self.preprocess()
        self.train(save_model="whole")
        self.train(max_steps=3)
        self.train(train_from="m_checkpoint.safetensors", continue_=True, max_steps=6, **FROM_DATA)
        self.train(train_from="m_checkpoint.safetensors", continue_=True)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_threads_change_nothing_and_a_terminal_gets_a_bar(self):
        files = {"train_src": [SAMPLE / "train.en"] * 4, "train_tgt": [SAMPLE / "train.fr"] * 4}
        self.assertIn(
            "25,000 pairs so far", self.preprocess(preprocess_pthreads=1, report_progress_every=25000, **files).stdout
        )
        terminal, line = pty.openpty()
        self.addCleanup(os.close, terminal)
        arguments = command("nmt-preprocess", save_data="q", preprocess_pthreads=2, **files)
        subprocess.run(arguments, cwd=self.folder, stdout=line, env=os.environ | {"TERM": "xterm"}, check=True)
        os.close(line)
        self.assertRegex(os.read(terminal, 4000).decode(), r"Reading \[=+ +\] 10,000 pairs")
        self.assertEqual((self.folder / "p-train.nmt").read_bytes(), (self.folder / "q-train.nmt").read_bytes())

    def test_damage_is_found_before_training(self):
        self.preprocess()
        path = self.folder / "p-train.nmt"
        whole = path.read_bytes()

        def flipped(at):
            return whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :]

        for contents, message in (
            (b"", "is not a file of nmt-preprocess"),
            (flipped(8), "has format version 3"),
            (flipped(4000), "fails its checksum"),
            (flipped(len(whole) - 100), "its index has changed"),
            (whole[:-1], "truncated"),
            (whole[:40], "truncated"),
        ):
            path.write_bytes(contents)
            self.assertRegex(self.train(1, **FROM_DATA).stderr, f"p-train.nmt .*{message}")

    def test_a_failure_keeps_the_old_file_and_leaves_no_other(self):
        self.preprocess()
        before = {path.name: path.read_bytes() for path in self.folder.iterdir()}
        self.assertIn("must pair up", self.preprocess(1, valid_src="src", valid_tgt=SAMPLE / "test.fr").stderr)
        self.assertEqual({path.name: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_options_that_contradict_the_file_are_refused(self):
        self.preprocess(src_vocab_size=40)
        self.assertIn("and not -data", self.train(2, data="p-train.nmt").stderr)
        self.assertIn("-src_vocab_size 41 (it has 40)", self.train(2, src_vocab_size=41, **FROM_DATA).stderr)
        self.assertIn("needs -valid_src", self.train(2, early_stopping=1, **FROM_DATA).stderr)
        self.train(max_steps=1)
        self.assertIn("source vocabularies", self.train(1, train_from="m_checkpoint.safetensors", **FROM_DATA).stderr)

    def test_the_first_format_still_trains(self):
        stored = ROOT / "tests/fixtures/format-1/data-train.nmt"
        log = self.train(validation_metric="bleu", **FROM_DATA | {"data": stored}).stdout
        self.assertIn("data-train.nmt: 20 pairs", log)
        self.assertIn("Validation BLEU", log)
        for name in ("src", "tgt"):
            (self.folder / name).write_text("".join((self.folder / name).read_text().splitlines(True)[:20]))
        self.train(save_model="text")
        self.assertEqual(self.checkpoint()[1], self.checkpoint("text")[1])

"""The memory that a program plans against the most that it then holds."""

import os
import re
import resource
import subprocess

from support import TINY, VALID, ProgramTest, command

UNITS = {"MB": 1e6, "GB": 1e9}


class Plans(ProgramTest):
    def measure(self, program, **options):
        """Returns the planned bytes and the peak."""
        with (self.folder / "log").open("w+") as log:
            run = subprocess.Popen(command(program, threads=2, **options), cwd=self.folder, stdout=log, stderr=log)
            _, run.returncode, usage = os.wait4(run.pid, 0)
            log.seek(0)
            text = log.read()
        self.assertEqual(run.returncode, 0, text)
        amount, unit = re.search(r"Memory: (\S+) (\S+) planned", text).groups()
        return float(amount) * UNITS[unit], usage.ru_maxrss * 1024

    def assert_planned(self, program, **options):
        planned, peak = self.measure(program, **options)
        self.assertAlmostEqual(planned / peak, 1, delta=0.15, msg=f"{planned} planned, {peak} used")

    def write_words(self, count, letters="w"):
        with (self.folder / "words").open("w") as file:
            file.write("the\nle\n")
            file.writelines(f"{letters}{i}\n" for i in range(count))

    def test_bleu_validation_and_translation(self):
        self.write_words(60_000)
        size = {"rnn_size": 256, "word_vec_size": 256, "tgt_vocab": "words", "tgt_seq_length": 6, "end_epoch": 1}
        self.assert_planned("nmt-train", save_model="m", validation_metric="bleu", **TINY | VALID | size)
        self.assert_planned("nmt-translate", model="m_checkpoint.safetensors", src="src", max_sent_length=2)

    def test_two_million_words_with_their_save(self):
        self.write_words(1_999_990)
        self.assert_planned("nmt-train", save_model="m", src_vocab="words", max_steps=1, **TINY)

    def test_a_header_that_cannot_be_saved_is_refused_before_training(self):
        self.write_words(1000, "w" * 100_000)
        result = self.train(1, src_vocab="words")
        self.assertIn("where safetensors allows 100 MB", result.stderr)
        self.assertNotIn("Iteration", result.stdout)

    def test_translation_reads_long_lines_a_few_at_a_time(self):
        self.train(max_steps=1)
        options = {"model": "m_checkpoint.safetensors", "src": "long", "output": "out", "save_attention": "/dev/null"}
        peaks = []
        for lines in (40, 240):
            self.write("long", ("a " * 1000 + "\n") * lines)
            peaks.append(self.measure("nmt-translate", beam_size=1, max_sent_length=60, **options)[1])
        self.assertLess(peaks[1] - peaks[0], 20e6, "the attention of 200 more lines takes 48 MB")

    def test_what_does_not_fit_is_refused_before_the_first_step(self):
        self.write_words(500_000)
        arguments = command(
            "nmt-train", train_src="src", train_tgt="tgt", save_model="m", tgt_vocab="words", threads=1, preset="none"
        )
        result = self.execute(arguments, 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))
        self.assertRegex(result.stdout, r"Memory: 3.\d+ GB planned")
        self.assertRegex(result.stderr, "but ulimit -v leaves .* Lower -max_batch_size")
        self.assertIn("Lower -rnn_size", self.train(2, rnn_size=16384, layers=64).stderr)
        self.assertIn("from 1 to 10000", self.train(2, src_seq_length=10001).stderr)

    def test_one_long_pair_does_not_size_every_batch(self):
        for name in ("src", "tgt"):
            self.write(name, (self.folder / name).read_text() + "a " * 2000 + "\n")
        limits = {"max_batch_size": 64, "src_seq_length": 2000, "tgt_seq_length": 2000}
        planned, _ = self.measure("nmt-train", save_model="m", max_steps=1, **TINY | limits)
        usual, _ = self.measure("nmt-train", save_model="usual", max_steps=1, **TINY)
        self.assertLess(planned - usual, 60e6)

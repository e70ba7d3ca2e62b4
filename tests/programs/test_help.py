"""What a newcomer is told by -h, and by a flag that nmt lacks."""

import gzip
import json
import os
import re

from support import BIN, HAS_GUMBO, ROOT, ProgramTest, command
from traces import annotation

PROGRAMS = sorted(path.name for path in BIN.glob("nmt-*"))


def flags_in(text):
    return re.findall(r"^  -(\w+) ", text, re.MULTILINE)


class Help(ProgramTest):
    def help(self, *words, program="nmt-train", status=0):
        result = self.execute([BIN / program, "-h", *words], status)
        return result.stdout + result.stderr

    def examples(self, program):
        text = self.help(program=program).split("\n\n")[0].replace("\\\n", "")
        return re.findall(r"^  (nmt-.*)", text, re.MULTILINE)

    def test_it_fits_a_screen_and_starts_with_examples(self):
        for program in PROGRAMS:
            lines = self.help(program=program).splitlines()
            self.assertEqual(lines[0], "Examples:")
            self.assertLess(len(lines), 24, program)
            self.assertLessEqual(max(map(len, lines + self.help("all", program=program).splitlines())), 80, program)

    def test_the_examples_work_in_turn(self):
        for use in ("train", "valid", "test"):
            for side, language in (("src", "en"), ("tgt", "de")):
                self.write(f"{use}.{language}", "\n".join(self.lines(side)[: 200 if use == "train" else 5]))
        self.write("page.html", "<p>the cat</p>")
        self.write("terms.csv", "cat,chat")
        events = [annotation(name, 10 * step, 9) for step in (3, 4) for name in (f"ProfilerStep#{step}", "work")]
        self.write("trace.json.gz", gzip.compress(json.dumps({"traceEvents": events}).encode()))
        (self.folder / "configs").symlink_to(ROOT / "configs")
        # These two would run for long, so only their flags are read.
        quick = {"nmt-train": " -rnn_size 16 -max_steps 3", "nmt-serve": " -version", "nmt-bench": " -version"}
        quick["nmt-translate"] = "" if HAS_GUMBO else " -input_format text"
        for program in sorted(PROGRAMS, key=lambda name: (name != "nmt-train", name == "nmt-evaluate")):
            self.assertTrue(self.examples(program), program)
            for line in self.examples(program):
                path = f"{BIN}:{os.environ['PATH']}"
                self.execute(["sh", "-c", line + quick.get(program, "")], env=os.environ | {"PATH": path})

    def test_all_lists_every_flag_of_the_reference_page(self):
        for program in PROGRAMS:
            page = self.execute(command(program, md=True)).stdout
            self.assertEqual(flags_in(self.help("all", program=program)), re.findall(r"(?m)^\| `-(\w+)`", page))

    def test_a_word_finds_flags(self):
        self.assertEqual(
            flags_in(self.help("dropout")), ["subword_dropout", "dropout", "dropout_type", "dropout_input"]
        )
        self.assertRegex(self.help("dropout"), "See also .*-seed")
        self.assertEqual(flags_in(self.help("-rnn_size")), ["rnn_size"])
        self.assertEqual(flags_in(self.help("lr")), ["learning_rate"])
        self.assertEqual(flags_in(self.help("Perfetto")), ["profiler_trace"])
        self.assertIn("no flag mentions 'dropuot'. Did you mean -dropout?", self.help("dropuot", status=2))

    def test_every_topic_has_flags(self):
        for program in PROGRAMS:
            for topic in " ".join(self.help(program=program).split()).split("topic: ")[1].rstrip(".").split(", "):
                self.assertIn(f"{topic}:\n", self.help(topic, program=program).lower())

    def test_other_toolkits_names_get_ours(self):
        for program, theirs, ours in (
            ("nmt-train", "-epochs", "end_epoch"),
            ("nmt-train", "-lr", "learning_rate"),
            ("nmt-train", "-gpu", "gpuid"),
            ("nmt-train", "-hidden_size", "rnn_size"),
            ("nmt-train", "--batch-size", "max_batch_size"),
            ("nmt-train", "--label-smoothing", "label_smoothing"),
            ("nmt-train", "-vocab_size", "subword_vocab_size"),
            ("nmt-train", "-model", "save_model"),
            ("nmt-translate", "--input", "src"),
            ("nmt-translate", "--beam", "beam_size"),
        ):
            self.assertIn(f"Did you mean -{ours}?", self.execute([BIN / program, theirs, "2"], 2).stderr)

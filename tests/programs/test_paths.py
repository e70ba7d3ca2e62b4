"""Outputs that would replace inputs, missing folders, closed streams and results that cannot be written."""

import os
import re
import shlex

from support import TINY, ProgramTest, command


class Paths(ProgramTest):
    def test_no_output_may_be_an_input_or_another_output(self):
        self.train(max_steps=1)
        self.write("v.src.dict", "the\n")
        self.write("run.yaml", "seed: 1\n")
        (self.folder / "link").symlink_to("src")
        os.link(self.folder / "tgt", self.folder / "twin")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        model = "m_checkpoint.safetensors"
        for program, options in (
            ("nmt-train", {"save_vocab": "v", "src_vocab": "v.src.dict"}),
            ("nmt-train", {"log_file": "link"}),
            ("nmt-train", {"profiler_output": "twin"}),
            ("nmt-train", {"log_file": "run.yaml", "config": "run.yaml"}),
            ("nmt-train", {"log_file": "new", "profiler_output": "./new"}),
            ("nmt-train", {"profiler_trace": "new", "save_config": "new"}),
            ("nmt-train", {"log_file": model}),
            ("nmt-train", {"log_file": "./m_epoch1.safetensors"}),
            ("nmt-translate", {"model": model, "output": "new", "log_file": "new"}),
            ("nmt-translate", {"model": model, "src": "src", "tgt": ["src", "tgt"], "output": "tgt"}),
            ("nmt-translate", {"model": model, "save_attention": model}),
            ("nmt-preprocess", {"train_src": "v.src.dict", "train_tgt": "tgt", "save_data": "v"}),
            ("nmt-export", {"model": model, "output": f"./{model}"}),
        ):
            usual = TINY | {"save_model": "m", "overwrite": True} if program == "nmt-train" else {}
            self.assertIn("would overwrite", self.execute(command(program, **usual | options), 2).stderr)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_a_missing_folder_is_made_but_not_by_a_dry_run(self):
        self.train(save_model="a/b/m", dry_run=True)
        self.assertFalse((self.folder / "a").exists())
        self.train(save_model="a/b/m", log_file="a/b/log", max_steps=1)
        self.assertEqual(self.checkpoint("a/b/m")[0]["training"]["step"], 1)

    def test_a_dry_run_finds_what_a_real_run_would(self):
        self.write("vectors", "the 1 2\ndog 1\n")
        self.train(max_steps=1)
        for options in (
            {"pre_word_vecs_dec": "vectors"},
            {"profiler_output": "absent/record.json"},
            {"train_from": "m_checkpoint.safetensors", "continue_": True, "train_tgt": "src"},
        ):
            self.assertEqual(self.train(1, dry_run=True, **options).stderr, self.train(1, **options).stderr)
        self.assertIn("-save_model: cannot write src/m_", self.train(1, dry_run=True, save_model="src/m").stderr)
        self.assertIn("A real run would be refused: -save_model m has", self.train(dry_run=True, overwrite=None).stdout)

    def test_a_path_that_is_not_utf8_survives_in_the_checkpoint(self):
        name = os.fsdecode(b"caf\xe9")
        (self.folder / "src").rename(self.folder / name)
        self.execute(command("nmt-train", save_model=name, max_steps=1, **TINY | {"train_src": name}), errors="replace")
        resumed = command("nmt-train", train_from=f"{name}_checkpoint.safetensors", continue_=True, max_steps=2)
        self.execute(resumed, errors="replace")
        self.assertEqual(self.checkpoint(name)[0]["training"]["step"], 2)

    def test_a_conflict_with_a_checkpoint_names_both_values(self):
        self.train(max_steps=1)
        for name, value in (("src_vocab", "src"), ("subword_symbols", "<x>"), ("pre_word_vecs_enc", "src")):
            error = self.train(2, train_from="m_checkpoint.safetensors", **{name: value}).stderr
            self.assertIn(f"-{name} {value} (it has none)", error)


class Streams(ProgramTest):
    def redirected(self, redirection, program, status=0, **options):
        return self.execute(["sh", "-c", f"{shlex.join(command(program, **options))} {redirection}"], status)

    def test_no_log_line_lands_in_an_output_when_a_stream_is_closed(self):
        text = {"train_src": "src", "train_tgt": "tgt", "save_data": "d", "overwrite": True}
        self.execute(command("nmt-preprocess", **text))
        expected = (self.folder / "d-train.nmt").read_bytes()
        for closed in (">&-", "<&- >&- 2>&-"):
            self.redirected(closed, "nmt-preprocess", **text)
            self.assertEqual((self.folder / "d-train.nmt").read_bytes(), expected)
        self.redirected(">&-", "nmt-train", save_model="m", max_steps=1, **TINY)
        self.redirected("2>&-", "nmt-translate", model="m_checkpoint.safetensors", src="src", output="out")
        self.assertEqual(self.lines("out"), self.translate(src="src").stdout.splitlines())
        self.redirected(">&-", "nmt-translate", 1, model="m_checkpoint.safetensors", src="src")

    def test_a_lost_result_is_a_failure_and_a_lost_log_one_warning(self):
        for options in ({"dry_run": True}, {"profiler_steps": 3}, {"help": True}):
            self.assertIn("No space left", self.redirected(">/dev/full", "nmt-train", 1, **TINY | options).stderr)
        self.assertIn("No space left", self.train(1, profiler_steps=3, profiler_output="/dev/full").stderr)
        errors = self.train(log_file="/dev/full").stderr
        self.assertEqual(len(re.findall("WARNING. cannot write the log to /dev/full: No space left", errors)), 1)
        self.assertEqual(self.checkpoint()[0]["training"]["epoch"], 2)

"""Which source decides an option, and what -save_config and the messages say of it."""

import re

from support import TINY, ProgramTest, command

LATEST = "m_checkpoint.safetensors"


class OptionSources(ProgramTest):
    def origins(self, **options):
        """Maps each option of a dry run to its value and its origin."""
        self.execute(command("nmt-train", dry_run=True, save_config="saved.yaml", **options))
        rows = (re.fullmatch(r"(\w+): (.*?) +# (.*)", line).groups() for line in self.lines("saved.yaml"))
        return {name: (value, origin) for name, value, origin in rows}

    def test_a_new_run(self):
        self.write("run.yaml", "seed: 5\nlayers: 3\n")
        self.execute(command("nmt-preprocess", train_src="src", train_tgt="tgt", save_data="d", src_seq_length=30))
        origins = self.origins(config="run.yaml", seed=6, preset="fast", data="d-train.t7")
        expected = {
            "seed": ("6", "the command line"),
            "layers": ("3", "run.yaml, line 2"),
            "optim": ("adam", "-preset fast"),
            "src_seq_length": ("30", "d-train.nmt"),
            "data": ("d-train.nmt", "the name d-train.t7"),
            "max_grad_norm": ("5", "the default"),
        }
        self.assertEqual({name: origins[name] for name in expected}, expected)

    def test_a_resumed_run(self):
        self.train(seed=9)
        origins = self.origins(save_model="m", resume=True, end_epoch=2)
        self.assertEqual(
            [origins[name] for name in ("seed", "train_src", "train_from", "end_epoch")],
            [("9", LATEST), ("[src]", LATEST), (LATEST, "-resume"), ("2", "the command line")],
        )

    def test_a_path_in_a_comment_cannot_become_an_option(self):
        self.write("a\nlayers: 9\r#", "seed: 5\n")
        self.origins(config="a\nlayers: 9\r#", **TINY)
        self.assertEqual(self.origins(config="saved.yaml")["layers"][0], "2")

    def test_a_conflict_names_the_line_that_caused_it(self):
        self.train()
        self.write("run.yaml", "\nseed: 5\n")
        error = self.train(2, config="run.yaml", train_from=LATEST, continue_=True).stderr
        self.assertIn("cannot be continued with -seed 5 from run.yaml, line 2 (it has 3435)", error)

    def test_a_checkpoint_names_the_device_and_the_precision_that_its_run_used(self):
        self.train(gpuid=99, fallback_to_cpu=True, precision="tf32", max_steps=1, save_config="saved.yaml")
        saved = (self.folder / "saved.yaml").read_text()
        self.assertRegex(saved, r"(?m)^gpuid: \[99\] +# the command line")
        self.assertRegex(saved, "(?m)^precision: tf32")
        stored = self.checkpoint()[0]["options"]
        self.assertEqual((stored["precision"], stored["gpuid"]), ("fp32", [0]))

    def test_a_saved_configuration_leaves_the_precision_to_the_next_model(self):
        self.train(max_steps=1)
        self.execute(command("nmt-export", model=LATEST, output="small", precision="int8"))
        self.translate(save_config="saved.yaml")
        self.assertRegex(self.translate(config="saved.yaml", model="small").stderr, "Back end: .*int8")

    def test_what_an_exported_model_settles_is_not_ignored_in_silence(self):
        self.train()
        self.execute(command("nmt-export", model=LATEST, output="shipped"))
        log = self.train(train_from="shipped", save_model="next", src_vocab_size=7).stdout
        self.assertIn("-src_vocab_size 7 has no effect, since shipped brings", log)

"""Runs of several models: an ensemble in one file, and back-translation of monolingual text."""

import re
import signal
import subprocess

from support import SAMPLE, ProgramTest, command, read_safetensors

RUN = {"train_src": "src", "train_tgt": "tgt", "rnn_size": 16, "end_epoch": 2, "threads": 1, "save_model": "m"}


class StageTest(ProgramTest):
    def run_with(self, status=0, **options):
        result = self.execute(command("nmt-train", **RUN | options), status)
        return result.stdout + result.stderr

    def best(self, prefix="m"):
        return read_safetensors(self.folder / f"{prefix}_best.safetensors")

    def stop_at(self, text, how, **options):
        run = subprocess.Popen(
            command("nmt-train", **RUN | options), cwd=self.folder, stdout=subprocess.PIPE, text=True
        )
        with run:
            self.wait_for(run, text)
            run.send_signal(how)
            run.communicate()
        self.assertNotEqual(run.returncode, 0, f"the run had ended before it could be stopped at '{text}'")

    def resume(self, prefix):
        return self.execute(command("nmt-train", save_model=prefix, resume=True, threads=1)).stdout


class Ensembles(StageTest):
    def test_the_best_checkpoint_translates_as_its_members_do_together(self):
        self.assertRegex(self.run_with(ensemble=3, tune_search="none"), "updates of each of 3 models")
        self.run_with(save_model="first", tune_search="none")
        text = "\n".join(self.lines("src")[:20])
        apart = self.translate_to_json(text, model=["first", "m_member2", "m_member3"])
        self.assertEqual(self.translate_to_json(text, model="m"), apart)
        self.assertNotEqual(self.translate_to_json(text, model="first"), apart)
        self.execute(command("nmt-export", model="m", output="small"))
        self.assertEqual(self.translate_to_json(text, model="small"), apart)
        self.execute(command("nmt-export", model="m", output="smaller", precision="int8"))
        self.assertIn("an ensemble of 3", self.translate(text, model="smaller").stderr)
        refusal = self.execute(command("nmt-export", model=["m", "first"], output="mean"), 1).stderr
        self.assertIn("is an ensemble of 3 models", refusal)

    def test_a_run_that_is_stopped_in_a_later_member_ends_as_if_it_had_not_been(self):
        options = {"ensemble": 3, "end_epoch": 30, "subword_dropout": 0.2}
        self.run_with(**options)
        for how in (signal.SIGTERM, signal.SIGKILL):
            self.stop_at(f"Saved cut{how}_member2_checkpoint", how, save_model=f"cut{how}", **options)
            self.assertNotIn("WARNING] Nothing", self.resume(f"cut{how}"))
            self.assertEqual(self.best(f"cut{how}")[1], self.best()[1])
            self.assertEqual(self.best(f"cut{how}")[0]["search"], self.best()[0]["search"])

    def test_fine_tuning_takes_each_member_on_from_its_own_weights(self):
        self.run_with(ensemble=2)
        self.run_with(train_from="m_best.safetensors", save_model="tuned", preset="finetune", learning_rate=0)
        before, after = self.best()[1], self.best("tuned")[1]
        name = "member2.encoder.embedding.weight"
        self.assertEqual(after[name], before[name])
        self.assertNotEqual(after[name], after[name.removeprefix("member2.")])

    def test_the_members_of_another_run_are_neither_taken_over_nor_lost(self):
        self.run_with(save_model="m_member2", seed=1)
        self.assertIn("has files of another run, such as m_member2_", self.run_with(1, ensemble=2, resume=True))
        other = self.best("m_member2")[1]
        self.run_with(ensemble=2, overwrite=True)
        self.assertNotEqual(self.best("m_member2")[1], other)


class BackTranslation(StageTest):
    def setUp(self):
        super().setUp()
        self.mono = (SAMPLE / "train.fr").read_text().splitlines()[200:800]
        self.write("mono", "\n".join([*self.mono[:5], "", *self.mono[5:]]))

    def test_one_command_trains_both_ways_and_on_the_tagged_mix(self):
        self.write("valid", "".join(f"a cat {i}\t{line}\n" for i, line in enumerate(self.mono[:30])))
        log = self.run_with(mono_tgt="mono", valid_tsv="valid")
        self.assertRegex(log.partition("Iteration")[0], r"Expected time: about \d+ s in all")
        sources = self.lines("m_back_translation1.txt")
        precision = self.best("m_reverse")[0]["options"]["precision"]
        self.assertEqual(
            sources, self.translate(model="m_reverse", src="mono", precision=precision).stdout.splitlines()
        )
        self.assertEqual(sources[5], "")
        self.assertIn("▁the", self.best("m_reverse")[0]["tgt_vocab"])
        self.assertIn("30 monolingual lines are in the validation set too", log)
        self.assertEqual(re.findall(r"(\d+)% of an epoch is of (\w+)", log), [("50", "src"), ("50", "mono")])
        self.assertIn("｟_synthetic｠", self.best()[0]["src_vocab"])

    def test_it_resumes_from_any_stage_by_its_prefix_alone(self):
        options = {"mono_tgt": "mono", "end_epoch": 12}
        self.run_with(**options)
        stages = (
            "Saved cut0_reverse_checkpoint",
            "Translating mono",
            "Training the model itself",
            "Saved cut3_checkpoint",
        )
        for number, stage in enumerate(stages):
            with self.subTest(stage):
                self.stop_at(stage, signal.SIGKILL, save_model=f"cut{number}", **options)
                log = self.resume(f"cut{number}")
                self.assertEqual("Training the reverse model" in log, number < 2)
                self.assertEqual(self.best(f"cut{number}")[1], self.best()[1])

    def test_mistakes_show_before_any_training(self):
        self.assertIn("absent", self.run_with(1, mono_tgt="absent"))
        self.assertIn("is a pipe", self.run_with(2, mono_tgt="-"))
        self.assertIn("leave out -mono_tgt", self.run_with(mono_tgt="mono", dry_run=True))
        self.write("m_back_translation1.txt", "mine")
        self.assertIn("such as m_back_translation1.txt", self.run_with(1, mono_tgt="mono"))
        self.assertEqual(self.saved(), [])

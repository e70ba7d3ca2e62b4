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

    def test_a_few_pairs_keep_the_members_and_the_search_and_cannot_replace_their_start(self):
        self.run_with(ensemble=2)
        self.write("few", "the cat\tle chat\n" * 20)
        options = {"train_from": "m_best.safetensors", "train_src": None, "train_tgt": None, "train_tsv": "few"}
        self.run_with(save_model="tuned", **options)
        self.assertEqual(
            [self.checkpoint("tuned")[0][key] for key in ("members", "search")], [2, self.best()[0]["search"]]
        )
        self.assertIn("Name another -save_model", self.run_with(2, overwrite=True, **options))
        self.assertIn("has 2 members, of which -ensemble 1", self.run_with(save_model="one", ensemble=1, **options))

    def test_max_steps_ends_only_a_run_without_another_end_and_a_finished_run_takes_other_choices(self):
        self.assertIn("The model is not finished", self.run_with(ensemble=2, max_steps=3))
        self.run_with(ensemble=2, max_steps=3, end_epoch=0, overwrite=True)
        self.assertEqual(self.checkpoint()[0]["members"], 2)
        options = {"resume": True, "max_steps": 3, "end_epoch": 0}
        self.assertIn("-mbr 48", self.run_with(tune_search="mbr", **options))
        self.run_with(ensemble=1, **options)
        self.assertEqual(self.checkpoint()[0]["members"], 1)

    def test_a_configuration_that_was_saved_before_ensembles_repeats_its_run(self):
        self.run_with(preset="best", dry_run=True, save_config="all.yaml")
        newer = ("ensemble", "tune_search", "subword_dropout", "word_list")
        self.write("old.yaml", "\n".join(line for line in self.lines("all.yaml") if not line.startswith(newer)))
        self.assertIn("chose nothing", self.execute(command("nmt-train", config="old.yaml")).stdout)

    def test_the_members_of_another_run_are_neither_taken_over_nor_lost(self):
        self.run_with(save_model="m_member2", seed=1)
        self.assertIn("has files of another run, such as m_member2_", self.run_with(1, ensemble=2, resume=True))
        other = self.best("m_member2")[1]
        self.run_with(ensemble=2, overwrite=True)
        self.assertNotEqual(self.best("m_member2")[1], other)
        self.run_with(save_model="m_reverse")
        self.run_with(overwrite=True)
        self.assertEqual({name.split("_")[1] for name in self.saved()} & {"member2", "reverse"}, {"reverse"})


class BackTranslation(StageTest):
    def setUp(self):
        super().setUp()
        self.mono = (SAMPLE / "train.fr").read_text().splitlines()[200:800]
        self.write("mono", "\n".join([*self.mono[:5], "", "\t".join(self.mono[5:7]), *self.mono[7:]]))

    def test_one_command_trains_both_ways_and_on_the_tagged_mix(self):
        self.write("valid", "".join(f"a cat {i}\t{line}\n" for i, line in enumerate(self.mono[:30])))
        log = self.run_with(mono_tgt="mono", valid_tsv="valid")
        self.assertRegex(log.partition("Iteration")[0], r"Expected time: about \d+ s in all")
        sources = self.lines("m_synthetic1.src")
        precision = self.best("m_reverse")[0]["options"]["precision"]
        self.assertEqual(
            sources, self.translate("\n".join(self.mono), model="m_reverse", precision=precision).stdout.splitlines()
        )
        self.assertEqual(self.lines("m_synthetic1.tgt"), self.mono)
        self.assertFalse((self.folder / "m_plan.json").exists())
        self.assertIn("▁the", self.best("m_reverse")[0]["tgt_vocab"])
        self.assertIn("30 monolingual lines are in the validation set too", log)
        self.assertEqual(re.findall(r"(\d+)% of an epoch is of (\w+)", log), [("50", "src"), ("50", "mono")])
        self.assertIn("｟_synthetic｠", self.best()[0]["src_vocab"])

    def test_it_resumes_from_any_stage_by_its_prefix_alone(self):
        options = {"mono_tgt": "mono", "end_epoch": 12}
        self.run_with(**options)
        stages = (
            "Saved cut0_reverse_checkpoint",
            "Translating cut1",
            "Training the model itself",
            "Saved cut3_checkpoint",
        )
        for number, stage in enumerate(stages):
            with self.subTest(stage):
                self.stop_at(stage, signal.SIGKILL, save_model=f"cut{number}", **options)
                log = self.resume(f"cut{number}")
                self.assertEqual("Training the reverse model" in log, number < 2)
                self.assertEqual(self.best(f"cut{number}")[1], self.best()[1])

    def test_it_goes_on_within_a_file_and_never_with_the_translations_of_another(self):
        self.stop_at("Training the model itself", signal.SIGKILL, mono_tgt="mono", end_epoch=50)
        for path in self.folder.glob("m_[bce]*.safetensors"):
            path.unlink()
        whole = self.lines("m_synthetic1.src")
        self.write("m_synthetic1.src", "\n".join(["kept", *whole[1:100], "cut o"]))
        self.assertIn("from line 101", self.run_with(resume=True, max_steps=1))
        self.assertEqual(self.lines("m_synthetic1.src"), ["kept", *whole[1:]])
        self.write("mono", "\n".join(self.mono[::-1]))
        self.assertIn("-mono_tgt mono is not the text", self.run_with(1, resume=True))
        self.assertEqual(self.lines("m_synthetic1.tgt"), self.mono)

        self.stop_at("Training the model itself", signal.SIGKILL, mono_tgt="mono", end_epoch=50, save_model="n")
        for path in self.folder.glob("n_[bce]*.safetensors"):
            path.unlink()
        self.write("mono", "\n".join(self.mono))
        self.run_with(resume=True, max_steps=1, save_model="n")
        self.assertEqual(self.lines("n_synthetic1.src"), whole)

    def test_mistakes_show_before_any_training(self):
        self.assertIn("absent", self.run_with(1, mono_tgt="absent"))
        self.write("blank", "\n \n")
        self.assertIn("-mono_tgt blank has no text", self.run_with(1, mono_tgt="blank"))
        self.assertIn("is a pipe", self.run_with(2, mono_tgt="-"))
        self.assertIn("leave out -mono_tgt", self.run_with(mono_tgt="mono", dry_run=True))
        self.write("m_synthetic1.src", "mine")
        self.assertIn("such as m_synthetic1.src", self.run_with(1, mono_tgt="mono"))
        self.assertEqual(self.saved(), [])
        log = self.run_with(mono_tgt="src", overwrite=True)
        self.assertIn("seems to be in the source language", log.partition("Iteration")[0])

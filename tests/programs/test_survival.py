"""Signals, kills, schedulers, shared prefixes, memory limits and old checkpoints."""

import os
import random
import shutil
import signal
import subprocess
import time
from array import array
from pathlib import Path

from support import ROOT, TINY, VALID, ProgramTest, command, write_safetensors

FIXTURE = ROOT / "tests/fixtures/format-1"


class Stopping(ProgramTest):
    def test_a_signal_saves_and_the_run_goes_on_bit_for_bit(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            run = self.start_training(overwrite=True)
            run.stdout.close()  # as when Ctrl-C ends the reader of the log first
            run.send_signal(number)
            self.assertEqual(run.wait(), 128 + number)
            steps = self.checkpoint()[0]["training"]["step"] + 3
            self.train(resume=True, overwrite=None, threads=1, end_epoch=0, max_steps=steps)
            self.train(save_model="whole", threads=1, end_epoch=0, max_steps=steps)
            self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_two_signals_within_a_moment_are_one_request(self):
        run = self.start_training(rnn_size=500, uneven_batches=True, max_batch_size=50)
        for number in (signal.SIGSTOP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT):  # so both arrive together
            run.send_signal(number)
        self.assertIn("is saved", run.stdout.read())
        self.assertIn(run.wait(), (128 + signal.SIGINT, 128 + signal.SIGTERM))

    def test_a_later_signal_ends_it_at_once(self):
        run = self.start_training()
        # Nobody reads the log, so the run fills the pipe and cannot end by itself.
        while "pipe_write" not in Path(f"/proc/{run.pid}/wchan").read_text():
            time.sleep(0.05)
        run.send_signal(signal.SIGTERM)
        self.assertRaises(subprocess.TimeoutExpired, run.wait, 1.2)
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(60), 128 + signal.SIGINT)

    def test_sigusr1_saves_and_goes_on(self):
        run = self.start_training(rnn_size=300, max_batch_size=1)
        run.send_signal(signal.SIGUSR1)
        self.wait_for(run, "Saved m_checkpoint")
        self.assertIn("Epoch 1 ; Iteration", run.stdout.readline())

    def test_the_clock_saves_and_stops(self):
        self.assertIn("-time_limit 1e-09 has passed, and update 1 is saved", self.train(time_limit=1e-9).stdout)
        self.assertEqual(self.train(save_every_minutes=1e-12, max_steps=3).stdout.count("Saved m_checkpoint"), 3)

    def test_kills_at_random_moments_change_nothing(self):
        """NMT_TEST_KILLS asks for more than the few that CI has time for."""
        options = (
            TINY
            | VALID
            | {"optim": "adam", "average_decay": 0.1, "valid_every": 7, "keep_checkpoints": 1, "threads": 2}
        )
        options |= {
            "resume": True,
            "save_every": 1,
            "report_every": 1,
            "end_epoch": 0,
            "start_decay_at": 2,
            "learning_rate_decay": 0.99,
        }
        moments = random.Random(1)
        for _ in range(int(os.environ.get("NMT_TEST_KILLS", "8"))):
            with subprocess.Popen(
                command("nmt-train", save_model="m", **options), cwd=self.folder, stdout=subprocess.PIPE, text=True
            ) as run:
                self.wait_for(run, "Saved m_checkpoint")
                time.sleep(moments.uniform(0, 0.05))
                run.kill()
            self.translate("a dog\n", max_sent_length=2)
        steps = self.checkpoint()[0]["training"]["step"] + 30
        for prefix in ("m", "whole"):
            self.execute(command("nmt-train", save_model=prefix, max_steps=steps, **options))
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.assertEqual(self.checkpoint()[0]["training"], self.checkpoint("whole")[0]["training"])
        ours, theirs = (
            sorted(path.name.split("_", 1)[1] for path in self.folder.glob(f"{prefix}_*")) for prefix in ("m", "whole")
        )
        self.assertEqual(ours, theirs)


class Prefixes(ProgramTest):
    def test_another_runs_checkpoints_need_overwrite(self):
        self.train()
        before = self.checkpoint()
        self.assertIn("Add -resume to go on from the newest, or -overwrite", self.train(1, overwrite=None).stderr)
        refusal = self.train(1, overwrite=None, train_from="m_checkpoint.safetensors").stderr
        self.assertIn("Name a new prefix with -save_model", refusal)
        self.assertNotIn("-overwrite", refusal)
        self.train(save_model="m_2", overwrite=None)
        self.train(1, overwrite=None, train_from="m_2_checkpoint.safetensors", continue_=True, end_epoch=2)
        self.assertEqual(self.checkpoint(), before)
        self.assertIn("Nothing to train", self.train(resume=True, overwrite=None).stdout)

    def test_only_overwrite_replaces_an_older_runs_files_and_it_leaves_none(self):
        self.train(end_epoch=2, **VALID)
        self.train(1, overwrite=None, train_from=self.saved()[2], continue_=True)
        self.train(max_steps=1)
        self.assertEqual(self.saved(), ["m_checkpoint.safetensors"])

    def test_resume_goes_on_from_the_newest_whole_file(self):
        options = VALID | {"optim": "adam", "learning_rate": 0.02, "resume": True, "overwrite": None, "threads": 1}
        self.train(save_model="whole", end_epoch=3, **options)
        for prefix, lost in (("m", "checkpoint"), ("best", "[ce]*"), ("first", "[cb]*"), ("torn", "none")):
            self.train(save_model=prefix, end_epoch=2, **options)
            self.write(f"{prefix}_checkpoint.safetensors", "torn")
            self.write(f"{prefix}_lock", "")
            for path in self.folder.glob(f"{prefix}_{lost}.safetensors"):
                path.unlink()
            log = self.train(save_model=prefix, end_epoch=3, **options).stdout
            self.assertIn("the newest whole checkpoint", log)
            self.assertNotIn("Epoch 2 ;", log)
            self.assertEqual(self.checkpoint(prefix)[1], self.checkpoint("whole")[1])

    def test_resume_is_not_misled_by_the_times_of_a_copy(self):
        self.train(end_epoch=3)
        self.train(train_from="m_epoch3.safetensors", learning_rate=0.5)
        os.utime(self.folder / "m_epoch3.safetensors")
        log = self.train(resume=True, overwrite=None, end_epoch=2).stdout
        self.assertIn("Continuing epoch 2 after iteration 0", log)

    def test_a_loop_never_loses_the_best_model(self):
        self.train(end_epoch=2, **VALID)
        best = (self.folder / "m_best.safetensors").read_bytes()
        loop = VALID | {"train_from": "m_checkpoint.safetensors", "overwrite": None, "learning_rate": 9}
        self.train(start_epoch=3, end_epoch=3, **loop)
        log = self.train(start_epoch=4, end_epoch=4, validation_metric="chrf", **loop).stdout
        self.assertIn("It is kept as m_best.safetensors.1", log)
        self.assertTrue((self.folder / "m_best.safetensors.1").read_bytes() == best)

    def test_resume_never_starts_afresh_over_a_best_model(self):
        self.write("m_best.safetensors", "damaged")
        self.assertIn("has no checkpoint to resume from", self.train(1, resume=True, overwrite=None).stderr)
        self.assertEqual(self.lines("m_best.safetensors"), ["damaged"])

    def test_a_loop_over_epochs_deletes_nothing(self):
        self.train()
        for epoch, overwrite in ((2, None), (3, None), (4, True)):
            start = f"m_epoch{epoch - 1}.safetensors"
            self.train(train_from=start, start_epoch=epoch, end_epoch=epoch, overwrite=overwrite)
        self.assertEqual(self.saved()[1:], [f"m_epoch{epoch}.safetensors" for epoch in (1, 2, 3, 4)])
        self.train(train_from="m_epoch4.safetensors", continue_=True, end_epoch=5, overwrite=None)

    def test_a_copied_run_goes_on_where_it_lies(self):
        self.train(save_model="run/m")
        shutil.copytree(self.folder / "run", self.folder / "copy")
        self.execute(command("nmt-train", train_from="copy/m_checkpoint.safetensors", continue_=True, end_epoch=2))
        self.assertEqual([self.checkpoint(f"{name}/m")[0]["training"]["epoch"] for name in ("run", "copy")], [2, 3])
        moved = command("nmt-train", train_from="moved/m_checkpoint.safetensors", continue_=True, end_epoch=3)
        (self.folder / "copy").rename(self.folder / "moved")
        (self.folder / "copy").mkdir()
        self.execute(moved)
        self.assertEqual(self.checkpoint("moved/m")[0]["training"]["epoch"], 4)
        self.assertEqual(list((self.folder / "copy").iterdir()), [])

    def test_the_best_score_lasts_until_the_validation_set_changes(self):
        self.train(end_epoch=3, optim="adam", learning_rate=0.02, **VALID)
        again = {"save_model": "./m", "resume": True, "overwrite": None}
        self.assertNotIn("m_best", self.train(end_epoch=4, learning_rate=0.9, **again).stdout)
        log = self.train(end_epoch=5, valid_src="tgt", valid_tgt="src", **again).stdout
        self.assertRegex(log, r"(?s)target tokens are not in the vocabulary.*validation set has changed.*m_best")

    def test_two_runs_cannot_share_one_and_a_dead_one_holds_nothing(self):
        run = self.start_training()
        self.assertIn("-save_model m is in use by another run", self.train(1).stderr)
        run.kill()
        run.wait()
        (self.folder / "m_epoch99_1.23.safetensors.nmt-tmp").touch()
        self.train()
        self.assertEqual([path.name for path in self.folder.glob("m_*") if path.suffix != ".safetensors"], [])

    def test_resume_starts_from_another_model_only_the_first_time(self):
        self.train(save_model="base", param_init=0.2)
        for steps in (2, 4):
            log = self.train(
                train_from="base_checkpoint.safetensors", resume=True, overwrite=None, max_steps=steps
            ).stdout
        self.assertIn("Continuing epoch 1 after iteration 2", log)


class DataFiles(ProgramTest):
    def test_one_that_changes_under_a_run_ends_it_with_its_checkpoint_whole(self):
        for name, sides in (("d", ("src", "tgt")), ("other", ("tgt", "src"))):
            self.execute(command("nmt-preprocess", train_src=sides[0], train_tgt=sides[1], save_data=name))
        path = self.folder / "d-train.nmt"
        whole = path.read_bytes()
        options = {"train_src": None, "train_tgt": None, "data": path.name, "resume": True}
        for changed in (
            whole[:99],
            (self.folder / "other-train.nmt").read_bytes(),
            whole[:3000] + bytes(99) + whole[3099:],
        ):
            path.write_bytes(whole)
            run = self.start_training(**options)
            self.wait_for(run, "Saved")
            with path.open("r+b") as file:
                file.write(changed)
                file.truncate()
            self.assertIn("d-train.nmt has changed while it was in use", run.stdout.read())
            self.assertEqual(run.wait(), 1)
        path.write_bytes(whole)
        run = self.start_training(**options)
        path.touch()
        for _ in range(99):
            self.wait_for(run, "Saved")


class Formats(ProgramTest):
    def test_a_damaged_checkpoint_is_refused(self):
        whole = (FIXTURE / "model.safetensors").read_bytes()
        for data, message in (
            (whole[:-1], "truncated"),
            (whole[:50], "truncated"),
            (whole[:-1] + b"x", "checksum"),
            (b"\xff" * 99, "not a safetensors"),
        ):
            (self.folder / "bad").write_bytes(data)
            self.assertIn(message, self.translate(status=1, model="bad").stderr)

    def test_a_size_must_be_a_whole_number(self):
        for size in (1.5, -1, 1e99):
            write_safetensors(self.folder / "bad", {}, {"x": ([size], array("f", [0]))})
            self.assertRegex(self.translate(status=1, model="bad").stderr, "bad .*its header")

    def test_version_1_loads_translates_and_resumes(self):
        """Never regenerate these files: they stand for what users have stored."""
        model = FIXTURE / "model.safetensors"
        self.assertEqual(
            self.translate(model=model, src=FIXTURE / "source.txt").stdout, (FIXTURE / "expected.txt").read_text()
        )
        log = self.execute(
            command(
                "nmt-train",
                train_from=model,
                continue_=True,
                train_src="src",
                train_tgt="tgt",
                precision="fp32",
                max_steps=403,
            )
        ).stdout
        self.assertIn((FIXTURE / "resumed.txt").read_text().strip(), log.split("Source tokens/s")[1])
        self.assertIn(
            "generator + criterion",
            self.profile_tool("show", FIXTURE / "record.json").stdout
            + self.profile_tool("compare", FIXTURE / "record.json", FIXTURE / "record.json").stdout,
        )

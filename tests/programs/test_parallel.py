import os
import signal
import time

from launcher import OPTIONS, SETTINGS, LauncherTest, mpirun
from support import TINY, command

CONTINUED = {"train_from": "m_checkpoint.safetensors", "continue_": True}


class Results(LauncherTest):
    def test_two_processes_match_accumulation_and_profile_their_exchange(self):
        log = self.assert_matches_one_process(
            2, {"profiler_output": "record.json"}, dropout=0.3, end_epoch=2, validation_metric="bleu"
        )
        self.assertEqual(log.count("Training ends"), 1)
        self.assertRegex(log, r"over the ranks +min +mean +max")
        epoch = self.read_json("record.json")["epochs"][0]
        spreads = {node["path"]: node for node in epoch["ranks"]}
        for path in ("train.communication", "train.waiting_for_ranks", "train.decoder", "valid"):
            self.assertLess(spreads[path]["min_seconds"], spreads[path]["max_seconds"])
            self.assertAlmostEqual(
                2 * spreads[path]["mean_seconds"], spreads[path]["min_seconds"] + spreads[path]["max_seconds"]
            )

        sizes = {name: len(values) for name, (_, values) in self.checkpoint()[1].items()}
        dense = sum(size for name, size in sizes.items() if "embedding" not in name)
        (sent,) = (node["bytes"] for node in epoch["tree"][0]["children"] if node["name"] == "communication")
        self.assertTrue(dense < sent / 4 / 7 < dense + (sum(sizes.values()) - dense) * 0.7, "only the rows in use")

    def test_every_stage_of_a_run_with_monolingual_text_and_an_ensemble(self):
        self.write("mono", "\n".join(line[::-1] for line in self.lines("tgt")[:101]))
        log = self.train_together(2, mono_tgt="mono", ensemble=2, tune_search="length").stdout
        self.assertEqual(log.count("Search is now"), 2)
        alone = self.translate(model="m_reverse", src="m_synthetic1.tgt").stdout.splitlines()
        self.assertEqual(self.lines("m_synthetic1.src"), alone)
        self.assertIn("an ensemble of 2", self.translate(model="m").stderr)

    def test_three_processes_with_batches_that_they_do_not_divide(self):
        self.assertIn("Batches: 13 for training", self.assert_matches_one_process(3))

    def test_a_sampled_and_shared_softmax_with_accumulation(self):
        self.assert_matches_one_process(
            2, accum_count=2, sampled_softmax=9, share_decoder_embeddings=True, word_vec_size=16
        )

    def test_a_sparse_gradient_with_masks_by_word(self):
        self.assert_matches_one_process(
            2, sparse_gradient=True, dropout=0.3, dropout_input=True, dropout_type="by_word"
        )

    def test_weighted_corpora_and_named_validation_sets(self):
        for side in ("src", "tgt"):
            self.write(f"few.{side}", "\n".join(self.lines(side)[:50]))
        files = {f"{use}_{side}": [side, f"few.{side}"] for use in ("train", "valid") for side in ("src", "tgt")}
        log = self.assert_matches_one_process(
            2, corpus_weights=[1, 1], valid_names=["all", "few"], end_epoch=2, **files
        )
        self.assertEqual(log.count("Validation on few: "), 2)

    def test_word_features(self):
        self.add_labels("src", str.upper, len)
        self.add_labels("tgt", len, str.upper)
        self.assert_matches_one_process(2, validation_metric="chrf")

    def test_a_linear_decay_counts_updates_over_all_ranks(self):
        self.assert_matches_one_process(2, decay="linear", unigram_bias=True)

    def test_a_preset_divides_its_update_between_the_processes(self):
        log = self.assert_matches_one_process(2, preset="fast", max_batch_size=None)
        self.assertEqual(log.count("-preset fast chose"), 1)
        self.assertEqual(log.count("Expected time"), 1)
        self.train(save_model="single", preset="fast", max_batch_size=None)
        sizes = [self.checkpoint(prefix)[0]["options"]["max_batch_size"] for prefix in ("m", "single")]
        self.assertLess(*sizes)

    def test_a_resume_is_exact_and_one_process_can_take_over(self):
        options = {"optim": "adam", "end_epoch": 2, "valid_every": 3}
        self.train_together(2, save_model="whole", **options)
        self.train_together(2, max_steps=4, **options)
        self.assertIn(
            "times the one process of this run must be 2", self.train(2, accum_count=1, **OPTIONS | CONTINUED).stderr
        )
        refused = self.execute(mpirun(3, **CONTINUED), 2, env=os.environ | SETTINGS).stderr
        self.assertIn("must divide the 2 batches", refused)
        self.assertIn("Iteration 7/7", self.train(save_model="alone", **CONTINUED).stdout)
        self.train_together(2, **options | CONTINUED)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.assertEqual(self.checkpoint()[0]["training"], self.checkpoint("whole")[0]["training"])


class Faults(LauncherTest):
    def lose(self, rank, how, **options):
        run, ranks = self.start_together(2, comm_timeout=2, **options)
        if "save_every" in options:
            self.wait_for(run, "Saved")
        os.kill(ranks[rank], how)
        start = time.monotonic()
        output = run.communicate(timeout=60)[0]
        self.assertNotEqual(run.returncode, 0)
        self.assertLess(time.monotonic() - start, 30, "the default timeout is minutes")
        self.assertIn("Iteration", self.train(accum_count=2, end_epoch=0, time_limit=1e-9, **CONTINUED).stdout)
        return output

    def test_a_killed_rank_ends_the_job(self):
        self.lose(1, signal.SIGKILL, save_every=1)

    def test_a_frozen_first_rank_ends_the_job(self):
        self.assertRegex(
            self.lose(0, signal.SIGSTOP, save_every=1), r"rank 1 on .* 1\.6\d? s, rank 0 on \S+ did not answer"
        )

    def test_the_first_rank_saves_when_another_freezes(self):
        for name in ("src", "tgt"):
            (self.folder / name).write_text((self.folder / name).read_text() * 100)
        output = self.lose(1, signal.SIGSTOP, valid_src=None, valid_tgt=None)
        self.assertRegex(output, r"rank 0 on .* 1\.2\d? s, rank 1 on \S+ did not answer")
        self.assertEqual(self.checkpoint()[0]["training"]["epoch"], 1)

    def test_a_signal_to_one_rank_stops_all_at_the_same_update(self):
        run, ranks = self.start_together(2)
        os.kill(ranks[1], signal.SIGTERM)
        output = run.communicate(timeout=60)[0]
        self.assertEqual(run.returncode, 128 + signal.SIGTERM)
        self.assertIn(f"signal 15 came, and update {self.checkpoint()[0]['training']['step']} is saved", output)

    def launch_unlike(self, status, first, second):
        first, second = mpirun(1, **first), mpirun(1, **second)
        return self.execute([*first, ":", *second[second.index("-n") :]], status, env=os.environ | SETTINGS).stderr

    def test_ranks_that_would_train_different_models_are_refused(self):
        self.write("stale.yaml", "optim: adam\n")
        self.write("old", "the 1 2\n")
        self.write("new", "the 3 4\n")
        split = {"split_generator": True}
        for first, second, difference in (
            ({}, {"train_tgt": "src"}, "training pairs"),
            ({}, {"config": "stale.yaml"}, "-optim: 'sgd' from the default, and 'adam' from stale.yaml, line 1"),
            ({"preset": "fast"}, {"preset": "fast", "accum_count": 4}, "-accum_count: '1'"),
            ({}, {"rnn_size": 32}, "-rnn_size: '16'"),
            ({"pre_word_vecs_enc": "old"}, {"pre_word_vecs_enc": "new"}, "first weights"),
            (split | {"pre_word_vecs_dec": "old"}, split | {"pre_word_vecs_dec": "new"}, "files of -pre_word_vecs_dec"),
            ({"profiler_output": "record"}, {}, "use of the profiler"),
        ):
            with self.subTest(difference):
                self.assertIn(f"ranks 0 and 1 differ in their {difference}", self.launch_unlike(1, first, second))
        self.assertEqual(self.saved(), [])

    def test_ranks_may_differ_in_their_machines_logs_and_paths(self):
        self.write("copy", (self.folder / "src").read_text())
        self.launch_unlike(0, {}, {"train_src": "copy", "gemm": "eigen", "log_tag": "second"})
        self.assertEqual(self.checkpoint()[0]["training"]["epoch"], 2)

    def test_a_launch_that_mpi_does_not_see_is_refused(self):
        for variables, launcher in (
            ({"PMI_SIZE": "2", "PMI_RANK": "1"}, "A PMI launcher"),
            ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "3"}, "Slurm's srun"),
        ):
            result = self.execute(
                command("nmt-train", save_model="m", **TINY), 1, env=os.environ | SETTINGS | variables
            )
            self.assertRegex(result.stderr, f"{launcher}.* so each would train alone")
        self.assertEqual(self.saved(), [])

    def test_tasks_that_each_see_one_gpu_all_take_the_first(self):
        result = self.execute(
            mpirun(2, gpuid=1, dry_run=True), env=os.environ | SETTINGS | {"CUDA_VISIBLE_DEVICES": "0"}
        )
        self.assertIn("on the device", result.stdout)

    def test_the_ranks_of_a_host_share_its_memory(self):
        sizes = {"rnn_size": 16384, "layers": 8}
        log = self.execute(mpirun(2, dry_run=True, **sizes), env=os.environ | SETTINGS).stdout
        self.assertIn("which 2 processes share", log)

    def test_a_launchers_terminal_gets_no_progress_bar(self):
        log = self.execute(mpirun(2), env=os.environ | SETTINGS | {"TERM": "xterm"}).stdout
        self.assertNotIn("\x1b", log)

    def test_several_gpus_need_a_launcher(self):
        self.assertIn("mpirun -n 4 nmt-train -gpuid 1 2 3 4", self.train(2, gpuid=[1, 2, 3, 4]).stderr)
        self.assertIn("different GPUs", self.train(2, gpuid=[1, 1]).stderr)

"""The real programs on the emulated GPU, which NMT_CUDA_MODULE names."""

import math
import os
import random
import re
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

from support import BIN, ProgramTest
from test_advice import advice_table
from test_profiler import amount, nodes
from test_train import assert_profile_is_sound, profiles
from test_variants import FIXTURES, assert_matches_pytorch

HAS_CUDNN = os.environ.get("NMT_TEST_GPU") == "cudnn"
MODULES = Path(os.environ.get("NMT_EMULATED_MODULES", BIN.parent / "tests/emulation"))
ENCODERS = [{}, {"cudnn": "RNN"}] if HAS_CUDNN else [{}]


def emulated(**settings):
    return mock.patch.dict(os.environ, {f"NMT_EMULATED_{name.upper()}": str(value) for name, value in settings.items()})


class Training(ProgramTest):
    def losses(self, **options):
        """Each update's loss per token. The log's two decimals resolve it to 1e-4 at a perplexity of 100."""
        log = self.train(precision="fp32", max_steps=10, report_every=1, uneven_batches=True, **options).stdout
        return [math.log(float(value)) for value in re.findall(r"Perplexity (\S+)", log)]

    def test_ten_steps_with_dropout_match_the_cpu(self):
        for model in ({}, {"encoder_type": "dbrnn", "brnn_merge": "concat", "optim": "adam"}):
            expected = self.losses(save_model="cpu", param_init=0.5, **model)
            self.assertEqual(len(expected), 10)
            for encoder in ENCODERS:
                with self.subTest(**model, **encoder):
                    for actual, wanted in zip(
                        self.losses(gpuid=1, param_init=0.5, **model, **encoder), expected, strict=True
                    ):
                        self.assertAlmostEqual(actual, wanted, delta=1e-4)
                    on_cpu = self.checkpoint("cpu")[1]
                    for name, (_, values) in self.checkpoint()[1].items():
                        self.assertTrue(
                            all(abs(a - b) < 1e-4 for a, b in zip(values, on_cpu[name][1], strict=True)), name
                        )

    def test_a_sampled_softmax_with_a_unigram_bias_matches_the_cpu_after_a_warm_up(self):
        options = {"sampled_softmax": 9, "unigram_bias": True, "decay": "linear"}
        self.losses(save_model="cpu", **options)
        self.losses(gpuid=1, profiler=True, **options)
        on_cpu = self.checkpoint("cpu")[1]
        for name, (_, values) in self.checkpoint()[1].items():
            self.assertTrue(all(abs(a - b) < 1e-4 for a, b in zip(values, on_cpu[name][1], strict=True)), name)

    def test_a_preset_sorts_its_batches_and_its_estimate_changes_nothing(self):
        log = self.train(gpuid=1, preset="fast", max_steps=3, src_seq_length=20, save_config="all.yaml").stdout
        self.assertIn("for a GPU", log)
        self.assertIn("Expected time", log)
        options = self.checkpoint()[0]["options"]
        self.assertEqual((options["sort"], options["sampled_softmax"]), (True, 0))
        self.train(config="all.yaml", preset="none", save_model="plain")
        self.assertEqual(self.checkpoint()[1], self.checkpoint("plain")[1])

    def test_each_model_option_matches_pytorch(self):
        for fixture in FIXTURES:
            for encoder in ENCODERS[: 1 if "variational" in fixture.stem else 2]:
                with self.subTest(fixture.stem, **encoder):
                    assert_matches_pytorch(self, fixture, gpuid=1, **encoder)

    def test_the_search_chooses_the_labels_that_the_cpu_does(self):
        self.add_labels("src", len)
        self.add_labels("tgt", len, str.isalpha)
        self.train(encoder_type="pdbrnn", optim="adam", learning_rate=0.03, end_epoch=3)
        text = "\n".join(self.lines("src")[:5])
        on_cpu, on_gpu = (self.translate(text, gpuid=gpuid, max_sent_length=5, beam_size=2).stdout for gpuid in (0, 1))
        self.assertEqual(on_gpu, on_cpu)

    def test_advice_times_each_gpu_and_sets_it_beside_the_cpu(self):
        with emulated(devices=2, arithmetic=0):
            log = self.train(advise=True, precision="int8", max_batch_size=64, uneven_batches=True).stdout
        for flags in ("-gpuid 1 -precision auto", "-gpuid 2 -precision auto" + " -cudnn RNN" * HAS_CUDNN):
            self.assertIn("on GPU", advice_table(log)[flags][3])
        self.assertRegex(log, r"seconds +CPU +GPU +speed-up.*\n.* train ")

    def test_the_warm_up_changes_nothing(self):
        options = {"gpuid": 1, "optim": "adam", "average_decay": 0.1, "end_epoch": 2, "src_seq_length": 5}
        self.train(save_model="cold", **options)
        log = self.train(profiler=True, valid_src="src", valid_tgt="tgt", validation_metric="bleu", **options).stdout
        self.assertRegex(log, r"Warm-up: [1-9]\d* batches, one of each shape")
        self.assertEqual(self.checkpoint()[1], self.checkpoint("cold")[1])
        self.assertEqual(self.checkpoint()[0]["training"]["updates"], 2)

    def test_a_run_moves_between_devices_and_translates_on_both(self):
        self.train(gpuid=1, precision="tf32", optim="adam", max_steps=3)
        self.assertIn("fp32", self.train(train_from="m_checkpoint.safetensors", continue_=True, max_steps=5).stdout)
        self.train(train_from="m_checkpoint.safetensors", continue_=True, gpuid=1, precision="bf16", max_steps=7)
        self.assertEqual(self.checkpoint()[0]["training"]["updates"], 7)
        text = "the dog sees a cat .\n\nmy bees\n"
        on_cpu = self.translate_to_json(text, max_sent_length=4)
        for encoder in ENCODERS:
            for ours, theirs in zip(
                self.translate_to_json(text, max_sent_length=4, gpuid=1, **encoder), on_cpu, strict=True
            ):
                self.assertEqual(ours["hypotheses"][0]["text"], theirs["hypotheses"][0]["text"])
                self.assertAlmostEqual(ours["hypotheses"][0]["score"], theirs["hypotheses"][0]["score"], delta=1e-4)


class Counting(ProgramTest):
    """The emulation counts calls and skips the arithmetic."""

    def counts(self, **options):
        with emulated(arithmetic=0, counts=self.folder / "counts"):
            self.log = self.train(gpuid=1, **options).stdout
        return self.read_counts()

    def read_counts(self):
        lines = (self.folder / "counts").read_text().splitlines()
        return Counter({name: int(total) for name, total in map(str.split, lines)})

    def write_ragged_corpus(self):
        """Sentences of 1 to 50 words, which are a little longer on average than the demo's."""
        draw = random.Random(1)
        lengths = [draw.randint(1, 50) for _ in range(10000)]
        (self.folder / "src").write_text("".join("a " * n + "\n" for n in lengths))
        (self.folder / "tgt").write_text(
            "".join("b " * min(50, max(1, n + draw.randint(-8, 8))) + "\n" for n in lengths)
        )

    def test_a_step_neither_allocates_nor_reads_nor_lets_the_queue_run_dry(self):
        variant = {"rnn_type": "GRU", "global_attention": "concat", "bridge": "dense_nonlinear", "sampled_softmax": 9}
        variational = {"dropout_type": "variational", "dropout_input": True, "encoder_type": "brnn", "optim": "adam"}
        for options in [*ENCODERS, variant, variational]:
            for precision in ("fp32", "bf16"):
                with self.subTest(precision, **options):
                    short, long = (
                        self.counts(max_steps=n, profiler=True, precision=precision, **options) for n in (1, 15)
                    )
                    self.assertGreater(long["profiled_kernels_run"], 5 * short["profiled_kernels_run"])
                    for name in ("allocations", "downloads", "waits", "pageable_uploads"):
                        self.assertEqual(long[f"profiled_{name}"], short[f"profiled_{name}"], name)
                    # Without the profiler there is no warm-up for memory to grow in.
                    short, long = (self.counts(max_steps=n, precision=precision, **options) for n in (1, 15))
                    self.assertEqual(long["allocations"], short["allocations"])

    def test_a_batch_takes_few_kernels_launches_and_uploads(self):
        self.write_ragged_corpus()
        counts = self.counts(max_batch_size=64, profiler=True, rnn_size=500, word_vec_size=500, precision="bf16")
        batches = int(re.search(r"Iteration \d+/(\d+)", self.log)[1])

        def per_batch(*names):
            return sum(counts[f"profiled_{name}"] for name in names) / batches

        self.assertTrue(400 < per_batch("kernels_run", "products_run") <= 700, per_batch("kernels_run", "products_run"))
        self.assertLessEqual(per_batch("kernel_launches", "product_launches", "graph_launches"), 100)
        self.assertLessEqual(per_batch("pinned_uploads", "pageable_uploads"), 3)

    def test_the_warm_up_builds_every_graph_and_each_serves_all_batches_of_its_length(self):
        self.write_ragged_corpus()
        counts = self.counts(max_batch_size=64, profiler=True, valid_src="src", valid_tgt="tgt", rnn_size=20)
        self.assertRegex(self.log, r"graphs_built:0,decoder_steps:(\d+),replayed_steps:\1,")
        # The decoder and two encoder layers each run forward, backward, and forward without dropout.
        self.assertLessEqual(counts["graphs_built"], 3 * (51 + 2 * 50))
        self.assertEqual(counts["misaligned_products"], 0)
        self.assertNotIn("graph_launches", self.counts(max_steps=9, cuda_graphs="false"))

    def test_a_search_step_has_one_upload_and_one_download_and_its_buffers_are_planned_once(self):
        self.train(max_steps=1)

        def search(text, steps):
            with emulated(counts=self.folder / "counts"):
                self.translate(
                    text,
                    gpuid=1,
                    max_sent_length=steps,
                    output_attention=True,
                    output_format="jsonl",
                    batch_size=2,
                    sort_window=1,
                    eos_norm=100,
                )
            return self.read_counts()

        short, long = search("the dog\na cat\n", 2), search("the dog\na cat\n", 6)
        for name in ("pinned_uploads", "pinned_downloads", "downloads", "waits"):
            self.assertEqual(long[name] - short[name], 4, name)
        self.assertEqual(search("the dog\na cat\n" + 2 * (30 * "a " + "\n"), 2)["allocations"], short["allocations"])

    def test_the_profile_has_the_cpus_tree_and_nvtx_ranges_of_the_same_names(self):
        counts = self.counts(profiler=True, valid_src="src", valid_tgt="tgt", end_epoch=2)
        self.assertEqual(len(profiles(self.log)), 2)
        for seconds in profiles(self.log):
            assert_profile_is_sound(self, seconds)
        for name in ("train.encoder.fwd", "train.decoder.bwd.criterion.bwd", "train.optimizer", "valid"):
            self.assertIn(f"range:{name}", counts)
        self.assertRegex(
            self.log, r"INFO\] gpu: idle:[-.e0-9]+,graph_capture:.*,host_queueing:[-.e0-9]+,device:[-.e0-9]+\n"
        )

    def test_the_trace_has_a_lane_for_the_gpu_and_idle_time_a_node(self):
        self.counts(profiler_trace="trace.json", profiler_output="run.json")
        events = self.read_json("trace.json")["traceEvents"]
        lane = next(event["tid"] for event in events if event.get("args") == {"name": "GPU"})
        self.assertEqual(sum(event["tid"] == lane and event["name"] == "optimizer" for event in events), 3)
        record = self.read_json("run.json")
        self.assertIn("train.idle", nodes(record["epochs"][0]["tree"]))
        self.assertIn("cuBLAS", record["libraries"])

    def test_a_dry_run_plans_the_memory_that_the_device_gives_out(self):
        for options in ({"precision": "fp32", "optim": "adam"}, {"precision": "bf16"}, {"cuda_graphs": "false"}):
            planned = amount("Memory .*: about", self.train(dry_run=True, gpuid=1, rnn_size=500, **options).stdout)
            self.assertAlmostEqual(planned / self.counts(rnn_size=500, **options)["peak_device_bytes"], 1, delta=0.01)


class Refusals(ProgramTest):
    def test_what_is_missing_is_named_or_the_cpu_takes_over(self):
        for message, environment in (
            ("module /no/such.so is missing", {"NMT_CUDA_MODULE": "/no/such.so"}),
            ("cannot be loaded", {"NMT_CUDA_MODULE": str(self.folder / "src")}),
            ("driver is not installed", {"NMT_EMULATED_DRIVER": "0"}),
            ("driver supports CUDA 11.8", {"NMT_EMULATED_DRIVER": "11080"}),
            ("finds no GPU", {"NMT_EMULATED_DEVICES": "0"}),
            ("make gpu ARCHITECTURES=61", {"NMT_EMULATED_ARCHITECTURE": "61"}),
            ("neither bf16 nor tf32", {"NMT_EMULATED_ARCHITECTURE": "75"}),
        ):
            with self.subTest(message), mock.patch.dict(os.environ, environment):
                self.assertIn(message, self.train(1, gpuid=1, precision="tf32").stderr)
                log = self.train(gpuid=1, precision="tf32", cudnn="RNN", fallback_to_cpu=True, max_steps=1).stdout
                self.assertRegex(log, rf"WARNING.*{message}")
                self.assertIn("Back end: CPU", log)
        self.assertIn("there is no GPU 2: the driver finds 1", self.train(1, gpuid=2).stderr)

    @unittest.skipUnless(HAS_CUDNN, "the module was built without cuDNN")
    def test_cudnn_is_missed_only_by_a_run_that_asks_for_it(self):
        with mock.patch.dict(os.environ, NMT_CUDA_MODULE=str(MODULES / "libnmt-cuda-without-libraries.so")):
            self.assertIn("Back end: CUDA", self.train(gpuid=1, max_steps=1).stdout)
            self.assertRegex(self.train(1, gpuid=1, cudnn="RNN").stderr, r"\.so cannot be loaded .* LD_LIBRARY_PATH")

    def test_an_older_card_defaults_to_fp32(self):
        with emulated(architecture=75):
            self.assertIn("(emulated, sm_75), fp32", self.execute([BIN / "nmt-train", "-version"]).stdout)

    def test_too_little_memory_is_found_before_the_first_step(self):
        with emulated(memory=40_000_000):
            result = self.train(1, gpuid=1, rnn_size=256)
        self.assertRegex(result.stderr, r"out of GPU memory: .* Lower -max_batch_size")
        self.assertNotIn("Iteration", result.stdout)

    @unittest.skipUnless(os.environ.get("NMT_REAL_CUDA_MODULE"), "the real module was not built")
    def test_the_real_module_loads_and_the_programs_do_not_link_it(self):
        with mock.patch.dict(os.environ, NMT_CUDA_MODULE="", CUDA_VISIBLE_DEVICES=""):
            self.assertIn("NVIDIA driver", self.train(1, gpuid=1).stderr)
        self.assertNotRegex(self.execute(["ldd", BIN / "nmt-train"]).stdout, "libcu[bd]")
        self.assertNotRegex(self.execute(["ldd", os.environ["NMT_REAL_CUDA_MODULE"]]).stdout, "libcudnn|libnccl")

"""What nmt-train and nmt-translate report with the profiler on."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict

from support import TINY, VALID, ProgramTest, command

UNITS = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}


def nodes(children, prefix=""):
    found = {}
    for node in children:
        found |= {prefix + node["name"]: node} | nodes(node["children"], f"{prefix}{node['name']}.")
    return found


def amount(pattern, log):
    number, unit = re.search(pattern + r" ([\d.]+) ([kMGT]?)", log).groups()
    return float(number) * UNITS[unit]


class Training(ProgramTest):
    def test_the_record_has_each_epochs_tree_and_the_runs_facts(self):
        log = self.train(end_epoch=2, profiler_output="run.json", threads=2, save_every=5, **VALID).stdout
        record = self.read_json("run.json")
        self.assertEqual((record["format"], record["format_version"]), ("nmt-profile", 1))
        self.assertEqual(record["options"]["rnn_size"], 16)
        self.assertEqual(record["hardware"]["threads"], 2)
        self.assertRegex(record["libraries"]["oneDNN"], r"^\d+\.\d+")
        self.assertGreater(record["peak_memory_bytes"], 1e6)
        self.assertEqual([epoch["epoch"] for epoch in record["epochs"]], [1, 2])
        epoch = record["epochs"][1]
        self.assertIn(f"Validation perplexity: {epoch['valid_perplexity']:.2f}", log)
        self.assertEqual(epoch["source_tokens"], len((self.folder / "src").read_text().split()))
        tree = nodes(epoch["tree"])
        for path in (
            "batching",
            "indexing",
            "optimizer",
            "save",
            "encoder.fwd.embedding",
            "decoder.fwd.recurrence.attention",
            "optimizer.waiting",
        ):
            self.assertGreater(tree["train." + path]["calls"], 0)
        for path, node in tree.items():
            self.assertLessEqual(sum(child["seconds"] for child in node["children"]), node["seconds"] + 1e-9, path)
        self.assertRegex(log, r"node +seconds +share +self +calls +GFLOP/s +of peak")
        self.assertRegex(log, rf"\]   train +{tree['train']['seconds']:.3f} +100.0%")

    def test_profiling_leaves_the_weights_bit_identical(self):
        self.train(save_model="plain", threads=2)
        self.train(profiler=True, profiler_trace="trace.json", threads=2)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("plain")[1])

    def test_padding_is_not_counted_as_tokens(self):
        (self.folder / "src").write_text("a b\n" + "a " * 10 + "\n")
        (self.folder / "tgt").write_text("x\nx y z\n")
        self.assertIn("1 batches, 12 source and 6 target tokens", self.train(profiler=True, uneven_batches=True).stdout)

    def test_depth_limits_the_table(self):
        log = self.train(profiler=True, profiler_depth=2).stdout
        self.assertRegex(log, r"\] +encoder ")
        self.assertNotRegex(log, r"\] +fwd ")

    def test_a_run_that_is_stopped_or_diverges_still_reports(self):
        run = self.start_training(profiler_output="run.json", rnn_size=256, max_batch_size=1)
        run.send_signal(signal.SIGINT)
        self.wait_for(run, "% of the epoch")
        self.assertEqual(run.wait(), 128 + signal.SIGINT)
        self.assertLess(self.read_json("run.json")["epochs"][0]["share"], 1)
        self.assertIn(
            "profile: train",
            self.train(1, save_model="lost", profiler=True, learning_rate=1e30, max_grad_norm=0).stdout,
        )

    def test_a_resumed_run_adds_to_its_record(self):
        self.train(profiler_output="run.json", max_steps=5)
        self.train(train_from="m_checkpoint.safetensors", continue_=True, end_epoch=2)
        self.assertEqual(
            [(epoch["epoch"], epoch["share"]) for epoch in self.read_json("run.json")["epochs"]], [(1, 1), (2, 1)]
        )
        self.train(train_from="m_checkpoint.safetensors", continue_=True, profiler_steps=3)
        self.assertEqual(len(self.read_json("run.json")["epochs"]), 2)

    def test_each_validation_is_recorded_with_the_training_seconds_so_far(self):
        options = {"valid_src": "src", "valid_tgt": "tgt", "validation_metric": "chrf", "valid_every": 10}
        log = self.train(profiler_output="run.json", max_steps=25, **options).stdout
        log += self.train(train_from="m_checkpoint.safetensors", continue_=True, end_epoch=2).stdout
        record = self.read_json("run.json")
        points = record["validations"]
        self.assertEqual([(p["epoch"], p["step"]) for p in points], [(1, 10), (1, 18), (2, 20), (2, 30), (2, 36)])
        self.assertEqual([f"{p['chrf']:.2f}" for p in points], re.findall(r"Validation chrF: (\S+)", log))
        self.assertEqual([f"{p['perplexity']:.2f}" for p in points], re.findall(r"Validation perplexity: (\S+)", log))
        self.assertNotIn("bleu", points[0])
        seconds = [p["train_seconds"] for p in points]
        self.assertEqual(seconds, sorted(set(seconds)))
        first, second = (epoch["tree"][0]["seconds"] for epoch in record["epochs"])
        self.assertAlmostEqual(seconds[1], first)
        self.assertAlmostEqual(seconds[4], first + second)

    def test_a_record_stays_bounded_and_what_it_drops_is_kept_in_a_copy(self):
        self.train(profiler_output="run.json")
        record = self.read_json("run.json")
        long = json.dumps(record | {"epochs": record["epochs"] * 1000}, indent=1)
        self.assertGreater(len(long), 2**23)
        for number, text in enumerate((long, long + " " * 2**26), 1):
            self.write("run.json", text)
            log = self.train(train_from="m_checkpoint.safetensors", continue_=True, end_epoch=number + 1).stdout
            self.assertIn(f"kept as run.json.{number}", log)
            self.assertTrue((self.folder / f"run.json.{number}").read_text() == text)
            self.assertLessEqual((self.folder / "run.json").stat().st_size, 2**23 + 1)
            self.assertEqual(self.read_json("run.json")["epochs"][-1]["epoch"], number + 1)

    def test_short_epochs_share_a_write_and_none_is_lost(self):
        for name in ("src", "tgt"):
            self.write(name, "a b\n")
        self.train(profiler_output="run.json", end_epoch=60, keep_checkpoints=1)
        self.assertEqual([epoch["epoch"] for epoch in self.read_json("run.json")["epochs"]], list(range(1, 61)))

    def test_the_trace_has_a_lane_per_thread_and_only_its_window(self):
        self.train(profiler_trace="trace.json", profiler_trace_steps=2, threads=2)
        lanes = defaultdict(list)
        for event in self.read_json("trace.json")["traceEvents"]:
            lanes[event["tid"]].append(event)
        self.assertEqual(sorted(lane[0]["args"]["name"] for lane in lanes.values()), ["thread 0", "thread 1"])
        self.assertEqual(sum(event["name"] == "batching" for lane in lanes.values() for event in lane), 2)
        for lane in lanes.values():  # viewers need scopes that nest
            ends = []
            for begin, length in sorted((round(1e3 * e["ts"]), -round(1e3 * e["dur"])) for e in lane[1:]):
                ends = [end for end in ends if end > begin]
                self.assertTrue(all(begin - length <= end for end in ends))
                ends.append(begin - length)
        self.assertIn(
            "No trace was written", self.train(save_model="short", profiler_trace="t.json", max_steps=1).stdout
        )

    def test_trace_events_carry_the_step_the_shape_and_the_flops(self):
        self.train(
            profiler_trace="trace.json", profiler_trace_skip=0, profiler_trace_steps=99, profiler_output="run.json"
        )
        epoch = self.read_json("run.json")["epochs"][0]
        passes = [event["args"] for event in self.read_json("trace.json")["traceEvents"] if event["name"] == "encoder"]
        self.assertEqual(nodes(epoch["tree"])["train.tracing"]["calls"], 1)
        self.assertEqual(sorted(one["step"] for one in passes), sorted(2 * list(range(1, epoch["batches"] + 1))))
        for key in ("sentences", "source_tokens", "target_tokens"):
            self.assertEqual(sum(one[key] for one in passes), 2 * epoch[key])
        self.assertEqual(sum(one["flops"] for one in passes), nodes(epoch["tree"])["train.encoder"]["operations"])

    def test_a_run_that_shares_its_core_with_busy_loops_is_starved_and_says_so_first(self):
        pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        for _ in range(3):
            loop = subprocess.Popen([*pinned, sys.executable, "-c", "while True: pass"])
            self.addCleanup(loop.wait)
            self.addCleanup(loop.kill)
        options = TINY | {"rnn_size": 256, "threads": 1, "save_model": "m", "end_epoch": 1, "profiler": True}
        log = self.execute(pinned + command("nmt-train", **options)).stdout
        self.assertIn("starved of CPU", re.search("Finding: .*", log)[0])
        self.assertNotIn("far below", log)
        self.write("log", log)
        self.assertIn("This run was starved", self.profile_tool("show", "log").stdout)

    def test_outputs_that_cannot_be_written_are_refused_first(self):
        self.assertIn("-profiler_output: cannot write no/run.json", self.train(1, profiler_output="no/run.json").stderr)
        self.assertIn("would overwrite the input src", self.train(2, profiler_trace="src").stderr)
        self.assertEqual(self.saved(), [])


class Forecasts(ProgramTest):
    def test_a_projection_is_labelled_and_covers_the_epochs_work(self):
        log = self.train(save_model=None, profiler_steps=6, profiler_output="sample.json").stdout
        self.assertRegex(log, r"projection: train:\{total.*\n.*PROJECTED to within [\d.]+%")
        self.assertEqual(self.saved(), [])
        self.train(profiler_output="whole.json")
        sample, whole = (self.read_json(f"{name}.json")["epochs"][0] for name in ("sample", "whole"))
        self.assertEqual(
            [sample[key] for key in ("batches", "target_tokens")], [whole[key] for key in ("batches", "target_tokens")]
        )
        self.assertAlmostEqual(sample["tree"][0]["operations"] / whole["tree"][0]["operations"], 1, delta=0.02)
        self.assertIn("3 batches or more", self.train(2, profiler_steps=2).stderr)

    def test_a_dry_run_foretells_the_real_one(self):
        options = {"rnn_size": 1000, "optim": "adam", "max_batch_size": 64, "uneven_batches": True}
        log = self.train(dry_run=True, save_model=None, **options).stdout
        self.assertEqual(self.saved(), [])
        self.train(profiler_output="run.json", **options)
        record = self.read_json("run.json")
        size = (self.folder / "m_checkpoint.safetensors").stat().st_size
        self.assertAlmostEqual(
            amount("Operations in an epoch:", log) / record["epochs"][0]["tree"][0]["operations"], 1, delta=0.005
        )
        self.assertAlmostEqual(amount("checkpoint: about", log) / size, 1, delta=0.005)
        self.assertAlmostEqual(amount("Memory .*: about", log) / record["peak_memory_bytes"], 1, delta=0.15)

    def test_the_memory_tree_adds_up_and_foretells_the_peak(self):
        options = {"rnn_size": 1000, "optim": "adam", "average_decay": 0.1, "precision": "fp32", "max_steps": 30}
        log = self.train(dry_run=True, **options).stdout
        self.train(profiler_output="run.json", **options)
        record = self.read_json("run.json")
        kinds = {kind["name"]: kind for kind in record["memory"]}
        self.assertEqual(kinds["weights"]["bytes"], 4 * record["model"]["parameters"])
        self.assertEqual(kinds["optimizer"]["bytes"], 3 * kinds["weights"]["bytes"])
        self.assertEqual(
            [part["name"] for part in kinds["activations"]["children"]], ["encoder", "decoder", "generator"]
        )
        shown = self.profile_tool("show", "run.json").stdout
        for name in ("weights", "gradients", "optimizer", "packed copies", "activations", "logits"):
            self.assertEqual(sum(part["bytes"] for part in kinds[name]["children"]), kinds[name]["bytes"])
            for text in (log, shown):
                self.assertRegex(text, rf"{name} +{kinds[name]['bytes'] / 1e6:.1f} ")
        self.assertAlmostEqual(
            sum(kind["bytes"] for kind in kinds.values()) / record["peak_memory_bytes"], 1, delta=0.1
        )

    def test_a_dry_run_needs_no_gpu_and_no_memory(self):
        log = self.train(dry_run=True, gpuid=1, rnn_size=16000, layers=8).stdout
        self.assertGreater(amount("Memory for GPU, bf16: about", log), 200e9)


class Translation(ProgramTest):
    def test_it_has_its_own_tree_and_latencies(self):
        self.train()
        log = self.translate(src="src", batch_size=7, max_sent_length=5, profiler_output="run.json").stderr
        self.assertRegex(log, r"200 sentences, latency median [\d.]+ ms and 95th percentile [\d.]+ ms")
        run = self.read_json("run.json")["epochs"][0]
        self.assertLessEqual(run["median_latency"], run["p95_latency"])
        for path in ("encoder", "decoder", "generator", "softmax", "search"):
            self.assertGreater(nodes(run["tree"])["translate." + path]["seconds"], 0)
        self.assertEqual(self.translate("", profiler=True).stdout, "")

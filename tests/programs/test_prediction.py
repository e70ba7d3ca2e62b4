"""nmt-profile calibrate and predict. How near a prediction comes is a benchmark: see tools/check-prediction."""

import json

from records import HARDWARE, RecordTest
from support import ROOT, VALID
from test_profiler import nodes

UNCONFIRMED = "no hardware has confirmed"


class Prediction(RecordTest):
    def device(self, hardware=None, **fields):
        description = {"format": "nmt-device", "format_version": 1, "hardware": HARDWARE | (hardware or {})}
        self.write("device.json", json.dumps(description | fields))
        return "device.json"

    def predicted(self, file, **options):
        epoch = json.loads(self.profile_tool("predict", file, format="json", **options).stdout)["epochs"][0]
        return {path: node["seconds"] for path, node in nodes(epoch["tree"]).items()}, epoch["prediction"]

    def test_each_node_is_priced_by_its_own_costs_or_its_parents(self):
        costs = {
            "train": {"per_byte": 2e-8, "overhead": 0.5},
            "train.encoder": {"per_step": 0.002},
            "train.decoder.bwd.generator": {"per_operation": 1e-9, "per_weight_byte": 1e-7},
        }
        device = self.device({"precision": "int8"}, costs=costs, error=0.25)
        seconds, prediction = self.predicted(self.record("run"), device=device)
        # In int8 the generator's 2e8 bytes of weights become a quarter.
        expected = {"decoder": 20 + 5, "encoder.recurrence": 6, "optimizer": 16, "batching": 2}
        for path, wanted in expected.items():
            self.assertAlmostEqual(seconds["train." + path], wanted)
        self.assertAlmostEqual(seconds["train"], 1.5 * 47 + 2)
        self.assertEqual((prediction["low_seconds"], prediction["high_seconds"]), (58, 90.625))

    def test_more_cores_divide_the_work_but_not_the_barriers_or_the_bandwidth(self):
        record = self.record("run", hardware={"bytes_per_second": 2e11, "step_seconds": 1e-3})
        seconds, _ = self.predicted(record, threads=32)
        self.assertAlmostEqual(seconds["train.encoder"], 17 / 16 + 3000 * 5e-3)
        self.assertAlmostEqual(self.predicted(record, threads=2)[0]["train"], 100)
        fast = self.record("fast", 0.1, hardware={"bytes_per_second": 2e11, "step_seconds": 1e-9})
        self.assertAlmostEqual(self.predicted(fast, threads=32)[0]["train.optimizer"], 8e8 / 2e11 + 20 * 5e-6)

    def test_a_cluster_overlaps_each_all_reduce_with_the_pass_after_it(self):
        def node(name, seconds, *children):
            return {"name": name, "seconds": seconds, "children": children}

        decoder = node("decoder", 70, node("bwd", 60, node("generator", 40)))
        train = node("train", 110, node("encoder", 30, node("bwd", 20)), decoder, node("optimizer", 10))
        record = {"format": "nmt-profile", "format_version": 1, "hosts": 2}
        record["hardware"] = HARDWARE | {"link": {"bytes_per_second": 1e6}}
        record["exchange"] = {"generator": 6e5, "decoder": 1e5, "encoder": 1e5, "output": 100}
        record["epochs"] = [{"tree": [train], "batches": 100, "target_tokens": 100_000}]
        self.write("run.json", json.dumps(record))
        seconds, prediction = self.predicted("run.json", hosts=2)
        # An update sends for 0.8 s, of which the two backward passes hide 0.4 s.
        self.assertAlmostEqual(seconds["train.communication"], 50 * 0.4)
        self.assertAlmostEqual(seconds["train"], 55 + 20)
        # The split sends the outputs and their gradient in 0.2 s, and only the encoder's gradient is not hidden.
        split = next(one for one in prediction["cluster"] if one["hosts"] == 2 and one["split"])
        self.assertAlmostEqual(split["communication_seconds"], 50 * (0.2 + 0.1))
        self.assertAlmostEqual(split["update_bytes"], 4e5)
        self.assertIn("hosts stop paying after 8", self.profile_tool("predict", "run.json", hosts=2).stdout)
        self.assertIn("does not pay", self.profile_tool("predict", "run.json", hosts=2, link_gbits=0.001).stdout)
        for options, message in (({"hosts": 101}, "100 batches"), ({"link_ms": 1}, "needs -hosts")):
            self.assertIn(message, self.profile_tool("predict", "run.json", status=2, **options).stderr)
        self.assertIn("-link_gbits", self.profile_tool("predict", self.record("old"), status=2, hosts=2).stderr)

    def test_an_estimate_is_labelled_wherever_it_appears(self):
        self.record("run", run={"validations": [{"train_seconds": 200, "perplexity": 9}]})
        for options in [{"device": name} for name in ("t4", "a100", "H100", "rtx4090")] + [{"threads": 32}]:
            text = self.profile_tool("predict", "run.json", output="there.json", **options).stdout
            self.assertRegex(text, rf"^estimate: train:\{{total:.*\n.*\n.*ESTIMATE that {UNCONFIRMED}, between")
        self.write("there.txt", text)
        for file in ("there.json", "there.txt"):
            for command in (["show"], ["report"], ["compare", "run.json"], ["compare", "-format=markdown", "run.json"]):
                self.assertIn(UNCONFIRMED, " ".join(self.profile_tool(*command, file).stdout.split()))
            self.assertIn("there (estimated)", self.profile_tool("compare", "run.json", file, format="csv").stdout)
            self.assertRegex(self.profile_tool("export", file, format="folded").stdout, "^estimated;train")
        result = self.compared("run.json", "there.json")
        self.assertAlmostEqual(result["time_to_quality"][0]["seconds"][1], 2 * result["nodes"][0]["values"][1])

    def test_a_model_that_may_not_fit_the_gpu_gets_a_warning(self):
        record = self.record("run", run={"memory": [{"name": "weights", "bytes": 12e9}]})
        self.assertIn("may not fit this GPU's 16 GB", self.profile_tool("predict", record, device="t4").stdout)
        self.assertNotIn("may not fit", self.profile_tool("predict", record, device="h100").stdout)

    def test_a_doubtful_calibration_or_record_is_named_in_the_prediction(self):
        costs = {"train": {"per_operation": 1e-9}}
        self.record("run", run={"model": {"parameters": 9000}})
        sound = self.predicted("run.json", device=self.device(costs=costs, error=0.1, largest_model=2000))[1]
        self.assertEqual(sound["warnings"], [])
        self.record("run", run={"model": {"parameters": 9000}}, run_queue_seconds=100)
        device = self.device(costs=costs, error=0.1, largest_model=1000, starved=0.6)
        self.profile_tool("predict", "run.json", device=device, output="there.json")
        self.assertRegex(self.findings("there.json")[0], "starved of CPU for 60%.*far larger.*Its record was starved")
        prediction = self.read_json("there.json")["epochs"][0]["prediction"]
        self.assertAlmostEqual(prediction["high_seconds"] / prediction["low_seconds"], 4)
        self.assertIn("was not measured", self.profile_tool("predict", "there.json", threads=4, status=1).stderr)

    def test_a_short_calibration_says_what_it_leaves_out(self):
        log = self.profile_tool("calibrate", output="here.json", seconds=1, threads=1, precision="fp32").stderr
        self.assertIn("shapes are left out", log)

    def test_a_calibration_prices_each_node_and_comes_near_a_real_run(self):
        self.profile_tool("calibrate", output="here.json", seconds=2, threads=1, precision="int8")
        device = self.read_json("here.json")
        self.assertEqual((device["hardware"]["threads"], device["hardware"]["precision"]), (1, "int8"))
        self.train(
            profiler_output="run.json",
            threads=1,
            precision="int8",
            rnn_size=128,
            word_vec_size=128,
            end_epoch=3,
            **VALID,
        )
        epochs = [nodes(epoch["tree"]) for epoch in self.read_json("run.json")["epochs"]]
        real = min(epochs, key=lambda epoch: epoch["train"]["seconds"])
        working = {path for path, node in real.items() if node["steps"] > 0}
        sparse = {f"train.decoder.bwd.{node}.bwd.sparse" for node in ("generator", "criterion")}
        self.assertEqual({path for path in working if path.startswith("train")} | sparse, set(device["costs"]))
        seconds, prediction = self.predicted("run.json", device="here.json")
        self.assertTrue(all(seconds[path] > 0 for path in working))
        self.assertTrue(prediction["calibrated"])
        self.assertTrue(1 / 3 < seconds["train"] / real["train"]["seconds"] < 3, (seconds["train"], real["train"]))
        self.assertFalse(self.predicted("run.json", device="here.json", threads=8)[1]["calibrated"])

    def test_a_sparse_gradient_needs_a_device_that_has_timed_it(self):
        self.train(profiler_output="run.json", sparse_gradient=True)
        old = ROOT / "tests/fixtures/6dc6d0a/device.json"
        for device, message in (("t4", "the GPU computes the dense one"), (old, "Calibrate again")):
            self.assertIn(message, self.profile_tool("predict", "run.json", device=device, status=1).stderr)

    def test_what_cannot_be_predicted_is_refused(self):
        self.record("run")
        self.record("starved", run_queue_seconds=100)
        self.write("pasted", "train:{total:3}")
        old = ROOT / "tests/fixtures/ac4251d/record.json"
        for arguments, status, message in (
            ("predict run.json", 2, "needs -device, -threads or -hosts"),
            ("predict run.json -device v100", 1, "none of the data sheets: a100, h100, rtx4090, t4"),
            ("predict run.json -device starved.json", 1, "not a device from nmt-profile calibrate"),
            (f"predict run.json -device {self.device({'peak_flops': 0})}", 1, "at /hardware/peak_flops: expected"),
            ("predict run.json -device t4 -threads 8", 2, "cores of a CPU"),
            ("predict run.json -device t4 -precision bf16", 2, "no use for -precision"),
            ("predict starved.json -threads 8", 1, "starved of CPU"),
            ("predict pasted -device t4", 1, "lacks the counts"),
            (f"predict {old} -device t4", 1, "lacks the counts"),
            ("calibrate run.json", 2, "takes no file"),
            ("show run.json -threads 2", 2, "no use for -threads"),
        ):
            self.assertIn(message, self.profile_tool(*arguments.split(), status=status).stderr)

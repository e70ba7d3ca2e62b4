"""What nmt-profile compare says beside the nodes' times."""

from records import RecordTest


class Verdicts(RecordTest):
    def verdict(self, seconds, **other):
        (verdict,) = self.compared(self.record("a", noise=0.06), self.record("b", seconds, **other))["verdicts"]
        return verdict

    def test_a_difference_counts_only_beyond_both_runs_noise(self):
        # Noises of 6% and 8% leave about 10%.
        kinds = [self.verdict(seconds, noise=0.08)["kind"] for seconds in (89, 92, 109, 111)]
        self.assertEqual(kinds, ["different", "within_noise", "within_noise", "different"])
        text = self.profile_tool("compare", "a.json", "b.json").stdout
        self.assertRegex(text, r"train, low +94.34 +102.8\ntrain, high +106.0 +119.9\npeak +1 GFLOP/s +1 GFLOP/s")
        self.assertTrue(text.endswith("b takes 11.0% more time than a, which is beyond noise.\n"))

    def test_a_projections_own_range_is_no_measure_of_noise(self):
        self.assertEqual(self.verdict(158, projection_error=0.032)["kind"], "unknown")

    def test_a_slower_machine_is_told_from_a_slower_program(self):
        slower = {"noise": 0.01, "hardware": {"peak_flops": 0.7e9}}
        self.assertIn("its peak fell by 30%, which can explain that", self.verdict(140, **slower)["text"])
        for seconds, kind in ((140, "machine_changed"), (200, "different"), (70, "different")):
            self.assertEqual(self.verdict(seconds, **slower)["kind"], kind)
        self.assertEqual(
            self.verdict(200, noise=0.01, hardware={"peak_flops": 0.5e9, "threads": 1})["kind"], "different"
        )
        self.assertEqual(self.verdict(200, noise=0.01, run_queue_seconds=200)["kind"], "machine_changed")

    def test_starvation_voids_only_a_difference_that_it_could_explain(self):
        # A run that was starved for 40% of its time could have been 1.67 times as fast.
        times = (50, 101, 160, 200)
        kinds = [self.verdict(seconds, noise=0.01, run_queue_seconds=0.8 * seconds)["kind"] for seconds in times]
        self.assertEqual(kinds, ["different", "machine_changed", "machine_changed", "different"])

    def test_the_gate_fails_only_beyond_noise(self):
        for conditions, status in (
            ({"noise": 0.01}, 1),
            ({"noise": 0.5}, 0),
            ({"noise": 0.01, "run_queue_seconds": 200}, 3),
        ):
            self.verdict(107, **conditions)
            self.profile_tool("compare", "a.json", "b.json", fail_if_slower=5, status=status)
            self.profile_tool("compare", "a.json", "b.json", fail_if_slower=8)


class Likeness(RecordTest):
    def test_only_the_sum_of_generator_and_criterion_is_set_against_opennmt(self):
        self.write("lua", "train:{total:50,decoder:{total:40,bwd:{total:35,generator:25,criterion:5}}}")
        for files, generator in ((["lua"], None), (["lua", self.record("b", 50)], [60, None, 30])):
            result = self.compared(self.record("a"), *files)
            values = {node["path"]: node["values"] for node in result["nodes"]}
            self.assertEqual(values.get("train.decoder.bwd.generator"), generator)
            self.assertEqual(values["generator + criterion"][:2], [60, 30])
            self.assertIn("lua is taken for a run of OpenNMT", result["notes"][0])

    def test_runs_of_unequal_work_compare_per_token_or_else_per_step(self):
        self.write("pasted", "train:{total:200}")
        result = self.compared(self.record("a", 10, target_tokens=100), self.record("b", 50), "pasted")
        self.assertEqual(result["nodes"][0]["values"], [1e5, 5e4, 2e5])
        result = self.compared(self.record("a", 10, target_tokens=0, batches=2), self.record("b", 50))
        self.assertEqual((result["unit"], result["nodes"][0]["values"]), ("milliseconds_per_step", [5e3, 5e3]))

    def test_it_says_when_the_models_differ(self):
        for name, layers, rate in (("a", 1, 1), ("b", 1, 2), ("c", 2, 1)):
            options = {"layers": layers, "learning_rate": rate}
            self.record(name, run={"options": options, "model": {"parameters": 1000 + rate}})
        self.assertEqual(self.compared("a.json", "b.json")["notes"], [])
        self.assertRegex(self.compared("a.json", "c.json")["notes"][0], r"different models.* -layers \(1 against 2\)")

    def test_a_caveat_of_several_runs_is_said_once(self):
        files = [self.record(name, projection_error=0.1) for name in "ab"]
        (note,) = self.compared(*files, self.record("c"))["notes"]
        self.assertRegex(note, "^Each of a and b is a projection")


class Quality(RecordTest):
    def setUp(self):
        super().setUp()
        for name, points in (
            ("sgd", [(100, 30, 5), (200, 12, 20), (300, 10, 25)]),
            ("adam", [(150, 9, 24), (300, 7, 31)]),
        ):
            validations = [{"train_seconds": t, "perplexity": p, "bleu": b} for t, p, b in points]
            self.record(name, run={"validations": validations})

    def test_by_default_the_goal_is_the_best_that_all_reached(self):
        goals = self.compared("sgd.json", "adam.json", price_per_hour=[36, 72])["time_to_quality"]
        self.assertEqual(
            [(goal["metric"], goal["score"], goal["seconds"], goal["costs"]) for goal in goals],
            [("perplexity", 10, [300, 150], [3, 3]), ("bleu", 25, [300, 300], [3, 6])],
        )

    def test_a_goal_can_be_given_and_missed(self):
        text = self.profile_tool("compare", "sgd.json", "adam.json", time_to=["bleu=30", "chrf=1"]).stdout
        self.assertRegex(text, r"seconds to bleu 30.00 +never +300.0")
        self.assertRegex(text, r"seconds to chrf 1.00 +not measured +not measured")
        self.assertIn("bleu=35", self.profile_tool("compare", "sgd.json", "adam.json", time_to="bleu", status=2).stderr)

    def test_a_pasted_profile_can_be_given_its_tokens(self):
        self.write("pasted", "train:{total:400}")
        result = self.compared("sgd.json", "pasted", target_tokens=[0, 8000])
        self.assertEqual((result["unit"], result["nodes"][0]["values"]), ("microseconds_per_token", [1e5, 5e4]))
        for counts, message in (([5, 8000], "sgd has its own token count"), ([8000], "each of the 2 runs")):
            self.assertIn(
                message, self.profile_tool("compare", "sgd.json", "pasted", target_tokens=counts, status=2).stderr
            )


class Layout(RecordTest):
    def test_any_number_of_runs_fits_100_columns_and_loses_none(self):
        for count, stem in ((2, "é" * 20), (6, "run"), (40, "a-long-name-" * 9)):
            files = [
                self.record(f"{stem}{i}", 1000.5 + i, noise=0.1, run={"options": {"data": "/folder" * 30 + str(i)}})
                for i in range(count)
            ]
            text = self.profile_tool("compare", *files, price_per_hour=[1] * count).stdout
            self.assertLessEqual(max(map(len, text.splitlines())), 100)
            times = {word for line in text.splitlines() if line.startswith("train  ") for word in line.split()}
            self.assertLessEqual({str(1000.5 + i) for i in range(count)}, times)

    def test_memory_is_compared_by_kind_and_module(self):
        weights = {"name": "weights", "bytes": 2e6, "children": [{"name": "encoder", "bytes": 2e6}]}
        moments, logits = {"name": "optimizer", "bytes": 4e6}, {"name": "logits", "bytes": 1e6}
        self.record("sgd", run={"memory": [weights, logits]})
        self.record("adam", run={"memory": [weights, moments, logits]})
        self.assertRegex(
            self.profile_tool("compare", "sgd.json", "adam.json").stdout,
            r"planned +3.0 +7.0\n  weights +2.0 +2.0\n    encoder +2.0 +2.0\n  optimizer +4.0\n  logits +1.0 +1.0",
        )

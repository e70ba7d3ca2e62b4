"""The report as a browser lays it out."""

from pages import DESKTOP, PHONE, inspect
from records import training
from support import VALID
from test_profile_tool import CPU, GPU
from traces import TraceTest, launched, operator, training_step


class Report(TraceTest):
    def inspect(self, *files, **how):
        return inspect(self, self.profile_tool("report", *files).stdout, **how)

    def test_the_first_screen_sets_a_cpu_against_a_gpu(self):
        self.write("cpu", CPU)
        self.write("gpu", GPU)
        for width, height in ((PHONE, 844), (DESKTOP, 720)):
            page = self.inspect("cpu", "gpu", width=width)
            self.assertEqual(page["headlines"], ["gpu is 19.7 times as fast as cpu."])
            self.assertFalse(page["scrolls"])
            self.assertIn(["generator + criterion", "479", "51%", "18.0", "38%", "26.7\u00d7", "◆ 52%"], page["rows"])
            self.assertEqual(
                [name.strip("▸▾") for name in page["marked"]], ["decoder without generator", "generator + criterion"]
            )
            self.assertLess(page["tableEnd"], height)
        self.assertEqual([label for _, label, _ in page["bars"][1][:3]], ["17%", "43%", "38%"])
        # OpenNMT printed the two trees in different orders.
        parts = [[title.split(":")[0], colour] for title, _, colour in page["bars"][0][:3]]
        self.assertEqual(page["trees"], [parts, parts])
        self.assertEqual(len({colour for _, colour in parts}), 3)

    def test_any_run_can_be_the_baseline(self):
        choose = """const list = document.querySelector("select");
            list.selectedIndex = 1;
            list.dispatchEvent(new Event("change"))"""
        page = self.inspect(self.record("a"), self.record("b", 25), actions=choose)
        self.assertEqual(page["headlines"], ["a is 4.0 times as slow as b."])
        self.assertEqual(page["rows"][2], ["train", "25.0", "100%", "100", "100%", "0.25\u00d7", "100%"])

    def test_a_difference_within_noise_marks_no_node(self):
        self.assertEqual(self.inspect(self.record("a", noise=0.1), self.record("b", 95, noise=0.1))["marked"], [])

    def test_runs_of_every_kind_fit_and_each_caveat_is_said_once(self):
        long_name = "a_run_with_a_name_as_long_as_a_point_of_a_sweep_2x500_v50000_t2_b64.json"
        self.train(profiler_output="sgd.json", end_epoch=2, validation_metric="chrf", report_every=5, **VALID)
        self.write("log", self.train(end_epoch=2, optim="adam", layers=3, **VALID).stdout)
        self.train(profiler_output=long_name, profiler_steps=5, max_batch_size=8, layers=3)
        # A roofline names only its largest dots, and the load decides which those are in a real run.
        made = training()
        (generator,) = made["children"][2]["children"][0]["children"]
        generator["children"] = [generator | {"name": "bwd"}]
        self.profile_tool("predict", self.record("made", tree=[made]), device="h100", output="h100.json")
        self.record("busy", run_queue_seconds=100)
        self.write("pasted", "train:{total:10,encoder:8,decoder:12}")
        files = ["sgd.json", long_name, "h100.json", "busy.json", "pasted", "log", self.trace("torch", training_step())]
        for width in (PHONE, DESKTOP):
            page = self.inspect(*files, width=width)
            self.assertLessEqual({"Rooflines", "Curves", "Memory", "Busy and idle time"}, set(page["sections"]))
            self.assertEqual(page["marks"], ["estimate", "projected"])
            self.assertIn("generator.bwd", page["names"])
            for caveat in (
                "busy was starved",
                "no hardware has confirmed",
                "is a projection",
                "trained different models",
            ):
                self.assertEqual(page["text"].count(caveat), 1, caveat)

    def test_one_run_opens_with_its_epoch_and_findings(self):
        self.assertRegex(
            self.inspect(self.record("run", epoch=7))["text"], r"run: train takes 100 s in epoch 7.\s+The largest cost"
        )

    def test_a_log_without_a_profile_has_its_curves(self):
        self.write("log", self.train(end_epoch=2, report_every=5, **VALID).stdout)
        page = self.inspect("log", width=PHONE)
        self.assertEqual(page["charts"], ["Training perplexity", "Source tokens a second", "Validation perplexity"])

    def test_a_traces_names_stay_text(self):
        name = '</script><img src="data:," onerror="document.body.remove()">' + "x" * 100
        page = self.inspect(self.trace("t", [operator(name, 0, 9), *launched("k", 1, 2, 3)]), width=PHONE)
        self.assertEqual((page["images"], page["rows"][2][0]), (0, name))

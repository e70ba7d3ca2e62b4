"""The logs that nmt-profile reads beside plain training logs."""

import json

from records import RecordTest
from support import VALID

MESSAGES = [
    "Epoch 1 ; Iteration 50/184 ; Source tokens/s 812 ; Perplexity 903.17",
    "profile: train:{total:9,encoder:{total:2,bwd:1,fwd:1}}",
    "Validation perplexity: 750.42",
    "Epoch 2 ; Iteration 50/184 ; Source tokens/s 800 ; Perplexity 500.00",
    "profile: train:{total:7,encoder:{total:2,bwd:1,fwd:1}}",
    "Validation perplexity: 600.00",
]


class Logs(RecordTest):
    def test_our_json_log_gives_what_the_record_does(self):
        self.train(profiler_output="run.json", log_file="log.json", end_epoch=2, validation_metric="chrf", **VALID)
        record, log = self.read_json("run.json"), self.exported("log.json")
        self.write("list.json", json.dumps([json.loads(line) for line in self.lines("log.json")], indent=1))
        self.assertEqual(self.exported("list.json"), log)
        self.assertAlmostEqual(log["hardware"]["peak_flops"] / record["hardware"]["peak_flops"], 1, delta=0.005)
        for ours, theirs in zip(log["epochs"], record["epochs"], strict=True):
            self.assertEqual(ours["target_tokens"], theirs["target_tokens"])
            self.assertAlmostEqual(ours["noise"], theirs["noise"], delta=0.0006)
        for ours, theirs in zip(log["validations"], record["validations"], strict=True):
            self.assertAlmostEqual(ours["chrf"], theirs["chrf"], delta=0.006)
            self.assertAlmostEqual(ours["train_seconds"] / theirs["train_seconds"], 1, delta=1e-4)

    def test_each_figure_that_is_read_from_a_summary_survives_its_wording(self):
        run = {"options": {"sampled_softmax": 64}}
        work = {"epoch": 3, "batches": 1200, "source_tokens": 34000, "target_tokens": 56000, "noise": 0.02}
        for mark in ({"share": 0.5}, {"projection_error": 0.04}, {"run_queue_seconds": 50}):
            file = self.record("run", hardware={"threads": 1}, run=run, **work, **mark)
            summary = self.profile_tool("show", file).stdout.splitlines()[1]
            self.write("log", f"profile: train:{{total:100}}\n{summary}")
            log = self.exported("log")
            self.assertEqual({name: log["epochs"][0][name] for name in work | mark}, work | mark)
            self.assertEqual((log["hardware"]["peak_flops"], log["options"]), (1e9, run["options"]))

    def test_a_projection_in_a_log_is_read_as_one(self):
        log = self.train(profiler_steps=3, save_model=None).stdout
        for text in (log, next(line for line in log.splitlines() if "projection: " in line)):
            self.write("log", text)
            self.assertEqual(self.compared("log", "log")["conditions"][0]["basis"], "projected")

    def test_opennmts_json_log_whole_killed_or_reformatted(self):
        entries = [["INFO", "01/27/17 10:00:00", message] for message in MESSAGES]
        body = "[\n" + "".join(json.dumps(entry) + ",\n" for entry in entries)
        for text in (body + "[]]\n", body + '["INFO","01/27', json.dumps(entries, indent=2), json.dumps(entries)):
            self.write("log.json", text)
            points = self.exported("log.json")["validations"]
            self.assertEqual([(p["train_seconds"], p["perplexity"]) for p in points], [(9, 750.42), (16, 600)])
        self.write("log.json", body.replace('1}}"]', "1}}]", 1))
        self.assertIn("log.json, line 3: its JSON is damaged", self.profile_tool("show", "log.json", status=1).stderr)

    def test_a_log_without_its_first_epochs_has_no_time_to_quality(self):
        self.write("log", "\n".join(MESSAGES[3:]))
        self.assertEqual(self.exported("log")["validations"], [])

    def test_a_translations_log_whatever_its_sentences_say(self):
        self.train()
        self.write("text", "profile: a:{oops\n" + "a dog\n" * 20)
        for log in ("log.txt", "log.json"):
            self.translate(src="text", output="out", batch_size=3, n_best=2, profiler_output="run.json", log_file=log)
            (ours,), (theirs,) = self.exported(log)["epochs"], self.read_json("run.json")["epochs"]
            self.assertEqual((ours["source_tokens"], ours["batches"]), (theirs["source_tokens"], theirs["batches"]))
            self.assertIn("noise", ours)
            for one, other in zip(ours["tree"][0]["children"], theirs["tree"][0]["children"], strict=True):
                self.assertEqual((one["name"], len(one["children"])), (other["name"], len(other["children"])))
                self.assertAlmostEqual(one["seconds"], other["seconds"], delta=0.0006)


class LogsWithoutProfiles(RecordTest):
    def setUp(self):
        super().setUp()
        # This run validates over midnight, which is no training.
        lines = [
            "23:59:00,100 INFO] Start training loop and validate every 100 steps...",
            "23:59:24,279 INFO] Step 50/ 1000; acc:   3.91; ppl: 9000.50; lr: 1.00000; 3000/2927 tok/s;   24 sec",
            "23:59:50,072 INFO] Step 100/ 1000; acc: 4.2; ppl: 700.25; bsz: 12/11/14; 1000/900 tok/s; 50 sec;",
            "00:00:30,000 INFO] Validation perplexity: 650.5",
            "00:00:40,000 INFO] Step 150/ 1000; acc: 9.0; ppl: 400.00; xent: 6.0; lr: 1.0; 2000/1900 tok/s; 100 sec;",
            "00:00:45,000 INFO] Validation perplexity: 380",
        ]
        self.write("py.log", "".join(f"[2026-03-21 {line}\n" for line in lines))
        self.write("lua.log", "\n".join(message for message in MESSAGES if "profile" not in message))

    def test_opennmt_py_gives_its_curves_and_its_time_to_quality(self):
        record = self.exported("py.log")
        points = [(point["step"], point["perplexity"], point["tokens_per_second"]) for point in record["curve"]]
        self.assertEqual(points, [(50, 9000.5, 3000), (100, 700.25, 1000), (150, 400, 2000)])
        points = [(point["step"], point["train_seconds"], point["perplexity"]) for point in record["validations"]]
        self.assertEqual(points, [(100, 50, 650.5), (150, 60, 380)])
        self.write("py.json", json.dumps(record))
        self.assertIn("The median speed is 2000 source tokens a second", self.profile_tool("show", "py.json").stdout)

    def test_runs_without_trees_compare_by_their_speeds(self):
        self.assertIn("lua is 2.5 times as slow as py", self.profile_tool("compare", "py.log", "lua.log").stdout)
        self.profile_tool("compare", "py.log", "lua.log", fail_if_slower=5, status=3)
        nodes = self.compared("py.log", self.record("a"), self.record("b", 50))["nodes"]
        self.assertEqual(nodes[0]["values"], [None, 100, 50])
        self.assertIn("no tree to fold", self.profile_tool("export", "py.log", format="folded", status=1).stderr)

    def test_our_own_log_without_the_profiler(self):
        self.train(log_file="log.json", end_epoch=2, validation_metric="chrf", **VALID)
        record = self.exported("log.json")
        self.assertEqual([point["step"] > 0 and "chrf" in point for point in record["validations"]], [True, True])

"""nmt-profile on the traces of PyTorch, of Chrome and of nmt itself."""

import csv
import gzip
import io
import json
import lzma
import random
import re

from traces import BACKWARD, TraceTest, annotation, event, launched, operator, training_step

# The streams overlap from 130 to 140, and the kernel at 300 has no launch.
GPU = [
    event("Trace", "PyTorch Profiler (0)", 0, 9999, "PyTorch Profiler", "Spans"),
    annotation("ProfilerStep#7", 0, 100),
    annotation("ProfilerStep#8", 100, 300),
    annotation("forward", 0, 50),
    event("python_function", "train.py(3): step", 1, 48),
    event("python_function", "nn.Module: Linear_0", 2, 40),
    operator("aten::linear", 3, 30),
    operator("aten::addmm", 4, 20),
    *launched("void at::(anonymous namespace)::gemm<float, (int)2>(float*)", 4, 110, 30),
    operator("aten::copy_", 105, 10),
    *launched("Memcpy HtoD (Pageable -> Device)", 106, 130, 20, stream=9, category="gpu_memcpy"),
    *launched("Memset (Device)", 190, 200, 5, category="gpu_memset"),
    event("kernel", "stray", 300, 7, 7, process=2, correlation=999),
    event("gpu_user_annotation", "forward", 110, 30, 7, process=2),
    event("cuda_sync", "Stream Sync", 110, 90, 7, process=2, correlation=4),
    {"ph": "f", "id": 4, "pid": 2, "tid": 7, "ts": 110, "cat": "ac2g", "name": "ac2g"},
]
GPU_STACKS = {
    "trace;forward;Linear_0;fwd;aten::linear;aten::addmm;at::gemm": 30,
    "trace;aten::copy_;Memcpy HtoD (Pageable -> Device)": 20,
    "trace;(no operator);Memset (Device)": 5,
    "trace;(no launch);stray": 7,
}


class Device(TraceTest):
    def test_work_lies_under_what_launched_it_in_any_order_of_events(self):
        for seed in range(3):
            self.assertEqual(self.stacks(self.trace("t", random.Random(seed).sample(GPU, len(GPU)))), GPU_STACKS)

    def test_busy_and_idle_time(self):
        record = self.exported(self.trace("t", GPU))
        (activity,) = record["epochs"][0]["activities"]
        times = {name: round(1e6 * value) for name, value in activity.items() if name.endswith("seconds")}
        expected = {"seconds": 197, "busy_seconds": 52, "kernel_seconds": 37, "copy_seconds": 20, "set_seconds": 5}
        self.assertEqual({name: time for name, time in times.items() if time}, expected | {"late_launch_seconds": 50})
        self.assertEqual((record["hardware"]["gpu"], activity["kernels"], activity["streams"]), ("A GPU", 2, 2))
        self.assertEqual([one["name"] for one in record["epochs"][0]["operators"]], ["aten::addmm", "aten::copy_"])
        self.assertRegex(self.profile_tool("show", "t").stdout, r"overlap between streams +0.010000\n")

    def test_old_spellings_and_decimals_at_todays_time(self):
        now = "1712345678901234"
        events = [event("Runtime", "launch", 1, 1, correlation=1), event("Kernel", "k", 2, 0.125, correlation=1)]
        events.append(event("Memcpy", "c", 3, 0.125))
        text = json.dumps({"traceEvents": events}).replace('"ts": 2', f'"ts": {now}.001')
        self.write("t", text.replace('"ts": 3', f'"ts": {now}.101'))
        self.assertAlmostEqual(self.exported("t")["epochs"][0]["activities"][0]["busy_seconds"], 225e-9, delta=1e-15)

    def test_work_belongs_to_the_step_that_launched_it(self):
        self.trace("t", GPU)
        self.assertEqual([sum(self.stacks("t", steps=steps).values()) for steps in (7, 8, "7-8")], [30, 32, 62])
        self.assertIn("Its steps run from 7 to 8", self.profile_tool("show", "t", steps="8-9", status=1).stderr)
        self.assertIn("no file is one", self.profile_tool("show", self.record("r"), steps=1, status=2).stderr)

    def test_fractions_of_a_microsecond_add_up(self):
        events = [one for i in range(100) for one in launched(f"k{i}", 10 * i, 10 * i + 2, 0.4)]
        stacks = self.stacks(self.trace("t", events))
        self.assertEqual((len(stacks), sum(stacks.values())), (100, 40))

    def test_findings_tell_launches_pauses_and_communication_apart(self):
        def verdicts(work):
            text = " ".join(self.findings(self.trace("t", [one for kernel in work for one in launched(*kernel)])))
            return {word for word in ("launch-bound", "waits for the host", "waits for communication") if word in text}

        self.assertEqual(verdicts([("k", 50 * i, 50 * i + 2, 5) for i in range(20)]), {"launch-bound"})
        self.assertEqual(verdicts([("k", i, 100 + 50 * i, 49) for i in range(20)]), set())
        self.assertEqual(verdicts([("k", 0, 2, 500), ("k", 9000, 9002, 500)]), {"waits for the host"})
        self.assertEqual(verdicts([("k", 0, 5, 50), ("ncclKernel_Sum", 1, 50, 50, 1, 8)]), {"waits for communication"})
        self.assertEqual(verdicts([("k", 0, 5, 99), ("ncclDevKernel_Sum", 1, 50, 50, 1, 8)]), set())

    def test_ranks_as_files_or_as_a_folder(self):
        (self.folder / "run").mkdir()
        files = [
            self.trace(f"run/{rank}.pt.trace.json", launched("k", 0, 2, time), distributedInfo={"rank": rank})
            for rank, time in ((5, 30), (3, 10))
        ]
        for operands in (files, ["run"]):
            text = self.profile_tool("show", *operands).stdout
            self.assertRegex(text, r"\ntrace +0.000010000 +0.000020000 +0.000030000 +5\n")
            self.assertRegex(text, r"rank 3 +rank 5\nspan +0.010000 +0.030000")
        self.assertIn("both of rank 5", self.profile_tool("show", files[0], files[0], status=2).stderr)
        self.assertIn("not the trace", self.profile_tool("show", files[0], self.record("r"), status=2).stderr)


class Modules(TraceTest):
    def test_backward_work_goes_to_the_module_that_made_it(self):
        # The first operator only saw the next sequence number, and the gradient's accumulation has none.
        events = [annotation("nmt.module: decoder", -9, 5), operator("aten::view", -8, 1, sequence=0)]
        events += [operator(f"{BACKWARD}torch::autograd::AccumulateGrad", 950, 9, 2), *launched("add", 951, 960, 3, 2)]
        stacks = self.stacks(self.trace("t", events + training_step()))
        self.assertEqual(stacks["train;encoder;fwd;rnn;aten::lstm;gemm"], 10)
        self.assertEqual(stacks[f"train;encoder;bwd;rnn;{BACKWARD}Backward0;gemm"], 20)
        self.assertEqual(stacks[f"train;encoder;bwd;rnn;{BACKWARD}torch::autograd::AccumulateGrad;add"], 3)
        self.assertEqual(stacks[f"train;criterion;bwd;{BACKWARD}Backward0;gemm"], 13)

    def test_a_generator_beside_the_decoder_compares_with_one_inside_it(self):
        nodes = self.compared(self.record("nmt", target_tokens=0), self.trace("t", training_step()))["nodes"]
        times = {node["path"]: round(1e6 * node["values"][1]) for node in nodes}
        expected = {"train": 200, "train.encoder": 30, "train.decoder": 170, "train.decoder.bwd": 150}
        self.assertEqual(times, expected | {"train.decoder.bwd.generator": 90, "generator + criterion": 110})


class Host(TraceTest):
    def test_the_top_node_is_wall_time_and_other_threads_stand_beside_it(self):
        events = [annotation("a", 0, 60), annotation("b", 10, 20), annotation("c", 50, 20), annotation("a", 90, 10)]
        events += [annotation("load", 0, 30, thread=2)]
        events += [{"ph": "M", "name": "thread_name", "pid": 100, "tid": 2, "args": {"name": "loader"}}]
        expected = {"trace": 20, "trace;a": 40, "trace;a;b": 20, "trace;a;c": 20, "loader;load": 30}
        self.assertEqual(self.stacks(self.trace("t", events)), expected)

    def test_a_bare_list_of_beginnings_and_ends_may_lack_its_bracket(self):
        marks = [("E", "", 0), ("B", "a", 1), ("B", "b", 2), ("E", "", 5), ("B", "c", 6), ("E", "", 11)]
        lines = "".join(json.dumps({"name": name, "ph": phase, "ts": time}) + ",\n" for phase, name, time in marks)
        for text in (f"[{lines}", f"[{lines[:-2]}]"):
            self.write("t", text)
            self.assertEqual(self.stacks("t"), {"trace;a": 2, "trace;a;b": 3, "trace;a;c": 5})

    def test_our_own_timeline_compares_with_the_record_of_the_same_batches(self):
        self.train(profiler_output="r.json", profiler_trace="t.json", profiler_trace_skip=0, profiler_trace_steps=999)
        ours, theirs = (self.exported(file)["epochs"][0] for file in ("t.json", "r.json"))
        self.assertEqual((ours["batches"], ours["target_tokens"]), (theirs["batches"], theirs["target_tokens"]))
        nodes = {node["path"]: node["speedups"][1] for node in self.compared("r.json", "t.json", epoch=1)["nodes"]}
        for path in ("train.encoder.bwd", "train.decoder.fwd", "train.optimizer"):
            self.assertAlmostEqual(nodes[path], 1, delta=1e-3)
        self.assertEqual(self.exported_steps("t.json", "2-3"), 2)

    def exported_steps(self, file, steps):
        return json.loads(self.profile_tool("export", file, format="json", steps=steps).stdout)["epochs"][0]["batches"]


class Files(TraceTest):
    def test_any_way_of_saving_gives_the_same_tree(self):
        text = json.dumps({"distributedInfo": {"ranks": list(range(50_000))}, "traceEvents": GPU}, indent=1)
        saved = [gzip.compress(text.encode()), lzma.compress(text.encode()), text.replace("\n", "\r\n")]
        saved += [re.sub(r'("correlation": )(\d+)', form, text) for form in (r"\1\2.0", r'\1"\2"')]
        for data in [*saved, text.encode("utf-16"), text.encode("utf-8-sig")]:
            self.write("t", data)
            self.assertEqual(self.stacks("t"), GPU_STACKS)

    def test_a_wide_and_deep_tree_is_folded_and_keeps_its_time(self):
        events = [annotation("x" * 999 + str(level), 0, 99_000 - level) for level in range(500)]
        events += [one for i in range(9000) for one in launched(f"k{i}", 10 * i, 10 * i, 1 + i)]
        self.write("r.json", json.dumps(self.exported(self.trace("t", events))))
        stacks = self.stacks("r.json")
        self.assertEqual(sum(stacks.values()), 9000 * 9001 // 2)
        self.assertEqual([time for stack, time in stacks.items() if stack.endswith(";k8999")], [9000])
        self.assertLess(len(self.profile_tool("show", "t").stdout.splitlines()), 200)

    def test_a_bad_trace_gets_its_place(self):
        good = '{"ph":"X","name":"a","ts":1,"dur":2}'
        for rest, message in (
            ('{"ph":"X","na', "bad, line 3: the trace is cut short, after 1 events"),
            ('{"ph":X}]}', "line 3, column 7"),
            ('{"ph":"X","dur":1}]}', "bad, line 3, event 2: it has no ts"),
            ('{"ph":"X","cat":"kernel","ts":1}]}', "event 2: it has no dur"),
            ('{"ph":"X","ts":1,"dur":-5}]}', "event 2: its dur is negative"),
            ('{"ph":"X","ts":1e99,"dur":1}]}', "event 2: its ts or dur is no time"),
            ('{"ph":"X","ts":1,"dur":[]}]}', "event 2: its ts or dur is not a number"),
            ("7]}", "event 2: it is not an object"),
        ):
            self.write("bad", f'{{"traceEvents":[\n{good},\n{rest}')
            self.assertIn(message, self.profile_tool("show", "bad", status=1).stderr)
        self.write("bad", gzip.compress(json.dumps({"traceEvents": GPU}).encode())[:-30])
        self.assertIn("bad: the gzip data is truncated, at line 1", self.profile_tool("show", "bad", status=1).stderr)
        self.assertIn("without events", self.profile_tool("show", self.trace("bad", []), status=1).stderr)

    def test_names_stay_text(self):
        names = ["</script><img src=x>", '=HYPERLINK("x")', "\x1b[2J\x9b;"]
        events = [
            one for i, name in enumerate(names) for one in (operator(name, 9 * i, 5), *launched(name, 9 * i, 9, 1))
        ]
        self.write("t", json.dumps({"deviceProperties": [{"id": 2, "name": names[2]}], "traceEvents": events}))
        self.assertNotIn("<img", self.profile_tool("report", "t").stdout)
        rows = csv.reader(io.StringIO(self.profile_tool("compare", "t", "t", format="csv").stdout))
        self.assertFalse([row for row in rows if row[0].startswith("=")])
        for view in (["show", "t"], ["compare", "t", "t"], ["export", "t", "-format", "folded"]):
            self.assertNotRegex(self.profile_tool(*view).stdout, "[\x1b\x9b]")

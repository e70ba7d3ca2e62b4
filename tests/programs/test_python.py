"""The Python package against the programs."""

import logging
import math
import os
import signal
import sys
import threading
import time

import nbclient
import nbformat
import pandas
from support import ROOT, TINY, VALID, ProgramTest, command

import nmt

MODEL = "m_checkpoint.safetensors"
ENDLESS = TINY | {"save_model": "m", "end_epoch": 0, "threads": 1}


class PackageTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, ROOT)
        os.chdir(self.folder)


class Training(PackageTest):
    def test_it_gives_the_weights_and_the_log_of_the_program(self):
        flags = TINY | VALID | {"end_epoch": 2, "optim": "adam", "uneven_batches": True, "src_vocab_size": [30]}
        self.train(save_model="program", save_config="run.yaml", **flags)
        events = []
        with self.assertLogs("nmt", logging.INFO) as logs:
            result = nmt.train(save_model=self.folder / "m", on_event=events.append, seed=None, **flags)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("program")[1])
        self.assertEqual(
            [(event.kind, event.figures["epoch"]) for event in events],
            [("iteration", 1), ("validation", 1), ("iteration", 2), ("validation", 2)],
        )
        best = min(event.figures["perplexity"] for event in events[1::2])
        self.assertEqual(
            result,
            nmt.TrainingResult(26, False, best, str(self.folder / MODEL), str(self.folder / "m_best.safetensors")),
        )
        self.assertRegex("\n".join(logs.output), r"INFO:nmt:Epoch 2 ; Iteration 13/13")

        nmt.train(config="run.yaml", save_model="half", end_epoch=1, log_file="log")
        self.assertIn("Training ends", self.lines("log")[-1])
        nmt.train(train_from="half_checkpoint.safetensors", continue_=True, end_epoch=2)
        self.assertEqual(self.checkpoint("half")[1], self.checkpoint("program")[1])

    def test_a_callback_stops_a_run_that_resumes_exactly(self):
        self.train(save_model="whole", end_epoch=2)
        flags = TINY | {"save_model": "m", "end_epoch": 2, "report_every": 3, "resume": True}
        result = nmt.train(on_event=nmt.Event.stop, **flags)
        self.assertTrue(result.stopped and result.step <= 4, result)
        with self.assertRaises(ZeroDivisionError):
            nmt.train(on_event=lambda _: 1 / 0, **flags)
        self.assertGreater(self.checkpoint()[0]["training"]["step"], result.step)
        self.assertFalse(nmt.train(**flags).stopped)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    # The other thread can only send the signal because the run has released the GIL.
    def test_ctrl_c_saves_and_raises(self):
        def interrupt():
            while not (self.folder / MODEL).exists():
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            nmt.train(log_level="NONE", time_limit=120, **ENDLESS)
        self.assertEqual(nmt.train(resume=True, max_steps=1, **ENDLESS).step, self.checkpoint()[0]["training"]["step"])

    def test_faults_are_ordinary_exceptions(self):
        self.write("damaged", "x")
        for kind, message, flags in (
            (ValueError, "Did you mean -rnn_size", {"rnn_sizes": 1}),
            (nmt.UsageError, "-layers takes a whole number", {"layers": 1.5}),
            (TypeError, "layers takes .* not dict", {"layers": {}}),
            (FileNotFoundError, "cannot read gone\ufffd", {"train_src": "gone\udcff"}),
            (nmt.Error, "damaged", {"train_from": "damaged"}),
        ):
            with self.assertRaisesRegex(kind, message):
                nmt.train(**ENDLESS | flags)

    def test_opennmts_switches_take_booleans(self):
        nmt.train(brnn=True, dbrnn=False, fp16=False, shuffle=True, max_steps=1, **ENDLESS)
        self.assertEqual(self.checkpoint()[0]["options"]["encoder_type"], "brnn")

    def test_the_demo_finds_its_sample(self):
        self.assertEqual(nmt.train(demo=True, max_steps=1, rnn_size=8).checkpoint, "sample_checkpoint.safetensors")


class Translation(PackageTest):
    def setUp(self):
        super().setUp()
        self.train(optim="adam", learning_rate=0.03, end_epoch=3)

    def test_it_gives_the_results_of_the_program(self):
        sources = [*self.lines("src") * 7, "", "a\0b"]
        self.write("many", "\n".join(sources))
        translator = nmt.Translator(MODEL, precision="int8", max_sent_length=6)
        for flags in ({"n_best": 2, "output_alignment": True}, {"sampling_topk": 5}, {"beam_size": 1}):
            lines = self.translate_to_json(src="many", precision="int8", max_sent_length=6, **flags)
            for translation, line in zip(translator.translate(sources, **flags), lines, strict=True):
                expected = [(one["text"], one["score"]) for one in line["hypotheses"]]
                self.assertEqual([(one.text, one.score) for one in translation.hypotheses], expected)
                self.assertEqual((translation.text, translation.score), expected[0])
                self.assertEqual([*map(list, translation.alignment or [])], line["hypotheses"][0].get("alignment", []))
        scores = [
            line["gold_score"]
            for line in self.translate_to_json(src="src", tgt="tgt", precision="int8", score_only=True)
        ]
        self.assertEqual(translator.score([*self.lines("src"), ""], [*self.lines("tgt"), "a"]), [*scores, -math.inf])

    def test_terms_prefixes_and_warnings(self):
        self.write("terms", "cat\tmatou")
        translator = nmt.Translator([MODEL, self.folder / MODEL], glossary="terms", max_sent_length=6)
        self.assertIn("matou", translator.translate(["the cat"])[0].text)
        (own,) = translator.translate(iter(["the cat"]), glossary={"cat": "minou"}, target_prefix=["voici"])
        self.assertRegex(own.text, "^voici .*minou")
        self.assertNotIn("matou", own.text)
        for target in ("minet", "minou"):
            self.write("terms", f"cat\t{target}")
            self.assertIn(target, translator.translate(["the cat"], glossary="terms")[0].text)
        with self.assertLogs("nmt", logging.WARNING):
            self.assertIn("in parts", translator.translate(["a " * 1001])[0].warnings[0])

    def test_scoring_and_translating_in_turn_with_a_shortlist_plan_nothing_anew(self):
        self.write("subset", "le\nchat\n")
        profiler = nmt.Profiler()
        translator = nmt.Translator(MODEL, target_subdict="subset", profiler=profiler)
        for turn in ("first", "second"):
            with profiler.scope(turn):
                translator.score(["the cat"], ["le chat"])
                translator.translate(["the cat"])
        planned = {row["path"].split(".")[0] for row in profiler.profile().rows() if "planning" in row["path"]}
        self.assertEqual(planned, {"first"})

    def test_a_signal_ends_a_call_between_its_batches(self):
        def interrupt(_, frame):
            raise KeyboardInterrupt(frame.f_code.co_name)

        translator = nmt.Translator(MODEL, batch_size=1, min_sent_length=200, max_sent_length=200, beam_size=50)
        self.addCleanup(signal.signal, signal.SIGVTALRM, signal.signal(signal.SIGVTALRM, interrupt))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
        self.assertRaisesRegex(KeyboardInterrupt, "poll", translator.translate, ["a"] * 1000)
        self.assertEqual(len(translator.translate(["a"])[0].text.split()), 200)

    def test_the_interpreter_may_end_while_daemon_threads_are_inside(self):
        self.write(
            "daemons.py",
            f"""import threading, nmt
started, translator = threading.Event(), nmt.Translator({MODEL!r})
def translate():
    while True:
        translator.translate(["a"] * 100)
train = lambda: nmt.train(on_event=lambda _: started.set(), **{ENDLESS | {"save_model": "d"}})
for work in (translate, train):
    threading.Thread(target=work, daemon=True).start()
started.wait()
raise SystemExit(7)""",
        )
        self.execute([sys.executable, "daemons.py"], 7)
        self.assertGreater(self.checkpoint("d")[0]["training"]["step"], 0)

    def test_bad_arguments_leave_the_translator_whole(self):
        translator = nmt.Translator(MODEL, max_sent_length=4)
        before = translator.translate(["a"])
        for kind, message, texts, flags in (
            (TypeError, "not one text", "a", {}),
            (TypeError, "not NoneType", [None], {}),
            (UnicodeEncodeError, "surrogate", ["\udc80"], {}),
            (ValueError, "is more than -beam_size", ["a"], {"n_best": 9}),
            (ValueError, "both a source and a target", ["a"], {"glossary": {"a": ""}}),
            (ValueError, "threads is chosen when", ["a"], {"threads": 1}),
            (ValueError, "for each of the 1 sources", ["a"], {"target_prefix": []}),
            (nmt.Error, "a prefix needs lines of text", ["a"], {"html": True, "target_prefix": ["b"]}),
        ):
            with self.assertRaisesRegex(kind, message):
                translator.translate(texts, **flags)
        results = []
        threads = [threading.Thread(target=lambda: results.append(translator.translate(["a"]))) for _ in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        self.assertEqual(results, [before] * 4)
        self.assertRaises(FileNotFoundError, nmt.Translator, "gone")


class Evaluation(PackageTest):
    def test_lists_and_files_give_the_scores_of_the_program(self):
        shorter = [line.rpartition(" ")[0] for line in self.lines("tgt")]
        self.write("shorter", "\n".join(shorter))
        found = nmt.evaluate("tgt", {"src": self.lines("src")}, self.folder / "shorter", html="page.html")
        arguments = command("nmt-evaluate", reference=["tgt", "src", self.folder / "shorter"])
        self.assertEqual(str(found), self.execute(arguments).stdout)
        first, second = found.systems
        self.assertEqual((first.bleu.p_value, second.name), (None, str(self.folder / "shorter")))
        self.assertTrue(first.chrf.high < second.chrf.low and second.wer.p_value < 0.01)
        self.assertIn("The worst lines", (self.folder / "page.html").read_text())
        self.assertEqual(nmt.evaluate(self.lines("tgt"), shorter, more_references=[shorter]).systems[0].wer.score, 0)

    def test_mistakes_raise_and_no_input_is_replaced(self):
        with self.assertRaisesRegex(nmt.Error, "system 1 has 1 lines, but tgt has 200"):
            nmt.evaluate("tgt", ["one"])
        with self.assertRaisesRegex(nmt.UsageError, "would overwrite the input src"):
            nmt.evaluate("tgt", "src", html="src")
        self.assertRaises(FileNotFoundError, nmt.evaluate, "tgt", "absent")


class Profiles(PackageTest):
    def test_profiles_read_and_compare_as_in_the_program(self):
        for name in ("a", "b"):
            self.train(profiler_output=f"{name}.json", end_epoch=2)
        profile = nmt.read_profile("a.json", epoch=1)
        self.assertEqual(str(profile), self.profile_tool("show", "a.json", epoch=1).stdout)
        self.assertEqual(profile["train"].seconds, self.read_json("a.json")["epochs"][0]["tree"][0]["seconds"])
        frame = pandas.DataFrame(profile.rows()).set_index("path")
        self.assertEqual(frame.loc["train.decoder.bwd", "operations"], profile["train"]["decoder.bwd"].operations)
        self.assertAlmostEqual(frame["self_seconds"].sum(), profile["train"].seconds)
        self.assertEqual(["train.decoder.bwd" in profile, "train.nothing" in profile], [True, False])
        self.assertRaises(KeyError, profile.__getitem__, "train.nothing")
        self.assertRaises(TypeError, list, profile)
        self.assertRaises(nmt.Error, nmt.read_profile, "a.json", epoch=3)

        comparison = nmt.compare("a.json", nmt.read_profile("b.json"))
        self.assertEqual(str(comparison), self.profile_tool("compare", "a.json", "b.json").stdout)
        self.assertEqual([(row["path"], row["run"]) for row in comparison.rows()[:2]], [("train", "a"), ("train", "b")])
        self.assertEqual(nmt.compare(profile, "b.json").rows()[0]["value"], profile["train"].seconds)

    def test_python_scopes_and_the_librarys_share_one_tree(self):
        profiler = nmt.Profiler()

        def callback(_):
            with profiler.scope("callback"):
                time.sleep(0.01)

        with profiler.scope("all"):
            nmt.train(profiler=profiler, on_event=callback, **ENDLESS | {"end_epoch": 2})
            translator = nmt.Translator(MODEL, profiler=profiler, max_sent_length=3)
            for _ in range(3):
                with profiler.scope("request", operations=5):
                    translator.translate(["a"])
        profile = profiler.profile()
        self.assertEqual(
            [profile[f"all.{path}"].calls for path in ("train", "train.logging.callback", "request.translate")],
            [2, 2, 3],
        )
        self.assertGreater(profile["all.request.translate.decoder"].seconds, 0)
        self.assertEqual(profile["all.request"].operations, 15 + profile["all.request.translate"].operations)
        for row in profile.rows():
            self.assertLessEqual(
                sum(child.seconds for child in profile[row["path"]].children), row["seconds"] + 1e-6, row
            )
        rows = nmt.compare(profile, profiler.profile("again")).rows()
        self.assertEqual([row["run"] for row in rows[:2]], ["python", "again"])
        profile.save("own.json")
        self.assertIn("callback", self.profile_tool("show", "own.json").stdout)


class Files(PackageTest):
    def test_the_stubs_are_current(self):
        printed = self.execute([sys.executable, ROOT / "tools/make-stubs"]).stdout
        self.assertEqual(printed, (ROOT / "python/nmt/_flags.pyi").read_text(), "run tools/make-stubs")
        self.assertEqual(self.execute(command("nmt-train", version=True)).stdout.split()[1], nmt.__version__)

    def test_the_module_leaves_the_interpreter_its_own_libraries(self):
        section = self.execute(["readelf", "--dynamic", nmt._native.__file__]).stdout
        self.assertIn("libstdc++", section)
        self.assertNotIn("RUNPATH", section)

    def test_the_example_notebook_runs(self):
        notebook = nbformat.read(ROOT / "examples/profiling.ipynb", as_version=4)
        nbclient.NotebookClient(notebook, timeout=600).execute()
        pages = [
            output.get("data", {}).get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", [])
        ]
        self.assertEqual(sum(page.startswith("<iframe") for page in pages), 2)

    def test_the_manuals_examples_run(self):
        for name, side in (("a.en", "src"), ("a.de", "tgt"), ("valid.en", "src"), ("valid.de", "tgt")):
            self.write(name, "\n".join(self.lines(side)[:40]))
        blocks = (ROOT / "docs/guides/python.md").read_text().split("```python\n")[1:]
        printed = self.execute([sys.executable, "-c", "".join(block.split("```")[0] for block in blocks)]).stdout
        self.assertIn("Event(kind='validation'", printed)

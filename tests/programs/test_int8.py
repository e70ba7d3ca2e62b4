"""Training, exporting and translating in int8."""

import re
from pathlib import Path

from support import VALID, ProgramTest, command, read_safetensors, write_safetensors

ADAM = {"optim": "adam", "learning_rate": 0.02}


def perplexity(log):
    return float(re.findall(r"Validation perplexity: (\S+)", log)[-1])


class Training(ProgramTest):
    def test_it_learns_as_fp32_does(self):
        logs = [self.train(precision=name, end_epoch=3, **ADAM, **VALID).stdout for name in ("fp32", "int8")]
        self.assertRegex(logs[1], r"Back end: CPU .*int8")
        self.assertNotEqual(perplexity(logs[0]), perplexity(logs[1]))
        self.assertAlmostEqual(perplexity(logs[1]) / perplexity(logs[0]), 1, delta=0.03)

    def test_a_stopped_run_resumes_to_the_same_weights(self):
        self.train(precision="int8", end_epoch=2, save_model="whole", threads=2, **ADAM)
        self.train(precision="int8", end_epoch=2, max_steps=5, threads=2, **ADAM)
        resumed = self.train(train_from="m_checkpoint.safetensors", continue_=True, max_steps=0, end_epoch=2, threads=2)
        self.assertRegex(resumed.stdout, r"Back end: CPU .*int8")
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_a_run_goes_on_with_a_library_that_lacks_it(self):
        self.train(precision="int8", max_steps=2)
        resumed = self.train(train_from="m_checkpoint.safetensors", continue_=True, max_steps=4, gemm="eigen")
        self.assertRegex(resumed.stdout, r"Back end: CPU \(Eigen.*fp32")

    def test_what_lacks_it_refuses_it_by_name(self):
        for options in ({"gpuid": 1}, {"gemm": "eigen"}, {"gemm": "blas"}):
            self.assertIn("-precision int8", self.train(precision="int8", status=2, **options).stderr)

    def test_thirty_two_threads_all_get_work(self):
        sizes = {"rnn_size": 500, "word_vec_size": 500, "max_batch_size": 64, "uneven_batches": True}
        log = self.train(precision="int8", threads=32, profiler=True, max_steps=1, **sizes).stdout
        self.assertGreater(float(re.search(r"counted_speedup:(\S+)", log)[1]), 16)


WIDE = {"rnn_size": 128, "max_steps": 2}
CONTINUED = {"train_from": "m_checkpoint.safetensors", "continue_": True, "max_steps": 4, "rnn_size": None}


class AutomaticPrecision(ProgramTest):
    def precision(self, **options):
        return re.search(r"Back end: .*, (fp32|bf16|int8)", self.train(**options).stdout)[1]

    def test_the_choice_is_logged_and_stored_but_not_saved_in_a_configuration(self):
        log = self.train(save_config="run.yaml", **WIDE).stdout
        chosen = re.search(r"-precision auto chose (\w+)", log)[1]
        self.assertRegex(log, f"Back end: .*{chosen}")
        self.assertEqual(self.checkpoint()[0]["options"]["precision"], chosen)
        self.assertIn("precision: auto  # the default", self.lines("run.yaml"))
        self.assertEqual(self.precision(**CONTINUED), chosen)
        processor = Path("/proc/cpuinfo").read_text()
        if "avx512_vnni" in processor and "amx" not in processor:
            self.assertEqual(chosen, "int8")

    def test_a_narrow_model_and_a_library_without_int8_stay_in_floating_point(self):
        self.assertNotEqual(self.precision(max_steps=1), "int8")
        self.assertEqual(self.precision(gemm="eigen", **WIDE), "fp32")
        self.assertEqual(self.precision(**CONTINUED), "fp32")

    def test_auto_keeps_the_precision_of_a_run_that_continues(self):
        for stored in ("fp32", "int8"):
            for flags in ({"precision": "auto"}, {"gpuid": 99, "fallback_to_cpu": True}):
                self.train(precision=stored, **WIDE)
                self.assertEqual(self.precision(**CONTINUED | flags), stored)

    def test_a_run_that_stored_auto_never_goes_on_in_int8(self):
        self.train(precision="fp32", **WIDE)
        metadata, tensors = self.checkpoint()
        metadata["options"]["precision"] = "auto"
        del metadata["checksum"]
        write_safetensors(self.folder / "m_checkpoint.safetensors", metadata, tensors)
        self.assertNotEqual(self.precision(precision="auto", **CONTINUED), "int8")


class Export(ProgramTest):
    def setUp(self):
        super().setUp()
        self.train(end_epoch=4, rnn_size=64, word_vec_size=64, precision="fp32", **ADAM)
        self.execute(command("nmt-export", model="m_checkpoint.safetensors", output="small", precision="int8"))

    def test_each_matrix_is_stored_as_integers_and_a_scale_for_each_row(self):
        stored = read_safetensors(self.folder / "small")[1]
        for name, (shape, values) in self.checkpoint()[1].items():
            if name.startswith("optim"):
                continue
            if len(shape) == 1:
                self.assertEqual(stored[name][1], values)
                continue
            integers, scales = stored[name][1], stored[name + ".scales"][1]
            self.assertEqual((integers.itemsize, max(map(abs, integers))), (1, 127))
            for i, value in enumerate(values):
                scale = scales[i // shape[1]]
                self.assertLessEqual(abs(integers[i] * scale - value), 0.501 * scale)

    def test_it_runs_in_int8_as_the_checkpoint_does(self):
        self.assertRegex(self.translate(model="small").stderr, r"Back end: CPU .*int8")
        expected = self.translate_to_json(src="src", tgt="tgt", precision="int8")
        self.assertEqual(self.translate_to_json(src="src", tgt="tgt", model="small"), expected)
        self.assertEqual(self.translate_to_json(src="src", tgt="tgt", model="small", batch_size=1), expected)

    def test_a_record_has_the_precision_that_ran(self):
        self.translate("a", model="small", profiler_output="run.json")
        self.assertEqual(self.read_json("run.json")["options"]["precision"], "int8")
        for precision in ("auto", "fp32"):
            self.assertNotIn("int8", self.translate(model="small", precision=precision).stderr)

    def test_it_also_runs_in_fp32_and_trains_on(self):
        exact = self.translate_to_json(src="src", tgt="tgt")
        for precision in ("fp32", "int8"):
            rounded = self.translate_to_json(src="src", tgt="tgt", model="small", precision=precision)
            for one, other in zip(exact, rounded, strict=True):
                self.assertAlmostEqual(other["gold_score"], one["gold_score"], delta=0.05 * (1 - one["gold_score"]))
        self.train(train_from="small", rnn_size=None, word_vec_size=None, save_model="next")

    def test_a_matrix_without_its_scales_is_refused(self):
        metadata, tensors = read_safetensors(self.folder / "small")
        del metadata["checksum"], tensors["generator.weight.scales"]
        write_safetensors(self.folder / "small", metadata, tensors)
        self.assertIn("lacks the tensor generator.weight.scales", self.translate(model="small", status=1).stderr)

    def test_greedy_search_finds_the_same_words_when_nothing_shows_its_scores(self):
        with_scores = self.translate(src="src", beam_size=1)
        self.assertEqual(self.translate(src="src", beam_size=1, log_level="WARNING").stdout, with_scores.stdout)

    def test_greedy_search_keeps_the_scores_that_saved_attention_shows(self):
        for level in ("INFO", "WARNING"):
            self.translate(src="src", beam_size=1, log_level=level, save_attention=level)
        self.assertEqual(self.lines("WARNING"), self.lines("INFO"))
        self.assertLess(float(self.lines("WARNING")[0].split(" ||| ")[2]), 0)

import math
import re
import select
import subprocess

from support import ProgramTest, command


class Translation(ProgramTest):
    def setUp(self):
        super().setUp()
        self.log = self.train(
            optim="adam", learning_rate=0.02, end_epoch=4, precision="fp32", valid_src="src", valid_tgt="tgt"
        ).stdout

    def test_output_lines_follow_input_lines_under_every_batch_size(self):
        lines = (self.folder / "src").read_text().splitlines()[:40]
        lines[3::4] = [" \t"] * 10
        for beam_size in (1, 5):
            alone, *batched = (
                self.translate_to_json("\n".join(lines) + "\n", beam_size=beam_size, batch_size=size)
                for size in (1, 3, 64)
            )
            self.assertEqual([line["line"] for line in alone], list(range(1, 41)))
            self.assertEqual(
                [not line["hypotheses"][0]["text"] for line in alone], [not line.strip() for line in lines]
            )
            for output in batched:
                for one, other in zip(alone, output, strict=True):
                    self.assertEqual(one["hypotheses"][0]["text"], other["hypotheses"][0]["text"])
                    self.assertAlmostEqual(one["hypotheses"][0]["score"], other["hypotheses"][0]["score"], delta=1e-4)
        self.assertEqual(self.translate("").stdout, "")

    def test_reference_scores_give_the_validation_perplexity(self):
        lines = self.translate_to_json(src="src", tgt="tgt", beam_size=1)
        self.assertEqual(list(lines[0]), ["line", "hypotheses", "gold_score"])
        tokens = len((self.folder / "tgt").read_bytes().split()) + len(lines)
        logged = float(re.findall(r"Validation perplexity: (\S+)", self.log)[-1])
        self.assertAlmostEqual(math.exp(-sum(line["gold_score"] for line in lines) / tokens), logged, delta=0.006)

    def test_writing_to_a_file_logs_opennmts_lines(self):
        result = self.translate(src="src", tgt="tgt", output="out", max_sent_length=2, log_sentences=True)
        self.assertEqual(result.stdout, "")
        self.assertEqual({len(line.split()) for line in (self.folder / "out").read_bytes().splitlines()} - {1}, {2})
        for start in (
            "SENT 200: ",
            "GOLD 200: ",
            "GOLD SCORE: -",
            "PRED 200: ",
            "PRED AVG SCORE: -",
            "GOLD AVG SCORE: -",
        ):
            self.assertIn(f"INFO] {start}", result.stderr)
        self.assertIn("fp32", result.stderr)

    def test_an_overlong_line_is_translated_in_parts_with_a_warning(self):
        result = self.translate("a dog\n" + "cat " * 5000 + "\na cat\n")
        self.assertEqual(len(result.stdout.splitlines()), 3)
        self.assertIn("line 2: a sentence of 5000 tokens was translated in parts", result.stderr)

    def test_a_line_in_an_open_pipe_is_answered_at_once(self):
        arguments = command("nmt-translate", model="m_checkpoint.safetensors", log_level="ERROR")
        with subprocess.Popen(
            arguments, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as process:
            process.stdin.write(b"the dog sees a cat .\n")
            self.assertTrue(select.select([process.stdout], [], [], 60)[0])
            self.assertTrue(process.stdout.readline().strip())

    def test_a_mistake_is_named_and_costs_no_earlier_output(self):
        (self.folder / "out").write_text("earlier\n")
        for status, message, options in (
            (1, "cannot read missing", {"src": "missing"}),
            (1, "src is not a safetensors file", {"model": "src"}),
            (1, "src has 200 lines but out has 1", {"src": "src", "tgt": "out", "output": "new"}),
            (1, "a zero byte", {"src": "m_checkpoint.safetensors"}),
            (1, "No space left on device", {"src": "src", "output": "/dev/full"}),
            (2, "-output out would overwrite the input ./out", {"src": "./out"}),
            (2, "-profiler_output new would overwrite", {"output": "new", "profiler_output": "new"}),
            (2, "-save_config out would overwrite", {"src": "out", "output": "new", "save_config": "out"}),
            (2, "-beam_size takes", {"beam_size": 0}),
            (2, "-bleu_tokenize none needs -tgt", {"bleu_tokenize": "none"}),
            (2, "-profiler_depth 2 needs -profiler", {"profiler_depth": 2}),
            (2, "-profiler_trace_steps 9 needs -profiler_trace", {"profiler_trace_steps": 9}),
            (2, "-model is required", {"model": None}),
        ):
            with self.subTest(message):
                self.assertIn(message, self.translate(status=status, **{"output": "out"} | options).stderr)
                self.assertEqual((self.folder / "out").read_text(), "earlier\n")
                self.assertFalse((self.folder / "new").exists())

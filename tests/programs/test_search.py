"""nmt-translate's search options, ensembles and metrics, and nmt-export."""

import math
import re

from support import ProgramTest, command, read_safetensors

TEXT = "the dog sees a cat .\n\nmy small bees push six flowers at night .\n"


class TrainedTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.train(optim="adam", learning_rate=0.02, end_epoch=4, tgt_vocab_size=20)


class Search(TrainedTest):
    def test_n_best_gives_n_lines_for_every_input_line(self):
        lines = self.translate_to_json(TEXT, n_best=3)
        for line in lines[::2]:
            scores = [hypothesis["score"] for hypothesis in line["hypotheses"]]
            self.assertEqual((len(scores), scores), (3, sorted(scores, reverse=True)))
        texts = [hypothesis["text"] for line in lines for hypothesis in line["hypotheses"]]
        self.assertEqual(self.translate(TEXT, n_best=3).stdout.splitlines(), [*texts[:4], "", "", *texts[4:]])

    def test_unknown_words_follow_the_attention(self):
        line = self.translate_to_json(TEXT, output_attention=True, output_alignment=True, save_attention="weights")[2]
        best = line["hypotheses"][0]
        attended = [row.index(max(row)) for row in best["attention"]]
        self.assertEqual(best["alignment"], [[source, target] for target, source in enumerate(attended)])
        self.assertAlmostEqual(sum(best["attention"][0]), 1, delta=1e-4)
        block = (self.folder / "weights").read_text().split("\n\n")[2].splitlines()
        self.assertEqual(
            block[0], f"3 ||| {best['text']} ||| {best['score']:.6f} ||| {TEXT.splitlines()[2]} ||| 9 {len(attended)}"
        )
        self.assertEqual([list(map(float, row.split())) for row in block[1:]], best["attention"])

        self.assertIn("<unk>", best["tokens"])
        copies = [
            line["source_tokens"][j] if token == "<unk>" else None
            for token, j in zip(best["tokens"], attended, strict=True)
        ]
        word = next(filter(None, copies))
        (self.folder / "table").write_text(f"{word}|||first\n {word} ||| two words\r\n")
        expected = [
            "two words" if copy == word else copy or token for copy, token in zip(copies, best["tokens"], strict=True)
        ]
        self.assertEqual(
            self.translate(TEXT, replace_unk=True, phrase_table="table").stdout.splitlines()[2], " ".join(expected)
        )
        self.assertNotIn("<unk>", self.translate(TEXT, max_num_unks=0).stdout)

    def test_bleu_and_chrf_come_with_references(self):
        self.translate(src="src", output="own")
        self.assertIn("BLEU: 100.00 (tok:13a), chrF: 100.00", self.translate(src="src", tgt="own").stderr)
        self.assertRegex(
            self.translate(src="src", tgt="tgt", bleu_tokenize="none", precision="bf16").stderr,
            r"BLEU: \d?\d\.\d\d \(tok:none\)",
        )

    def test_an_ensemble_takes_the_mean_of_the_probabilities(self):
        self.train(save_model="other", tgt_vocab_size=20, rnn_type="GRU")
        both = ["m_checkpoint.safetensors", "other_checkpoint.safetensors"]
        (self.folder / "blank").write_text("\n")
        first, second, mean = (
            self.translate_to_json("a dog\n", model=model, tgt="blank")[0]["gold_score"] for model in (*both, both)
        )
        self.assertAlmostEqual(math.exp(mean) / (math.exp(first) + math.exp(second)), 0.5, delta=1e-5)
        self.train(save_model="larger", max_steps=1)
        self.assertIn(
            "target vocabularies differ",
            self.translate(status=1, model=[both[0], "larger_checkpoint.safetensors"]).stderr,
        )

    def test_contradictions_name_both_options(self):
        for options in (
            {"n_best": 6, "beam_size": 5},
            {"phrase_table": "src", "replace_unk": "false"},
            {"output_alignment": True, "output_format": "text"},
        ):
            self.assertLessEqual(set(options), set(re.findall(r"-(\w+)", self.translate(status=2, **options).stderr)))
        self.assertIn("src, line 1: expected", self.translate(status=1, replace_unk=True, phrase_table="src").stderr)


class Export(TrainedTest):
    def export(self, *epochs, status=0, **options):
        models = [f"m_epoch{epoch}.safetensors" if isinstance(epoch, int) else epoch for epoch in epochs]
        return self.execute(command("nmt-export", model=models, **{"output": "out"} | options, overwrite=True), status)

    def test_it_keeps_only_what_translation_needs(self):
        self.export(4)
        metadata, tensors = read_safetensors(self.folder / "out")
        self.assertEqual(
            tensors, {name: value for name, value in self.checkpoint()[1].items() if "optimizer" not in name}
        )
        self.assertFalse({"training", "train_src"} & {*metadata, *metadata["options"]})
        self.export(4, output="half", precision="bf16")
        values = sum(len(values) for _, values in tensors.values())
        self.assertAlmostEqual(
            (self.folder / "out").stat().st_size - (self.folder / "half").stat().st_size, 2 * values, delta=200
        )
        whole, half = (
            self.translate_to_json(model=name, src="src", tgt="tgt", beam_size=1)[0]["gold_score"]
            for name in ("out", "half")
        )
        self.assertAlmostEqual(half / whole, 1, delta=0.01)

    def test_several_checkpoints_give_their_mean(self):
        self.export(3, 4)
        third, fourth, mean = (
            read_safetensors(self.folder / name)[1]["generator.bias"][1]
            for name in ("m_epoch3.safetensors", "m_epoch4.safetensors", "out")
        )
        for a, b, actual in zip(third, fourth, mean, strict=True):
            self.assertAlmostEqual(actual, (a + b) / 2, delta=1e-6)
        self.train(save_model="other", tgt_vocab_size=20, rnn_size=8)
        self.assertIn("-rnn_size 8", self.export(4, "other_checkpoint.safetensors", status=1).stderr)
        self.assertIn("would overwrite", self.export("out", status=2).stderr)

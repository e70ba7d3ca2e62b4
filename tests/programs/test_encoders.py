"""The options of gnmt and pdbrnn. test_variants.py holds their maths to PyTorch."""

from support import ProgramTest, command


class Encoders(ProgramTest):
    def test_gnmt_needs_two_layers_of_an_even_size(self):
        self.assertIn("gnmt needs 2 -layers", self.train(2, encoder_type="gnmt", layers=1).stderr)
        self.assertIn("must be even, not 15", self.train(2, encoder_type="gnmt", rnn_size=15).stderr)
        self.assertIn("-brnn_merge concat needs", self.train(2, encoder_type="gnmt", brnn_merge="concat").stderr)
        self.train(encoder_type="gnmt")
        self.assertEqual(len(self.translate_to_json("a cat", output_alignment=True)), 1)

    def test_a_preset_gives_both_two_layers(self):
        for kind in ("gnmt", "pdbrnn"):
            self.assertIn("-layers 2", self.train(preset="fast", encoder_type=kind).stdout)

    def test_pdbrnn_without_a_reduction_is_dbrnn(self):
        self.train(pdbrnn=True, pdbrnn_reduction=1)
        self.train(dbrnn=True, save_model="plain")
        self.assertEqual(self.checkpoint()[1], self.checkpoint("plain")[1])
        self.assertIn("needs -encoder_type pdbrnn", self.train(2, pdbrnn_merge="sum").stderr)

    def test_pdbrnn_refuses_what_needs_attention_to_each_word(self):
        self.train(encoder_type="pdbrnn", uneven_batches=True)
        alone, together = (self.translate(src="src", max_sent_length=4, batch_size=size).stdout for size in (1, 30))
        self.assertEqual(alone, together)
        flags = dict.fromkeys(("replace_unk", "output_attention", "output_alignment"), True)
        for name, value in (flags | {"coverage_norm": 0.2, "save_attention": "weights"}).items():
            error = self.translate("a", 2, output_format="jsonl", **{name: value}).stderr
            self.assertRegex(error, f"-{name} .* pdbrnn")
        self.assertRegex(self.translate("the <b>cat</b> %s", protect=True, max_sent_length=4).stdout, "<b>.*</b>.*%s")
        export = command("nmt-export", model="m_checkpoint.safetensors", shortlist_src="src", shortlist_tgt="tgt")
        self.assertIn("pdbrnn", self.execute(export, 2).stderr)

"""The output of OpenNMT's tokeniser: joiners, the case feature and placeholders."""

from support import ProgramTest

LEARNS = {
    "optim": "adam",
    "learning_rate": 0.02,
    "end_epoch": 20,
    "start_decay_at": 15,
    "layers": 1,
    "rnn_size": 48,
    "dropout": 0,
    "encoder_type": "dbrnn",
}


class TokenisedText(ProgramTest):
    def learn(self, source, target, **options):
        self.write("src", f"{source}\n" * 100)
        self.write("tgt", f"{target}\n" * 100)
        self.train(**LEARNS | options)

    def test_case_joiners_and_values_are_restored(self):
        self.learn("in￨L ｟city：Rome｠￨N ￭!￨N", "ça￨C (￭￨N ｟city：Rom｠￭￨N )￨N wi￭￨U fi￨L")
        self.assertEqual(self.checkpoint()[0]["src_vocab"][4:], ["in", "｟city｠", "￭!"])
        source = "in￨L ￭｟city：new％0020york｠￨N ￭!￨N"
        self.assertEqual(self.translate(source).stdout, "ça￨C (￭￨N new￨N york￭￨N )￨N wi￭￨U fi￨L\n")
        self.assertEqual(self.translate(source, detokenize_output=True).stdout, "Ça (new york) WIfi\n")
        self.assertEqual(self.translate("in￨L ｟city｠￨N ￭!￨N", detokenize_output=True).stdout, "Ça (｟city｠) WIfi\n")

        self.write("reference", "ça￨L (￭￨N ｟city｠￭￨N )￨N wi￭￨U fi￨L")
        self.assertIn("BLEU: 100.00", self.translate(source, tgt="reference").stderr)
        self.assertIn("BLEU: 75.98", self.translate(source, tgt="reference", detokenize_output=True).stderr)

    def test_a_placeholder_is_one_token_among_subwords(self):
        self.learn(
            "see ｟url：a.example｠.",
            "｟url：a.example｠: voir (｟n：1｠)",
            subword_vocab_size=20,
            subword_byte_fallback="false",
        )
        self.assertEqual([word for word in self.checkpoint()[0]["src_vocab"] if "｟" in word], ["｟url｠"])
        self.assertEqual(self.translate("see ｟url：b.example：80｠.").stdout, "b.example：80: voir (｟n｠)\n")
        self.assertIn("lacks 'x', the value of the placeholder other", self.translate("｟other：x｠").stderr)

    def test_a_protected_placeholder_is_copied_and_never_becomes_markup(self):
        self.learn("see ｟url：a｠ now", "voir ｟url：a｠ là")
        tag, placeholder = '<a title="｟x：％0022％003E｠">', "｟url：％003Cscript％003E｠"
        result = self.translate(f"{tag}see</a> {placeholder} now", protect=True)
        self.assertEqual([result.stdout.count(part) for part in (tag, placeholder, "<")], [1, 1, 2], result.stdout)

    def test_each_sentence_of_a_line_has_its_own_values(self):
        self.learn("see ｟url：a｠ .", "voir ｟url：a｠ .")
        result = self.translate("see ｟url：one｠ . see ｟url：two!％0020Three｠ .", split_sentences=True)
        self.assertEqual(result.stdout, "voir one . voir two! Three .\n")
        self.assertNotIn("lacks", result.stderr)

    def test_terms_and_alignments_know_where_the_values_are(self):
        self.learn("see ｟url：a｠ now", "voir ｟url：a｠ là")
        self.write("terms", "url\tchien\nwiki\tchat\n")
        (line,) = self.translate_to_json("see ｟url：a％0020wiki｠ now", glossary="terms", output_alignment=True)
        self.assertEqual(line["hypotheses"][0]["text"], "voir a wiki là")
        sources = [source for source, _ in line["hypotheses"][0]["alignment"]]
        self.assertEqual((len(sources), sources[1]), (4, sources[2]))

    def test_a_feature_that_is_not_all_case_gets_a_warning(self):
        self.learn("a", "chat￨C noir￨X")
        self.assertIn("restores no case", self.translate("a", detokenize_output=True).stderr)

    def test_a_placeholder_must_close_within_its_token(self):
        self.train()
        self.assertEqual(len(self.translate("a\n｟a：b c｠").stdout.splitlines()), 2, "this model has no placeholders")
        self.write("src", "\n".join(["｟a｠", *self.lines("src")[1:]]))
        self.train()
        self.assertIn("line 2: the placeholder '｟a：b' does not close", self.translate("a\n｟a：b c｠", 1).stderr)
        self.write("tgt", "\n".join(["｟open"] * 3 + self.lines("tgt")[3:]))
        self.assertIn("tgt, line 1: the placeholder", self.train(1).stderr)

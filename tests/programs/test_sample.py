from support import ROOT, SAMPLE, ProgramTest, command


class Sample(ProgramTest):
    def test_the_files_are_what_the_grammar_writes(self):
        self.execute([ROOT / "tools/make-sample", "made"])
        files = sorted((self.folder / "made").iterdir())
        self.assertEqual(len(files), 6)
        for path in files:
            self.assertEqual(path.read_bytes(), (SAMPLE / path.name).read_bytes(), path.name)
        self.assertLess(sum(path.stat().st_size for path in files), 1_000_000)

    def test_nine_in_ten_held_out_sentences_are_translated_exactly(self):
        train, valid, test = (
            set((SAMPLE / f"{split}.en").read_bytes().splitlines()) for split in ("train", "valid", "test")
        )
        self.assertFalse(test & (train | valid))

        self.execute(command("nmt-train", config="configs/sample.yaml", save_model=self.folder / "m"), cwd=ROOT)
        output = self.translate(src=SAMPLE / "test.en").stdout.splitlines()
        references = (SAMPLE / "test.fr").read_text(encoding="utf-8").splitlines()
        exact = sum(ours == reference for ours, reference in zip(output, references, strict=True))
        self.assertGreaterEqual(exact / len(references), 0.9)

from support import BIN, ROOT, SAMPLE, ProgramTest


class Sample(ProgramTest):
    def test_the_files_are_what_the_grammar_writes(self):
        self.execute([ROOT / "tools/make-sample", "made"])
        files = sorted((self.folder / "made").iterdir())
        self.assertEqual(len(files), 6)
        for path in files:
            self.assertEqual(path.read_bytes(), (SAMPLE / path.name).read_bytes(), path.name)
        self.assertLess(sum(path.stat().st_size for path in files), 1_000_000)

    def test_the_demo_fits_two_screens_and_translates_nine_in_ten_exactly(self):
        train, valid, test = (
            set((SAMPLE / f"{split}.en").read_bytes().splitlines()) for split in ("train", "valid", "test")
        )
        self.assertFalse(test & (train | valid))

        (self.folder / "bin").symlink_to(BIN)
        shown = self.execute([ROOT / "tools/demo", self.folder]).stdout
        self.assertLessEqual(len(shown.splitlines()), 64)
        self.assertRegex(shown, "(?s)Epoch 8 .*  decoder .*The largest cost is .*Translation: ")
        output = (self.folder / "demo/test.fr").read_text(encoding="utf-8").splitlines()
        references = (SAMPLE / "test.fr").read_text(encoding="utf-8").splitlines()
        exact = sum(ours == reference for ours, reference in zip(output, references, strict=True))
        self.assertGreaterEqual(exact / len(references), 0.9)
        self.assertIn(f"{exact} of {len(references)} held-out", shown)

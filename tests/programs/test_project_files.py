from support import BIN, ROOT, ProgramTest, command


class ProjectFiles(ProgramTest):
    def test_the_reference_pages_are_current(self):
        for program in ("nmt-train", "nmt-translate", "nmt-profile", "nmt-export", "nmt-bench"):
            page = (ROOT / f"docs/{program}.md").read_text()
            self.assertEqual(
                self.execute(command(program, md=True)).stdout, page, f"run: {program} -md > docs/{program}.md"
            )
            self.assertIn("-config", self.execute(command(program, h=True)).stdout)
            self.assertIn("Back ends:", self.execute(command(program, version=True)).stdout)

    def test_the_profiler_librarys_example_builds_alone(self):
        example = (ROOT / "docs/profiler-library.md").read_text().split("```cpp")[1].split("```")[0]
        (self.folder / "main.cc").write_text(example)
        library = BIN.parent / "src/profiler/libnmt_profiler.a"
        self.execute(["c++", "-std=c++20", "-pthread", "-I", ROOT / "src", "main.cc", library, "-o", "example"])
        self.assertRegex(self.execute(["./example"]).stdout, r"\nsolve .*\n  product .* 2 ")

    def test_every_configuration_trains(self):
        configurations = sorted((ROOT / "configs").glob("*.yaml"))
        self.assertGreaterEqual(len(configurations), 5)
        for path in configurations:
            with self.subTest(path.name):
                self.assertIn(
                    "Iteration 1/",
                    self.train(config=path, valid_src="src", valid_tgt="tgt", max_steps=1, word_vec_size=16).stdout,
                )

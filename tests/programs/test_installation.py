import os

from support import BIN, ROOT, ProgramTest

CMAKE = os.environ.get("NMT_TEST_CMAKE", "cmake")


def listing(page, language):
    return (ROOT / "docs" / page).read_text().split(f"```{language}")[1].split("```")[0]


class Installation(ProgramTest):
    def test_a_moved_installation_trains_and_the_manuals_projects_build_against_it(self):
        self.execute([CMAKE, "--install", BIN.parent, "--prefix", self.folder / "first"])
        prefix = (self.folder / "first").rename(self.folder / "a prefix")
        log = self.execute([prefix / "bin/nmt-train", "-demo", "-max_steps", "40"]).stdout
        self.assertIn(f"{prefix.resolve()}/share/nmt/data/sample/train.en", log)
        if (BIN.parent / "lib/libnmt-cuda.so").exists():
            self.assertNotIn("CUDA module", self.execute([prefix / "bin/nmt-train", "-version"]).stdout)

        (self.folder / "CMakeLists.txt").write_text(listing("guides/installing.md", "cmake"))
        (self.folder / "translate.cc").write_text(listing("guides/installing.md", "cpp"))
        (self.folder / "solve.cc").write_text(listing("reference/profiler-library.md", "cpp"))
        self.execute([CMAKE, "-B", "outside", f"-DCMAKE_PREFIX_PATH={prefix}"])
        self.execute([CMAKE, "--build", "outside", "-j", "2"])
        self.assertRegex(self.execute(["outside/solve"]).stdout, r"\nsolve .*\n  product .* 2 ")
        self.assertRegex(self.profile_tool("compare", "solve.json", "solve.json").stdout, r"\n  product .* 1.00x")

        model, sentences = "sample_checkpoint.safetensors", ["the cat sees\u00a0a dog .", "", "a red apple"]
        expected = self.translate("\n".join(sentences), model=model).stdout
        self.assertEqual(self.execute(["outside/translate", model, *sentences]).stdout, expected)
        self.assertIn("cannot read absent", self.execute(["outside/translate", "absent"], 1).stderr)

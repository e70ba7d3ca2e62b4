import shutil

from support import BIN, ROOT, ProgramTest, command


class ProjectFiles(ProgramTest):
    def test_the_reference_pages_are_current(self):
        programs = [path.name for path in BIN.glob("nmt-*")]
        self.assertGreaterEqual(len(programs), 6)
        for program in programs:
            page = (ROOT / f"docs/reference/{program}.md").read_text()
            self.assertEqual(
                self.execute(command(program, md=True)).stdout,
                page,
                f"run: {program} -md > docs/reference/{program}.md",
            )
            self.assertIn("-config", self.execute(command(program, h="all")).stdout)
            self.assertIn("Back ends:", self.execute(command(program, version=True)).stdout)

    def test_the_layer_check_refuses_an_include_of_a_layer_that_is_not_used(self):
        source = shutil.copytree(ROOT / "src", self.folder / "copy")
        self.execute([ROOT / "tools/check-layers", source])
        for file, header in (
            ("nmt/text/vocabulary.h", "nmt/model/model.h"),
            ("nmt/train/trainer.cc", "nmt/programs/program.h"),
            ("nmt/device/device.cc", "nmt/text/vocabulary.h"),
            ("nmt/programs/program.cc", "nmt/programs/train/signals.h"),
            ("nmt/programs/program_log.cc", "train/signals.h"),
            ("nmt/model/model.cc", "kernels/gpu/module.h"),
            ("nmt/job/train.cc", "kernels/cpu/cpu_backend.h"),
            ("nmt/io/file.cc", "../job/train.h"),
            ("kernels/backend.cc", "nmt/base/errors.h"),
            ("profiler/tree.cc", "kernels/matrix.h"),
        ):
            (source / file).write_text(f'#include "{header}"\n')
            self.assertRegex(self.execute([ROOT / "tools/check-layers", source], 1).stderr, f"{file}:1: .* {header}")

    def test_every_configuration_trains(self):
        configurations = sorted((ROOT / "configs").glob("*.yaml"))
        self.assertGreaterEqual(len(configurations), 5)
        for path in configurations:
            with self.subTest(path.name):
                self.assertIn(
                    "Iteration 1/",
                    self.train(config=path, valid_src="src", valid_tgt="tgt", max_steps=1, word_vec_size=16).stdout,
                )

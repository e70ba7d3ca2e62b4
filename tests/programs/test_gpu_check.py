"""tools/gpu-check from its unpacked bundle, on the emulated GPU."""

import os
import re
import shutil
import signal
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path
from unittest import mock

from support import BIN, ROOT, SAMPLE, ProgramTest
from test_emulated_gpu import HAS_CUDNN, MODULES

BUNDLE = [ROOT / "tools/gpu-check", "--build", BIN.parent, "--bundle", "check.tar.gz"]

# This trainer answers -version as the real one does, and otherwise ignores the signal that asks it to stop.
HUNG_TRAINER = """#!/bin/sh
[ "$1" = -version ] && exec "$0-real" -version
trap '' TERM
echo "the trainer hangs here"
touch hanging
while true; do sleep 1; done
"""

# The test conformance-emulated-gpu runs every suite, so these tests of the check itself leave out the two slowest.
FEWER_SUITES = """#!/bin/sh
case "$2" in --gtest_filter=Conformance/*) exec "$0-real" "$1" "$2-*/WholeNetwork.*:*/Generator.*";; esac
exec "$0-real" "$@"
"""


class GpuCheck(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        home = Path(folder.name)
        for side, language in (("src", "en"), ("tgt", "fr")):
            shutil.copy(SAMPLE / f"train.{language}", home / f"{side}-train.txt")
            shutil.copy(SAMPLE / f"valid.{language}", home / f"{side}-val.txt")
        subprocess.run([*BUNDLE, "--corpus", home], cwd=home, check=True, capture_output=True)
        cls.archive = home / "check.tar.gz"
        shutil.unpack_archive(cls.archive, home)
        cls.bundle = home / "nmt-gpu-check"

    def check(self, *arguments, status=0):
        # One thread leaves the other core to the test that runs beside this one.
        with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
            printed = self.execute([self.bundle / "tools/gpu-check", "--out", "out", *arguments], status).stdout
        self.assertEqual(printed, self.summary())
        return printed

    def summary(self):
        self.assertEqual(sorted(path.name for path in (self.folder / "out").iterdir()), ["logs.tar.gz", "summary.txt"])
        return (self.folder / "out/summary.txt").read_text()

    def log(self, name):
        with tarfile.open(self.folder / "out/logs.tar.gz") as archive:
            return archive.extractfile(f"logs/{name}.log").read().decode()

    def replace(self, name, script):
        program = self.bundle / "build/bin" / name
        real = program.rename(program.with_name(f"{name}-real"))
        self.addCleanup(real.rename, program)
        program.write_text(script)
        program.chmod(0o755)

    def test_the_whole_check_passes(self):
        self.replace("unit-tests", FEWER_SUITES)
        summary = self.check()
        steps = ["gradients", "conformance-cuda_bf16", "streams-and-graphs", "table-gpu-profiled", "perplexity-gpu"]
        steps += ["perplexity-gpu-no-graphs", "steps-adam", "steps-adadelta", "beam-scores", "beam-texts"]
        steps += ["calibrate", "predict-calibration", "error-calibration"]
        for step in steps + (["perplexity-gpu-cudnn"] if HAS_CUDNN else []):
            self.assertIn(f"PASS     {step}\n", summary)
        self.assertLess(summary.index("table-gpu-profiled"), summary.index("conformance-"))
        self.assertRegex(summary, r"Between -batch_size 1 and 256, 0 of 8 translations differ, and \d scores")
        self.assertIn("emulated: no times", summary)
        self.assertRegex(summary, r"\n0 checks failed")
        self.assertRegex(self.log("table-gpu-profiled"), r"criterion")
        self.assertRegex(self.log("error-calibration"), r"calibration \(predicted\) (takes|is) .* gpu")

    def test_the_bundle_is_small_and_brings_every_library_but_the_c_runtime(self):
        self.assertLess(self.archive.stat().st_size, 50_000_000)
        libraries = self.bundle / "build/lib"
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=f"{libraries}:{libraries}/runtime"):
            found = re.findall(r"(\S+) => (\S+)", self.execute(["ldd", *(self.bundle / "build/bin").iterdir()]).stdout)
        outside = {name.split(".")[0] for name, path in found if not path.startswith(str(libraries))}
        self.assertLessEqual(outside, {"libc", "libm", "libdl", "librt", "libpthread"})

    def test_the_smoke_check_starts_with_the_table_and_shows_why_a_wrong_kernel_fails_it(self):
        self.replace("unit-tests", FEWER_SUITES)
        with mock.patch.dict(os.environ, NMT_CUDA_MODULE=str(MODULES / "libmutant-wrong-gate-order.so")):
            summary = self.check("--smoke", "--seconds", "540", status=1)
        steps = re.findall(r"^(?:PASS|FAIL) +(\S+)", summary, re.MULTILINE)
        self.assertEqual(steps[:4], ["train-gpu", "train-gpu-profiled", "project-cpu", "table-gpu-profiled"])
        self.assertRegex(self.log("table-gpu-profiled"), r"(?s)CPU +GPU.*criterion.*projected +measured")
        self.assertRegex(summary, r"FAIL +gradients\n( {11}.*\n)+")
        self.assertIn("FAIL     conformance-Layers-cuda_bf16\n", summary)
        self.assertIn("PASS     conformance-Rows-cuda_bf16\n", summary)

    def test_a_trainer_that_ends_well_with_wrong_numbers_fails_it(self):
        self.replace(
            "nmt-train",
            '#!/bin/sh\ncase "$*" in *"-gpuid 1"*) exec "$0-real" "$@" -seed 7;; esac\nexec "$0-real" "$@"\n',
        )
        summary = self.check("--published", "2x500-50k", status=1)
        self.assertIn("PASS     train-gpu-2x500-50k\n", summary)
        self.assertNotIn("4x1000", summary)
        self.assertRegex(summary, r"FAIL +perplexity-2x500-50k\n +1 values; the furthest is")

    def test_a_hung_trainer_is_killed_and_the_logs_are_kept(self):
        self.replace("nmt-train", HUNG_TRAINER)
        summary = self.check("--published", "--seconds", "9", status=1)
        self.assertRegex(summary, r"TIMEOUT +train-gpu-4x1000-100k\n +the trainer hangs here\n")
        self.assertIn("s were over before this step", summary)
        self.assertIn("the trainer hangs here", self.log("train-gpu-4x1000-100k"))

    def test_a_check_that_is_stopped_leaves_its_summary_and_logs(self):
        self.replace("nmt-train", HUNG_TRAINER)
        command = [self.bundle / "tools/gpu-check", "--out", "out", "--published"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as check:
            while not (self.folder / "hanging").exists() and check.poll() is None:
                time.sleep(0.1)
            check.terminate()
        self.assertEqual(check.returncode, 128 + signal.SIGTERM)
        self.assertRegex(self.summary(), r"STOPPED +by signal 15\n1 checks failed")
        self.assertIn("the trainer hangs here", self.log("train-gpu-4x1000-100k"))

    def test_only_one_suite_runs_if_asked(self):
        summary = self.check("--only", "Update")
        self.assertIn("PASS     conformance-Update-cuda_bf16\n", summary)
        self.assertNotIn("train-", summary)
        self.assertIn("no conformance suite matches 'Updates'", self.check("--only", "Updates", status=1))

    def test_it_needs_a_gpu_and_a_bundle_needs_its_corpus(self):
        with mock.patch.dict(os.environ, NMT_CUDA_MODULE="", CUDA_VISIBLE_DEVICES=""):
            self.assertIn("No GPU is usable", self.check(status=1))
        self.assertIn("has no none/src-train.txt", self.execute([*BUNDLE, "--corpus", "none"], 2).stderr)

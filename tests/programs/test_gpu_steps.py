"""What only a real GPU reaches: steps of tools/gpu-check, with stand-ins for its tools, and the CUDA image."""

import os
import re

from support import ROOT, ProgramTest

# These are the variables that tools/gpu-check and its first steps set for the others.
PRELUDE = """
set -euo pipefail
out=out seconds=540 build=. opencl='' tests=(env) ours=(env) text=(src tgt src tgt)
for part in runner machine results; do source "$0/tools/gpu-check-parts/$part.sh"; done
touch "$logs/version.log" "$work/trained"
"""

# In batches of one sentence, this translator changes the second text, and the second and third scores.
TRANSLATOR = r"""
output=$(echo "$*" | sed 's/.*-output \([^ ]*\).*/\1/')
case "$*" in *"-batch_size 1 "*) set -- a -1 x -2.5 c -3.5;; *) set -- a -1 b -2 c -3;; esac
printf '{"hypotheses":[{"text":"%s","score":%s}]}\n' "$@" >"$output"
"""


class GpuSteps(ProgramTest):
    def stand_in(self, name, script):
        (self.folder / "bin").mkdir(exist_ok=True)
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def step(self, name, status=0):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        return self.execute(["bash", "-c", PRELUDE + name, ROOT], status, env=os.environ | {"PATH": path}).stdout

    def test_calls_that_libraries_fail_on_purpose_do_not_fail_the_sanitizer(self):
        self.stand_in("compute-sanitizer", 'case "$*" in *"--report-api-errors no"*) exit 0;; esac; exit 1')
        self.assertEqual(self.step("check_under_sanitizer").count("PASS     sanitizer-"), 3)

    def test_a_sanitizer_that_runs_out_of_time_fails_only_if_it_has_found_something(self):
        found = 'case "$*" in *memcheck*) echo "========= Invalid __global__ read of size 4 bytes";; esac'
        self.stand_in("compute-sanitizer", found + "; exit 124")
        self.assertEqual(
            re.findall(r"(\w+) +sanitizer-(\w+)", self.step("check_under_sanitizer")),
            [("TIMEOUT", "memcheck"), ("SKIP", "racecheck"), ("SKIP", "initcheck")],
        )

    def test_the_first_load_of_cublas_may_take_two_minutes(self):
        self.stand_in("timeout", 'case "$*" in *-version) echo "given $3 s";; esac')
        self.assertIn("given 120 s", self.step("find_gpu", 1))

    def test_what_batching_changes_is_counted_and_fails_nothing(self):
        self.write("src", "a\nb\nc\n")
        self.stand_in("nmt-translate", TRANSLATOR)
        self.assertIn(
            "1 of 3 translations differ, and 2 scores.\n0 checks failed", self.step("count_changes_by_batching")
        )

    def test_the_cuda_image_drops_the_entry_point_that_prints_a_banner(self):
        (stage,) = (stage for stage in (ROOT / "Dockerfile").read_text().split("\nFROM ") if " AS cuda\n" in stage)
        self.assertIn("\nENTRYPOINT []\n", stage)

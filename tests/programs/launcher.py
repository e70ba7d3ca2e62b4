"""Runs nmt-train under the real mpirun, with its processes talking over loopback."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from support import TINY, ProgramTest, command

SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}
OPTIONS = {"precision": "fp32", "threads": 1, "uneven_batches": True, "valid_src": "src", "valid_tgt": "tgt"}


def mpirun(processes, **options):
    options = TINY | OPTIONS | {"save_model": "m", "end_epoch": 1, "overwrite": True} | options
    launcher = [os.environ.get("NMT_TEST_MPIRUN", "mpirun"), "--oversubscribe", "--bind-to", "none"]
    return [*launcher, "-n", str(processes), *command("nmt-train", **options)]


def logged_scores(log):
    return [float(value) for value in re.findall(r"(?:Perplexity|perplexity:|BLEU:|chrF:) (\S+)", log)]


class LauncherTest(ProgramTest):
    def train_together(self, processes, status=0, **options):
        return self.execute(mpirun(processes, **options), status, env=os.environ | SETTINGS)

    def start_together(self, processes, **options):
        """A long run once it has logged an update, with the process ids of its ranks."""
        run = subprocess.Popen(
            mpirun(processes, end_epoch=0, report_every=1, **options),
            cwd=self.folder,
            env=os.environ | SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(run.stdout.close)
        self.addCleanup(run.wait)
        self.addCleanup(run.terminate)
        self.wait_for(run, "Iteration")
        return run, ranks_of(run.pid)

    def assert_matches_one_process(self, processes, together=None, **options):
        """Against one process that takes as many batches in an update. Returns the log of the several."""
        log = self.train_together(processes, **options | (together or {})).stdout
        batches = processes * options.get("accum_count", 1)
        alone = self.train(**OPTIONS | options | {"save_model": "alone", "accum_count": batches}).stdout
        for actual, expected in zip(logged_scores(log), logged_scores(alone), strict=True):
            self.assertAlmostEqual(actual, expected, delta=0.011)
        self.assert_close_tensors("m", "alone")
        return log

    def assert_close_tensors(self, prefix, other):
        tensors = self.checkpoint(prefix)[1]
        for name, (_, values) in self.checkpoint(other)[1].items():
            self.assertTrue(all(abs(a - b) < 1e-5 for a, b in zip(tensors[name][1], values, strict=True)), name)


def ranks_of(launcher):
    ranks = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{launcher}\n" in (process / "status").read_text():
                rank = re.search(rb"OMPI_COMM_WORLD_RANK=(\d+)", (process / "environ").read_bytes())
                ranks[int(rank[1])] = int(process.name)
    return ranks

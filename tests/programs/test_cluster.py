"""Runs nmt-train on the hosts of tools/test-cluster, which share no files."""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile

from launcher import OPTIONS, LauncherTest
from support import ROOT, TINY, command, read_safetensors

TOOL = [sys.executable, str(ROOT / "tools/test-cluster")]
UNAVAILABLE = 77
SLOW = {"rnn_size": 64, "end_epoch": 3, "report_every": 1, "save_every": 3, "valid_src": None, "valid_tgt": None}


@functools.cache
def lack_of_hosts():
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run([*TOOL, "--folder", folder, "--", "true"], capture_output=True, text=True, check=False)
    return result.stderr.strip() if result.returncode == UNAVAILABLE else ""


class ClusterTest(LauncherTest):
    def setUp(self):
        if lack_of_hosts():
            self.skipTest(lack_of_hosts())
        super().setUp()
        for host in ("host1", "host2"):
            (self.folder / host).mkdir()
        for name in ("src", "tgt"):
            self.write(f"host1/{name}", (self.folder / name).read_text())

    def on_hosts(self, *cluster, status=0, **options):
        """Each rank's errors go to a file of its host, since a host that is cut off cannot pass them on."""
        program = command("nmt-train", **TINY | OPTIONS | {"save_model": "m", "end_epoch": 1} | options)
        ranks = ["sh", "-c", 'exec "$0" "$@" 2> errors', *program]
        words = [*TOOL, "--folder", self.folder, "--report", "report.json", *cluster, "--", *ranks]
        result = subprocess.run(
            list(map(str, words)), cwd=self.folder, capture_output=True, text=True, timeout=60, check=False
        )
        self.assertEqual(result.returncode != 0, status != 0, result.stderr + self.errors(1) + self.errors(2))
        return result

    def errors(self, host):
        return (self.folder / f"host{host}/errors").read_text()


class Files(ClusterTest):
    def test_the_first_host_alone_needs_the_files(self):
        self.write("host1/run.yaml", "optim: adadelta\n")
        log = self.on_hosts("--ms", 0.2, config="run.yaml").stdout
        self.assertIn("rank 1 on host2: CPU", log)
        self.train(**OPTIONS, save_model="alone", accum_count=2, optim="adadelta")
        self.assert_close_tensors("host1/m", "alone")
        self.assertEqual([path.name for path in (self.folder / "host2").iterdir()], ["errors"])

    def test_every_stage_of_a_run_and_its_resumption(self):
        self.write("host1/mono", "\n".join(line[::-1] for line in self.lines("tgt")[:50]))
        options = {"mono_tgt": "mono", "ensemble": 2, "split_generator": True, "resume": True}
        self.on_hosts(max_steps=3, **options)
        self.write("host2/m_checkpoint.safetensors", "An old file of this name is not the run's.")
        self.assertIn("as an ensemble of 2", self.on_hosts(max_steps=0, **options).stdout)

    def test_a_host_with_another_corpus_is_named(self):
        self.write("host2/tgt", (self.folder / "src").read_text())
        self.on_hosts(status=1)
        self.assertIn("rank 0 on host1 and rank 1 on host2 differ in their", self.errors(1) + self.errors(2))


class Cores(ClusterTest):
    def test_a_rank_takes_all_the_cores_of_its_host(self):
        alone = re.search(r"Back end: (.*)", self.train(**OPTIONS | {"threads": None}).stdout)[1]
        log = self.on_hosts("--cpus", len(os.sched_getaffinity(0)), threads=None, max_steps=1).stdout
        self.assertIn(f"rank 1 on host2: {alone}", log)


class Faults(ClusterTest):
    def assert_resumes(self, *fault, **options):
        options |= SLOW | {"comm_timeout": 3, "resume": True, "optim": "adam"}
        self.on_hosts(save_model="unbroken", **options)
        result = self.on_hosts("--mbits", 50, *fault, "--after", "Iteration 5/", status=1, **options)
        errors = [result.stderr, self.errors(1), self.errors(2)]
        for host in self.read_json("report.json").values():
            self.assertLess(host["seconds_after_fault"], 30, "the default timeout is minutes")
        self.assertLess(self.checkpoint("host1/m")[0]["training"]["epoch"], 3)
        self.on_hosts(**options)
        self.assertEqual(self.checkpoint("host1/m")[1], self.checkpoint("host1/unbroken")[1])
        return errors

    def test_a_link_goes_down(self):
        _, first, second = self.assert_resumes("--cut", 2, split_generator=True)
        self.assertIn("rank 1 on host2 did not answer", first)
        self.assertIn("rank 0 on host1 did not answer", second)

    def test_a_link_that_goes_down_after_training_ends_the_ranks_too(self):
        self.write("host1/long", (self.folder / "src").read_text() * 3)
        options = {"tune_search": "mbr", "valid_src": "long", "valid_tgt": "long", "comm_timeout": 1}
        self.on_hosts("--cut", 2, "--after", "Search is tuned", status=1, **options)
        self.assertIn("rank 0 on host1 did not answer", self.errors(2))
        self.assertIn("search", read_safetensors(self.folder / "host1/m_best.safetensors")[0])

    def test_a_host_is_killed(self):
        launcher, first, _ = self.assert_resumes("--kill", 2)
        self.assertIn("host2", launcher + first)


class Profile(ClusterTest):
    def test_the_record_has_the_bytes_that_crossed_the_link_and_its_rate(self):
        self.on_hosts("--mbits", 100, profiler_output="record.json", **SLOW)
        record = self.read_json("host1/record.json")
        self.assertEqual(record["hosts"], 2)
        self.assertLess(
            8 * record["hardware"]["link"]["bytes_per_second"], 150e6, "a link cannot be much faster than it is shaped"
        )
        self.on_hosts(overwrite=True, **SLOW)
        counted = sum(7 * epoch["update_bytes"] for epoch in record["epochs"])
        predicted = self.execute(
            [*command("nmt-profile", hosts=2, format="json"), "predict", "host1/record.json"]
        ).stdout
        self.assertAlmostEqual(json.loads(predicted)["epochs"][0]["update_bytes"] * 21 / counted, 1, delta=0.05)
        self.assertAlmostEqual(self.read_json("report.json")["host2"]["sent_bytes"] / counted, 1.03, delta=0.04)

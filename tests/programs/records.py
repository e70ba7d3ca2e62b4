"""Profile records with chosen figures, so that no test of nmt-profile depends on the machine's speed."""

import json

from support import ProgramTest

HARDWARE = {
    "processor": "A CPU",
    "precision": "fp32",
    "threads": 2,
    "peak_flops": 1e9,
    "bytes_per_second": 1e8,
    "step_seconds": 1e-3,
}


def node(name, seconds, children=(), **work):
    totals = {key: sum(child[key] for child in children) for key in ("operations", "bytes", "steps", "weight_bytes")}
    return {"name": name, "seconds": seconds, "thread_seconds": 2 * seconds, "children": list(children)} | totals | work


def training(seconds=100):
    """On HARDWARE the generator needs 20 s of compute, the optimiser 8 s of memory, the encoder 3 s of latency."""
    unit = seconds / 100
    generator = node("generator", 60 * unit, operations=20e9, bytes=4e8, weight_bytes=2e8, steps=10)
    return node(
        "train",
        seconds,
        [
            node("batching", 2 * unit),
            node("encoder", 20 * unit, [node("recurrence", 20 * unit, operations=1e9, bytes=1e8, steps=3000)]),
            node("decoder", 60 * unit, [node("bwd", 60 * unit, [generator])]),
            node("optimizer", 10 * unit, bytes=8e8, steps=20),
            node("waiting", 8 * unit),
        ],
    )


class RecordTest(ProgramTest):
    def record(self, name, seconds=100, hardware=None, run=None, **epoch):
        work = {"batches": 10, "sentences": 640, "source_tokens": 900, "target_tokens": 1000}
        epoch = {"epoch": 1, "tree": [training(seconds)], "cpu_seconds": 2 * seconds} | work | epoch
        record = {"format": "nmt-profile", "format_version": 1, "program": "nmt-train", "epochs": [epoch]}
        self.write(f"{name}.json", json.dumps(record | {"hardware": HARDWARE | (hardware or {})} | (run or {})))
        return f"{name}.json"

    def findings(self, file):
        return [line[2:] for line in self.profile_tool("show", file).stdout.splitlines() if line.startswith("- ")]

    def compared(self, *files, **options):
        return json.loads(self.profile_tool("compare", *files, format="json", **options).stdout)

    def exported(self, file):
        return json.loads(self.profile_tool("export", file, format="json").stdout)

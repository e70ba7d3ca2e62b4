"""Traces in the form of torch.profiler's, with chosen times in microseconds."""

import json
from collections import Counter

from records import RecordTest

BACKWARD = "autograd::engine::evaluate_function: "


def event(category, name, start, duration, thread=1, process=100, **arguments):
    times = {"ts": start, "dur": duration}
    return {"ph": "X", "cat": category, "name": name, "pid": process, "tid": thread, **times, "args": arguments}


def annotation(name, start, duration, thread=1):
    return event("user_annotation", name, start, duration, thread)


def operator(name, start, duration, thread=1, sequence=None):
    numbers = {"Sequence number": sequence, "Fwd thread id": int(name.startswith(BACKWARD))}
    return event("cpu_op", name, start, duration, thread, **({} if sequence is None else numbers))


def launched(name, at, start, duration, thread=1, stream=7, category="kernel"):
    """Returns a launch and its work. The launch's time is their correlation."""
    return [
        event("cuda_runtime", "cudaLaunchKernel", at, 1, thread, correlation=at),
        event(category, name, start, duration, stream, process=2, correlation=at, device=2),
    ]


def training_step(start=0, speed=1):
    """Returns a GPU's step under nmt.torch. Its encoder has 30, its decoder 60, and its generator and loss 110."""
    events = []
    modules = [("encoder.rnn", "aten::lstm", 10), ("decoder", "aten::bmm", 20), ("generator", "aten::addmm", 30)]
    for index, (module, name, work) in enumerate([*modules, (None, "aten::cross_entropy_loss", 20 / 3)]):
        at, back = start + 100 * index, start + 900 - 100 * index
        events += [annotation(f"nmt.module: {module}", at, 50)] if module else []
        events += [operator(name, at + 1, 20, sequence=at), *launched("gemm", at + 2, at + 5, work / speed)]
        events += [operator(f"{BACKWARD}Backward0", back, 20, thread=2, sequence=at)]
        events += launched("gemm", back + 2, back + 5, 2 * work / speed, thread=2)
    return events


class TraceTest(RecordTest):
    def trace(self, name, events, **fields):
        devices = [{"id": 0, "name": "Another GPU"}, {"id": 2, "name": "A GPU"}]
        self.write(name, json.dumps({"deviceProperties": devices, **fields, "traceEvents": events}, indent=1))
        return name

    def stacks(self, *files, **options):
        """Returns the microseconds of each folded stack."""
        lines = self.profile_tool("export", *files, format="folded", **options).stdout.splitlines()
        return Counter({stack: int(time) for stack, time in (line.rsplit(" ", 1) for line in lines)})

"""nmt's models as PyTorch modules, and profiles of any PyTorch model in a tree that compares with nmt's."""

from __future__ import annotations

import json
import re
import tempfile
import threading
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

import torch

from . import _native
from ._calls import StrPath
from ._errors import Error
from ._profiles import Profile, read_profile
from ._torch_model import Model, load
from ._torch_network import Batch

__all__ = ["Batch", "Model", "ModelProfile", "load", "profile"]

# The reader of traces knows a module's range by this prefix, and the model's own code by this name.
_PREFIX = "nmt.module: "
_OWN_CODE = "(model)"


def _unwrapped(model: torch.nn.Module) -> torch.nn.Module:
    while isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        model = model.module
    return model


class _OpenRanges(threading.local):
    def __init__(self) -> None:
        self.stack: list[tuple[str, Any]] = []


def _node_path(path: str) -> str:
    """Return a module's place in the tree. The output layer stands beside the decoder, even if the decoder owns it."""
    return re.sub(r"^decoder\.(?=(generator|criterion)(\.|$))", "", path.removeprefix("_orig_mod.")) or _OWN_CODE


def _shared_levels(path: str, other: str) -> int:
    pairs = zip(path.split("."), other.split("."), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


class _ModuleRanges:
    """Puts a range with a module's path around each of its forward calls."""

    def __init__(self, model: torch.nn.Module) -> None:
        self._open = _OpenRanges()
        self._paths: dict[torch.nn.Module, list[str]] = {}
        for path, module in model.named_modules(remove_duplicate=False):
            # TorchScript takes no hooks, so its modules count under the one that calls them.
            if not isinstance(module, torch.jit.ScriptModule):
                self._paths.setdefault(module, []).append(_node_path(path))
        self._hooks = [module.register_forward_pre_hook(self._enter, prepend=True) for module in self._paths]
        # Gradient checkpointing ends its recomputation by raising an exception inside a module.
        self._hooks += [module.register_forward_hook(self._leave, always_call=True) for module in self._paths]

    def __deepcopy__(self, memo: object) -> _ModuleRanges:
        return self  # A copy of the model takes its hooks along, which then do nothing.

    def _enter(self, module: torch.nn.Module, *_: object) -> None:
        if module not in self._paths:
            return
        # A module that several others share takes the path that is nearest to its caller's.
        caller = self._open.stack[-1][0] if self._open.stack else ""
        path = max(self._paths[module], key=lambda path: _shared_levels(path, caller))
        opened = torch.profiler.record_function(_PREFIX + path)
        opened.__enter__()
        self._open.stack.append((path, opened))

    def _leave(self, module: torch.nn.Module, *_: object) -> None:
        if module in self._paths and self._open.stack:
            self._open.stack.pop()[1].__exit__(None, None, None)

    def close(self) -> None:
        for hook in self._hooks:
            hook.remove()
        self._paths.clear()


class ModelProfile(Profile):
    """Records while its `with` block runs, and is an ordinary `Profile` afterwards."""

    def __init__(self, model: torch.nn.Module, name: str, trace: StrPath | None) -> None:
        self._model, self._name, self._trace = _unwrapped(model), name, trace
        self._work = {"batches": 0, "source_tokens": 0, "target_tokens": 0}

    def count(self, *, source_tokens: int = 0, target_tokens: int = 0) -> None:
        """Count one batch, without padding. With target tokens, runs of different lengths compare per token."""
        self._work["batches"] += 1
        self._work["source_tokens"] += int(source_tokens)
        self._work["target_tokens"] += int(target_tokens)

    def __getattr__(self, name: str) -> NoReturn:
        if name == "_record":
            raise Error("a profile has its times only once its with block has ended without an exception")
        raise AttributeError(name)

    def __enter__(self) -> ModelProfile:
        if hasattr(self, "_profiler"):
            raise Error("a profile records one with block. Call nmt.torch.profile again for another")
        if not torch.profiler.kineto_available():
            raise Error("this PyTorch was built without Kineto, which its traces need. Take PyPI's or conda-forge's")
        if self._trace is not None:
            # A folder that cannot be written is found out before the block has run.
            tempfile.TemporaryFile(dir=Path(self._trace).parent).close()
        self._profiler = torch.profiler.profile()
        self._profiler.__enter__()
        self._ranges = _ModuleRanges(self._model)
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self._ranges.close()
        self._profiler.__exit__(failure, *details)
        profiler, self._profiler = self._profiler, None
        if failure is not None:
            return
        with tempfile.TemporaryDirectory() as folder:
            path = self._trace or Path(folder, "trace.json")
            profiler.export_chrome_trace(str(path))
            record = read_profile(path).record
        record["program"] = "PyTorch"
        record["libraries"] = {"PyTorch": str(torch.__version__)}
        record["model"] = {"parameters": sum(parameter.numel() for parameter in self._model.parameters())}
        if not record["hardware"]["gpu"]:
            record["hardware"]["threads"] = torch.get_num_threads()
        record["epochs"][0] |= self._work
        self._record = _native.Record.parse(json.dumps(record), self._name)


def profile(model: torch.nn.Module, *, name: str = "pytorch", trace: StrPath | None = None) -> ModelProfile:
    """Profile a `with` block, by the model's attributes. `name` is for comparisons. `trace` keeps the timeline."""
    return ModelProfile(model, name, trace)

"""Training, as nmt-train does it."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _native
from ._calls import log, native_flags
from ._profiler import Profiler
from ._shutdown import native_call, poll

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._flags import TrainFlags


@dataclass
class Event:
    """The figures of an "iteration", a "validation", or a "validation_NAME" for each of valid_names."""

    kind: str
    figures: dict[str, float]
    _stops: bool = field(default=False, init=False, repr=False, compare=False)

    def stop(self) -> None:
        """Ask the run to save and end once the callback has returned."""
        self._stops = True


@dataclass(frozen=True)
class TrainingResult:
    step: int
    stopped: bool  # A callback ended the run, which `resume=True` takes up again.
    best_score: float | None
    checkpoint: str
    best_checkpoint: str  # The path is empty without validation.


@dataclass
class _Listener:
    callback: Callable[[Event], object] | None
    profiler: Profiler | None

    def on_event(self, kind: str, figures: dict[str, float]) -> bool:
        if self.callback is None:
            return False
        event = Event(kind, figures | {name: int(figures[name]) for name in ("epoch", "step")})
        # An iteration is reported from within that node, so the callback's own scopes are part of its time.
        with self.profiler._inside("train", "logging") if self.profiler and kind == "iteration" else nullcontext():
            self.callback(event)
        return event._stops

    def poll(self) -> None:
        poll()

    def on_tree(self, tree: str) -> None:
        if self.profiler:
            self.profiler._add_tree(tree)


def _path_of(stored: str | dict[str, str]) -> str:
    return stored if isinstance(stored, str) else os.fsdecode(base64.b64decode(stored["base64"]))


def train(
    *,
    on_event: Callable[[Event], object] | None = None,
    profiler: Profiler | bool | None = None,
    **flags: Unpack[TrainFlags],
) -> TrainingResult:
    """Train a model. The keyword arguments are the flags of nmt-train.

    Ctrl-C or an exception in `on_event` makes the run save, and is raised after that.
    """
    if on_event is not None and not callable(on_event):
        raise TypeError("on_event takes a function")
    own_profiler = profiler if isinstance(profiler, Profiler) else None
    given = native_flags({**flags, "profiler": True if own_profiler else profiler})
    with native_call():
        result: dict[str, Any] = json.loads(_native.train(given, log.log, _Listener(on_event, own_profiler)))
    paths = (_path_of(result[name]) for name in ("checkpoint", "best_checkpoint"))
    return TrainingResult(result["step"], result["stopped"], result["best_score"], *paths)

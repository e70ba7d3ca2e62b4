"""Scopes of Python code, in one tree with those of the library."""

import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from . import _native
from ._errors import Error, UsageError
from ._profiles import Profile

Fields = dict[str, Any]

_WORK = ("operations", "bytes", "weight_bytes", "steps")


def _child_of(parent: Fields, name: str) -> Fields:
    children: list[Fields] = parent["children"]
    for child in children:
        if child["name"] == name:
            return child
    children.append({"name": name, "children": []})
    return children[-1]


def _add_node(node: Fields, total: Fields) -> None:
    if node["calls"] > 0:
        total["min_seconds"] = min(total.get("min_seconds", math.inf), node["min_seconds"])
        total["max_seconds"] = max(total.get("max_seconds", 0), node["max_seconds"])
    for key in ("seconds", "thread_seconds", "calls", *_WORK):
        total[key] = total.get(key, 0) + node.get(key, 0)
    for child in node["children"]:
        _add_node(child, _child_of(total, child["name"]))


class _Scope:
    """It is no decorator, since that would time only the making of a coroutine or a generator."""

    def __init__(self, profiler: "Profiler", name: str, operations: float) -> None:
        self._profiler, self._name, self._operations = profiler, name, operations

    def __enter__(self) -> None:
        self._inside = self._profiler._inside(self._name)
        self._inside.__enter__()
        self._start = time.perf_counter()

    def __exit__(self, *failure: object) -> None:
        times = dict.fromkeys(
            ("seconds", "thread_seconds", "min_seconds", "max_seconds"), time.perf_counter() - self._start
        )
        self._inside.__exit__(None, None, None)
        self._profiler._add([{"name": self._name, "calls": 1, "operations": self._operations, "children": [], **times}])


class Profiler:
    """Times scopes by their call path. Given to `train` or a `Translator`, it gets their nodes below the open scope.

    Each thread and each asyncio task has its own open scopes. Where they run at once, their seconds add up.
    """

    def __init__(self) -> None:
        self._root: Fields = {"children": []}
        self._path: ContextVar[tuple[str, ...]] = ContextVar("path", default=())
        self._lock = threading.Lock()

    def scope(self, name: str, *, operations: float = 0) -> AbstractContextManager[None]:
        """Time a `with` block. `operations` counts its FLOPs."""
        if not name or "." in name:
            raise UsageError(f"a scope needs a name without dots, which separate a path's names, not {name!r}")
        return _Scope(self, name, operations)

    def profile(self, name: str = "python") -> Profile:
        """Return the totals of the scopes that have ended. A comparison calls the run by that name."""
        with self._lock:
            if not self._root["children"]:
                raise Error("no scope has ended yet")
            record = {"format": "nmt-profile", "format_version": 1, "program": "python", "version": _native.version}
            text = json.dumps(record | {"epochs": [{"tree": self._root["children"]}]})
        return Profile(_native.Record.parse(text, name))

    @contextmanager
    def _inside(self, *names: str) -> Iterator[None]:
        token = self._path.set(self._path.get() + names)
        try:
            yield
        finally:
            self._path.reset(token)

    def _add(self, nodes: list[Fields]) -> None:
        with self._lock:
            parent = self._root
            for name in self._path.get():
                parent = _child_of(parent, name)
                # A scope times its children itself, but has their work only from them.
                for key in _WORK:
                    parent[key] = parent.get(key, 0) + sum(node.get(key, 0) for node in nodes)
            for node in nodes:
                _add_node(node, _child_of(parent, node["name"]))

    def _add_tree(self, tree: str) -> None:
        self._add(json.loads(tree)["children"])

"""Profiles that have been recorded, and their comparison."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _native
from ._calls import StrPath
from ._errors import UsageError


@dataclass
class Node:
    """A scope of a profile. Its totals include those of its children."""

    name: str
    seconds: float = 0
    calls: int = 0
    operations: float = 0
    bytes: float = 0
    children: list[Node] = field(default_factory=list, repr=False)

    @property
    def self_seconds(self) -> float:
        return max(self.seconds - sum(child.seconds for child in self.children), 0)

    def __getitem__(self, path: str) -> Node:
        """Return the descendant at a dotted path, such as "decoder.bwd"."""
        for child in self.children:
            if path == child.name:
                return child
            # The names in a trace can hold dots themselves.
            if path.startswith(child.name + "."):
                with suppress(KeyError):
                    return child[path[len(child.name) + 1 :]]
        raise KeyError(path)

    __iter__ = None  # Python would otherwise iterate by calling __getitem__ with numbers.

    def __contains__(self, path: str) -> bool:
        try:
            self[path]
        except KeyError:
            return False
        return True


def _node_of(fields: dict[str, Any]) -> Node:
    totals = (fields[name] for name in ("seconds", "calls", "operations", "bytes"))
    node = Node(fields["name"], *totals)
    node.children = [_node_of(child) for child in fields["children"]]
    return node


def _rows_below(parent: Node, prefix: str) -> list[dict[str, Any]]:
    rows = []
    for node in parent.children:
        rows.append(
            {
                "path": prefix + node.name,
                "seconds": node.seconds,
                "self_seconds": node.self_seconds,
                "calls": node.calls,
                "operations": node.operations,
                "bytes": node.bytes,
            }
        )
        rows += _rows_below(node, f"{prefix}{node.name}.")
    return rows


# The report has styles and scripts of its own, which must not reach the notebook's page.
def _framed_report(records: list[_native.Record], prices: list[float]) -> str:
    page = html.escape(_native.report(records, prices))
    return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="width: 100%; height: 40em; border: 0"></iframe>'


class Profile:
    """One epoch of a run, which prints as `nmt-profile show` does, and shows the report in a notebook."""

    def __init__(self, record: _native.Record) -> None:
        self._record = record

    @cached_property
    def tree(self) -> Node:
        """The root, which has no name of its own."""
        return _node_of(json.loads(self._record.tree()))

    @cached_property
    def record(self) -> dict[str, Any]:
        """All that is known of the run, in the form of -profiler_output."""
        return dict(json.loads(self._record.json()))

    def __getitem__(self, path: str) -> Node:
        return self.tree[path]

    __iter__ = None

    def __contains__(self, path: str) -> bool:
        return path in self.tree

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each node, parents first, as `pandas.DataFrame` takes them."""
        return _rows_below(self.tree, "")

    def save(self, path: StrPath) -> None:
        """Write the record, which `nmt-profile` reads."""
        Path(path).write_text(self._record.json() + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        return self._record.text()

    def _repr_html_(self) -> str:
        return _framed_report([self._record], [])


class Comparison:
    """A comparison of runs, which prints as `nmt-profile compare` does, and shows the report in a notebook."""

    def __init__(self, records: list[_native.Record], prices: list[float]) -> None:
        self._records, self._prices = records, prices
        figures, self._text = _native.compare(records, prices)
        self.figures: dict[str, Any] = json.loads(figures)

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each node and run. The value is in `unit`, and the speed-up is against the first run."""
        return [
            {"path": node["path"], "run": run, "value": value, "unit": self.figures["unit"], "speedup": speedup}
            for node in self.figures["nodes"]
            for run, value, speedup in zip(self.figures["runs"], node["values"], node["speedups"], strict=True)
        ]

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _framed_report(self._records, self._prices)


def read_profile(path: StrPath, *, epoch: int = 0, steps: int | str = "") -> Profile:
    """Read a record, a trace or a log. Epoch 0 is the last whole one, and `steps` such as "3-5" picks from a trace."""
    return Profile(_native.Record.read(os.fsencode(path), epoch, str(steps)))


def compare(*runs: Profile | StrPath, price_per_hour: Sequence[float] = ()) -> Comparison:
    """Compare two or more runs node by node, against the first."""
    if len(runs) < 2:
        raise UsageError(f"compare takes two runs or more, not {len(runs)}")
    profiles = (run if isinstance(run, Profile) else read_profile(run) for run in runs)
    return Comparison([profile._record for profile in profiles], list(price_per_hour))

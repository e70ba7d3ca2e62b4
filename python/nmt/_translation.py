"""Translation and scoring, as nmt-translate does them."""

from __future__ import annotations

import json
import math
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._calls import StrPath, list_of, log, native_flags
from ._errors import UsageError
from ._profiler import Profiler
from ._shutdown import native_call, poll

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._flags import LoadFlags, TranslateFlags

# So many lines are sorted into batches together, which bounds the memory of a long list.
_WINDOW_LINES = 1200

_LOAD_ONLY = {"model", *(flag["name"] for flag in json.loads(_native.describe_load_flags()))}


@dataclass(frozen=True)
class Notice:
    """What the user should know about one translation, such as that it is "truncated" or has "unknown_tokens"."""

    kind: str
    text: str


@dataclass(frozen=True)
class Hypothesis:
    text: str
    score: float  # The score is the log-probability, after any normalisation that the flags ask for.
    truncated: bool  # The hypothesis reached its length limit.
    alignment: list[tuple[int, int]] | None  # With output_alignment: (source word, target word)
    tokens: list[str] | None  # This and the next need output_attention.
    attention: list[list[float]] | None  # [tokens][source tokens]
    confidence: float  # From 0 to 1. The lowest values of a model mark its likeliest mistakes.


@dataclass(frozen=True)
class Translation:
    """The result for one text. `text`, `score`, `confidence` and `alignment` are those of its best hypothesis."""

    hypotheses: list[Hypothesis]
    warnings: list[str]  # The warnings are the texts of the notices.
    source_tokens: list[str] | None  # The tokens need output_attention.
    notices: list[Notice]

    @property
    def text(self) -> str:
        return self.hypotheses[0].text

    @property
    def score(self) -> float:
        return self.hypotheses[0].score

    @property
    def confidence(self) -> float:
        return self.hypotheses[0].confidence

    @property
    def alignment(self) -> list[tuple[int, int]] | None:
        return self.hypotheses[0].alignment


def _hypothesis_of(fields: dict[str, Any]) -> Hypothesis:
    alignment = [(source, target) for source, target in fields["alignment"]] if "alignment" in fields else None
    truncated = fields.get("truncated", False)
    tokens, attention = fields.get("tokens"), fields.get("attention")
    return Hypothesis(fields["text"], fields["score"], truncated, alignment, tokens, attention, fields["confidence"])


def _translation_of(line: dict[str, Any]) -> Translation:
    hypotheses = list(map(_hypothesis_of, line["hypotheses"]))
    notices = [Notice(**fields) for fields in line.get("notices", ())]
    return Translation(hypotheses, line.get("warnings", []), line.get("source_tokens"), notices)


def _log_notices(lines: list[dict[str, Any]]) -> None:
    """Log the first notice of each kind, with the number of texts that have one."""
    numbered: dict[str, dict[int, str]] = {}
    for number, line in enumerate(lines, 1):
        for notice in line.get("notices", ()):
            numbered.setdefault(notice["kind"], {}).setdefault(number, notice["text"])
    for texts in numbered.values():
        number, text = min(texts.items())
        log.warning("sentence %d: %s (%d of %d)", number, text, len(texts), len(lines))


class Translator:
    """A model, or an ensemble of several, each named by its file or by its run's prefix.

    The keyword arguments are flags of nmt-translate, and those of the search are defaults for `translate`. Threads may
    share a translator, and take turns.
    """

    def __init__(
        self, model: StrPath | Sequence[StrPath], *, profiler: Profiler | None = None, **flags: Unpack[LoadFlags]
    ) -> None:
        if not isinstance(profiler, Profiler | None):
            raise TypeError("profiler takes an nmt.Profiler")
        self._defaults: dict[str, object] = dict(flags)
        self._profiler = profiler
        self._lock = threading.Lock()
        self._settings: object = None
        given, terms = self._settings_for({})
        with native_call():
            self._native = _native.Translator(
                given + native_flags({"model": model}), terms, log.log, profiler is not None
            )
        self._settings = (given, terms)

    def translate(
        self, texts: Iterable[str], *, target_prefix: Iterable[str] | None = None, **flags: Unpack[TranslateFlags]
    ) -> list[Translation]:
        """Return a translation for each text. `glossary` is a file, or a mapping from each term to its target."""
        if fixed := _LOAD_ONLY & flags.keys():
            raise UsageError(f"{min(fixed)} is chosen when the Translator is made")
        sources = list_of("translate", texts)
        prefixes = (
            [""] * len(sources) if target_prefix is None else list_of("target_prefix", target_prefix, len(sources))
        )
        return list(map(_translation_of, self._run(self._native.translate, sources, prefixes, flags)))

    def score(self, sources: Iterable[str], targets: Iterable[str], *, tgt_lang: str | None = None) -> list[float]:
        """Return the log-probability of each target, with its end. An empty source gives minus infinity."""
        listed = list_of("sources", sources)
        flags = {"tgt_lang": tgt_lang} if tgt_lang else {}
        lines = self._run(self._native.score, listed, list_of("targets", targets, len(listed)), flags)
        return [-math.inf if line["gold_score"] is None else line["gold_score"] for line in lines]

    def _settings_for(self, flags: Mapping[str, object]) -> tuple[list[tuple[str, list[bytes]]], list[tuple[str, str]]]:
        merged = {**self._defaults, **flags}
        terms: list[tuple[str, str]] = []
        if isinstance(glossary := merged.get("glossary"), Mapping):
            merged["glossary"] = None
            terms = list(zip(list_of("glossary", glossary), list_of("glossary", glossary.values()), strict=True))
        return native_flags(merged), terms

    # A file that a call names is read afresh, and the translator's own only when a flag has changed.
    def _configure(self, flags: Mapping[str, object]) -> None:
        settings = self._settings_for(flags)
        names_file = any(isinstance(flags.get(name), str | os.PathLike) for name in ("glossary", "phrase_table"))
        if names_file or settings != self._settings:
            self._settings = None
            self._native.configure(*settings)
            self._settings = settings

    def _run(
        self,
        call: Callable[[list[str], list[str], int, Callable[[], None]], str],
        sources: list[str],
        targets: list[str],
        flags: Mapping[str, object],
    ) -> list[dict[str, Any]]:
        lines: list[dict[str, Any]] = []
        with self._lock, native_call():
            self._configure(flags)
            for first in range(0, len(sources), _WINDOW_LINES):
                poll()
                window = slice(first, first + _WINDOW_LINES)
                lines += json.loads(call(sources[window], targets[window], first + 1, poll))
                if self._profiler:
                    self._profiler._add_tree(self._native.take_tree())
        _log_notices(lines)
        return lines

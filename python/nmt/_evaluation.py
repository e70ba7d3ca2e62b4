"""Scores of translations, as nmt-evaluate gives them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._calls import StrPath, list_of, log, native_flags
from ._shutdown import native_call
from ._translation import Translation

# A path names a file, and anything else holds the lines themselves.
Text = StrPath | Iterable[str | Translation]


@dataclass(frozen=True)
class Score:
    score: float
    low: float  # 95% of the bootstrap's resamples score from `low` to `high`.
    high: float
    p_value: float | None  # The paired test is against the first system, which has none.


@dataclass(frozen=True)
class SystemScores:
    name: str
    bleu: Score
    chrf: Score
    wer: Score
    length_ratio: float  # The translations have this many characters for each of the references'.


@dataclass(frozen=True)
class Evaluation:
    """The scores of each system, in the order given. `print` shows nmt-evaluate's table."""

    systems: list[SystemScores]
    bleu_tokenize: str
    word_list: bool  # The references are a word list, so `wer` counts wrong entries.
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def _system_of(fields: dict[str, Any]) -> SystemScores:
    bleu, chrf, wer = (Score(**fields[metric]) for metric in ("bleu", "chrf", "wer"))
    return SystemScores(fields["name"], bleu, chrf, wer, fields["length_ratio"])


def _named_lines(name: str, text: Text) -> tuple[str, list[str]]:
    if isinstance(text, str | os.PathLike):
        return os.fsdecode(text).encode(errors="replace").decode(), _native.read_lines(os.fsencode(text), log.log)
    lines = list_of(name, (line.text if isinstance(line, Translation) else line for line in text))
    return name, [line.rstrip("\r\n") for line in lines]


def evaluate(
    reference: Text,
    *systems: Text | Mapping[str, Text],
    more_references: Sequence[Text] = (),
    src: Text | None = None,
    model: StrPath | Sequence[StrPath] | None = None,
    tgt_lang: str | None = None,
    threads: int | None = None,
    bleu_tokenize: str | None = None,
    word_list: bool | None = None,
    html: StrPath | None = None,
    train_tgt: StrPath | None = None,
) -> Evaluation:
    """Score each system's translations, and test it against the first. A mapping gives systems their names.

    A text is the path of a file, or a list of lines or translations. The keyword arguments are flags of nmt-evaluate.
    """
    flags = {"model": model, "tgt_lang": tgt_lang, "threads": threads, "bleu_tokenize": bleu_tokenize}
    texts = [reference, *more_references, src, *systems]
    texts += [text for system in systems if isinstance(system, Mapping) for text in system.values()]
    inputs = [os.fsencode(text) for text in texts if isinstance(text, str | os.PathLike)]
    with native_call():
        references = [_named_lines("the reference", text) for text in (reference, *more_references)]
        named: list[tuple[str, list[str]]] = []
        for system in systems:
            if isinstance(system, Mapping):
                named += [(name, _named_lines(name, text)[1]) for name, text in system.items()]
            else:
                named.append(_named_lines(f"system {len(named) + 1}", system))
        sources = [] if src is None else _named_lines("src", src)[1]
        given = native_flags({**flags, "word_list": word_list, "html": html, "train_tgt": train_tgt})
        result, text = _native.evaluate(references, named, sources, inputs, given, log.log)
    fields = json.loads(result)
    return Evaluation(list(map(_system_of, fields["systems"])), fields["bleu_tokenize"], fields["word_list"], text)

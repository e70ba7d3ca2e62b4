"""A checkpoint as a PyTorch module. nmt itself reads and writes the file, and turns text into tokens."""

import dataclasses
import json
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from . import _native
from ._calls import StrPath, list_of
from ._errors import Error, UsageError
from ._torch_network import Architecture, Batch, Masks, Network, make_batch, sentence_scores


def _architecture_of(description: dict[str, Any], options: dict[str, Any]) -> Architecture:
    for side in ("enc", "dec"):
        options[f"{side}_layers"] = options[f"{side}_layers"] or options["layers"]
    for name in ("src_word_vec_size", "tgt_word_vec_size"):
        options[name] = [options["word_vec_size"] or options[name][0], *options[name][1:]]
    known = options | description
    return Architecture(**{field.name: known[field.name] for field in dataclasses.fields(Architecture)})


class _File:
    """An open checkpoint, which copies of a model share, and which a pickle opens again by its path."""

    def __init__(self, path: bytes) -> None:
        self.native, self._path = _native.Checkpoint(path), os.fsencode(Path(os.fsdecode(path)).absolute())

    def __deepcopy__(self, memo: object) -> "_File":
        return self

    def __reduce__(self) -> tuple[type["_File"], tuple[bytes]]:
        return _File, (self._path,)


class Model(Network):
    """The model of a checkpoint. An ensemble's further members are its attributes `member2` and so on."""

    def __init__(self, path: StrPath) -> None:
        file = _File(os.fsencode(path))
        description = json.loads(file.native.describe())
        super().__init__(_architecture_of(description, description["options"]))
        self._file = file
        for number in range(2, description["members"] + 1):
            self.add_module(f"member{number}", Network(self.architecture))
        stored = file.native.read()
        for name, parameter in self.tensors().items():
            parameter.data.copy_(torch.frombuffer(stored.pop(name), dtype=torch.float32).view_as(parameter))
        self.eval()

    def _further_members(self) -> list[Network]:
        return [child for child in self.children() if isinstance(child, Network)]

    def _tokenize(self, texts: Iterable[str], side: int, tgt_lang: str) -> list[list[list[int]]]:
        return [self._file.native.tokenize(text, side, tgt_lang) for text in texts]

    def batch(self, sources: Iterable[str], targets: Iterable[str], *, tgt_lang: str = "") -> Batch:
        """Turn pairs of sentences into tensors on the model's device, with the tokens that nmt gives them."""
        source_tokens = self._tokenize(list_of("sources", sources), 0, tgt_lang)
        target_tokens = self._tokenize(list_of("targets", targets, len(source_tokens)), 1, tgt_lang)
        if not source_tokens or not all(source_tokens):
            raise UsageError("a batch needs at least one pair, and no source may be empty")
        return make_batch(source_tokens, target_tokens, self.architecture).to(self.generator.bias.device)

    def forward(self, batch: Batch, label_smoothing: float = 0, masks: Masks | None = None) -> Tensor:
        """Return the loss that nmt trains on. An ensemble's members learn apart, so it has the sum of theirs."""
        further = (member(batch, label_smoothing, masks) for member in self._further_members())
        return sum(further, super().forward(batch, label_smoothing, masks))

    def log_probs(self, batch: Batch) -> Tensor:
        """Return each target's log-probability, with its gradient."""
        return sentence_scores([self, *self._further_members()], batch)

    def score(self, sources: Iterable[str], targets: Iterable[str], *, tgt_lang: str = "") -> list[float]:
        """Return each target's log-probability without dropout, as `nmt-translate -score_only` does."""
        sources = list_of("sources", sources)
        targets = list_of("targets", targets, len(sources))
        scored = [i for i, tokens in enumerate(self._tokenize(sources, 0, tgt_lang)) if tokens]
        scores, was_training, size = [-math.inf] * len(sources), self.training, 32
        self.eval()
        try:
            for some in (scored[first : first + size] for first in range(0, len(scored), size)):
                batch = self.batch([sources[i] for i in some], [targets[i] for i in some], tgt_lang=tgt_lang)
                with torch.no_grad():
                    for i, score in zip(some, self.log_probs(batch).tolist(), strict=True):
                        scores[i] = score
        finally:
            self.train(was_training)
        return scores

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the weights with the vocabularies and the tuned search, as a file that nmt opens."""
        weights = {}
        for name, parameter in self.tensors().items():
            values = parameter.detach().to("cpu", torch.float32)
            if not values.isfinite().all():
                raise Error(f"{os.fsdecode(path)} was not saved: {name} is no longer finite")
            weights[name] = values.numpy().tobytes()
        self._file.native.write(os.fsencode(path), weights, overwrite)


def load(path: StrPath) -> Model:
    """Open a checkpoint, or a run's prefix, as a module in evaluation mode."""
    return Model(path)

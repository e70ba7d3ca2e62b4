"""Train LSTM translation models, translate with them, and see where the time went."""

import importlib
from types import ModuleType

from ._errors import Error, UsageError
from ._evaluation import Evaluation, Score, SystemScores, evaluate
from ._native import version as __version__
from ._profiler import Profiler
from ._profiles import Comparison, Node, Profile, compare, read_profile
from ._training import Event, TrainingResult, train
from ._translation import Hypothesis, Notice, Translation, Translator

__all__ = [
    "Comparison",
    "Error",
    "Evaluation",
    "Event",
    "Hypothesis",
    "Node",
    "Notice",
    "Profile",
    "Profiler",
    "Score",
    "SystemScores",
    "TrainingResult",
    "Translation",
    "Translator",
    "UsageError",
    "__version__",
    "compare",
    "evaluate",
    "read_profile",
    "train",
]


def __getattr__(name: str) -> ModuleType:
    """Import `nmt.torch` at its first use, so that nothing else needs PyTorch."""
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

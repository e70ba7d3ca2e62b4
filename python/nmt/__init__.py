"""Train LSTM translation models, translate with them, and see where the time went."""

from ._errors import Error, UsageError
from ._native import version as __version__
from ._profiler import Profiler
from ._profiles import Comparison, Node, Profile, compare, read_profile
from ._training import Event, TrainingResult, train
from ._translation import Hypothesis, Notice, Translation, Translator

__all__ = [
    "Comparison",
    "Error",
    "Event",
    "Hypothesis",
    "Node",
    "Notice",
    "Profile",
    "Profiler",
    "TrainingResult",
    "Translation",
    "Translator",
    "UsageError",
    "__version__",
    "compare",
    "read_profile",
    "train",
]

"""What every call of the native module needs: its texts, its flags as a command line has them, and the log."""

import logging
import os
from collections.abc import Iterable, Mapping

from ._errors import UsageError

StrPath = str | os.PathLike[str]

log = logging.getLogger("nmt")


def list_of(name: str, texts: Iterable[str], count: int | None = None) -> list[str]:
    if isinstance(texts, str | bytes):
        raise TypeError(f"{name} takes a list of texts, not one text")
    listed = list(texts)
    for text in listed:
        if not isinstance(text, str):
            raise TypeError(f"{name} takes texts, not {type(text).__name__}")
        text.encode()  # A lone surrogate raises here, with its place.
    if count is not None and len(listed) != count:
        raise UsageError(f"{name} needs a text for each of the {count} sources, not {len(listed)}")
    return listed


def _text_of(name: str, value: object) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if not hasattr(value, "__float__"):
        raise TypeError(f"{name} takes a text, a number, a path or a list of them, not {type(value).__name__}")
    return str(value).encode()


def native_flags(flags: Mapping[str, object]) -> list[tuple[str, list[bytes]]]:
    """None leaves a flag out. A name that is a keyword of Python ends in an underscore, as `continue_` does."""
    given = []
    for name, value in flags.items():
        if value is None:
            continue
        values = value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]
        given.append((name.removesuffix("_"), [_text_of(name, item) for item in values]))
    return given

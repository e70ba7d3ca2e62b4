"""The package's own exceptions. A failed system call raises OSError instead."""


class Error(RuntimeError):
    """The work could not be done, for example because a file is damaged."""

    __module__ = "nmt"


class UsageError(Error, ValueError):
    """A flag is unknown, has a bad value, or contradicts another."""

    __module__ = "nmt"

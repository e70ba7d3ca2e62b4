"""Ends the library's calls before the interpreter ends, which would kill a daemon thread inside C++ and so abort."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_threads: list[int] = []  # Each call that is under way has its thread here.
_exiting = threading.Event()


def poll() -> None:
    """The library calls this now and then. Running any Python also lets a signal's handler raise, as that of Ctrl-C."""
    if _exiting.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


@contextmanager
def native_call() -> Iterator[None]:
    """Surround each call that releases the GIL."""
    with _changed:
        poll()
        _threads.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _threads.remove(threading.get_ident())
            _changed.notify_all()


@atexit.register
def _wait_for_calls() -> None:
    with _changed:
        _exiting.set()
        _changed.wait_for(lambda: not _threads)


def _forget_other_threads() -> None:
    _threads[:] = [thread for thread in _threads if thread == threading.get_ident()]


os.register_at_fork(after_in_child=_forget_other_threads)

"""Keeping FAISS out of a process that may load torch, on macOS.

There each of the two brings an OpenMP runtime of its own, and the second one to start aborts the process.
"""

import importlib
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

CLASHES = sys.platform == "darwin"

Work = Callable[..., Any]


class _LazyFaiss:
    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("faiss"), name)


faiss: Any = _LazyFaiss()
"""The library, which is imported at its first use."""


def _serve(descriptor: int) -> None:
    """Answer a parent process: its first request is the set-up, and each later one a call's arguments."""
    parent, work = Connection(descriptor), None
    with suppress(EOFError, ConnectionError):
        while True:
            request, result, failure = parent.recv(), None, None
            try:
                work, result = (work, work(*request)) if work else (request(), None)
            except Exception as error:
                failure = error
            parent.send((result, failure))


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


class _Child:
    """A subprocess that runs a function. `multiprocessing` would import the user's script, and torch."""

    def __init__(self, set_up: Callable[[], Work]) -> None:
        self._set_up, self._lock = set_up, threading.Lock()
        self._start()

    def _start(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve({theirs.fileno()})"],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        self._stop = weakref.finalize(self, _stop, process)
        self._ask(self._set_up)

    def _ask(self, request: Any) -> Any:
        """Send a request to the subprocess, and return its result or raise its error."""
        try:
            self._pipe.send(request)
            result, failure = self._pipe.recv()
        except BaseException as error:
            self._stop()  # or its late answer would be taken for the next call's
            if isinstance(error, EOFError | ConnectionError):
                raise OSError("the process that runs FAISS died, perhaps for lack of memory") from None
            raise
        if failure:
            raise failure
        return result

    def __call__(self, *arguments: Any) -> Any:
        with self._lock:
            if not self._stop.alive:
                self._start()
            return self._ask(arguments)


def isolated(set_up: Callable[[], Work]) -> Work:
    """Return the function that `set_up` makes. On macOS both run in a subprocess, and must pickle."""
    return _Child(set_up) if CLASHES else set_up()


def _itself(work: Work) -> Work:
    return work


def isolated_function(work: Work) -> Work:
    """Return a function that uses FAISS, moved to a subprocess where FAISS would clash with torch."""
    return isolated(partial(_itself, work))


def run_isolated(work: Work, *arguments: Any) -> Any:
    return isolated_function(work)(*arguments)

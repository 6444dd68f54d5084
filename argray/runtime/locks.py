"""One run at a time in an output folder. A dead run's hold passes to the next."""

import _thread
import itertools
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout
from upath import UPath

from argray.errors import UserError
from argray.files import names_in, read_bytes
from argray.runtime.progress import say

LOCK, LEASES = ".claim", "_work/leases"
BEAT_SECONDS = 2.0
LEASE_SECONDS = 20.0
_RELEASED = b"released"


def _taken(folder: UPath) -> UserError:
    """Return the error for a folder that another run has locked."""
    return UserError(f"another argray is writing to {folder}")


@contextmanager
def _file_lock(folder: UPath) -> Iterator[None]:
    """Lock a local folder. The system releases the lock when its holder dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(str(folder / LOCK), timeout=0).acquire()
    except Timeout:
        raise _taken(folder) from None
    with held:
        yield


def _is_alive(lease: UPath) -> bool:
    """Whether a lease is still being rewritten. Watching it change needs no two clocks to agree."""
    seen = now = read_bytes(lease)
    if seen != _RELEASED:
        say(f"Waiting up to {LEASE_SECONDS:.0f} s for a sign of the run that last wrote here")
    deadline = time.monotonic() + LEASE_SECONDS
    while now == seen != _RELEASED and time.monotonic() < deadline:
        time.sleep(BEAT_SECONDS / 2)
        now = read_bytes(lease)
    return now not in (seen, _RELEASED)


@contextmanager
def _interruptible(lost: threading.Event) -> Iterator[None]:
    """Let a lost lease interrupt the run even in a background job, which ignores Ctrl-C."""

    def stop(*_: object) -> None:
        if lost.is_set():
            raise KeyboardInterrupt

    with ExitStack() as stack:
        in_main = threading.current_thread() is threading.main_thread()
        if in_main and signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, stop))
        yield


@contextmanager
def _leased(folder: UPath) -> Iterator[None]:
    """Lock a folder in an object store, by creating the next numbered lease and rewriting it often.

    The store lets only one of two rivals create a number, and no lease is ever deleted.
    """
    number = max(map(int, names_in(folder / LEASES)), default=-1) + 1
    previous, own, following = (folder / LEASES / str(number + step) for step in (-1, 0, 1))
    if number and _is_alive(previous):
        raise _taken(folder)
    try:
        own.fs.pipe_file(own.path, b"0", mode="create")
    except OSError:  # stores word this refusal in different ways
        if own.exists():
            raise _taken(folder) from None
        raise
    ended, lost, holder = threading.Event(), threading.Event(), threading.current_thread()

    def beat() -> None:
        beats = itertools.count(1)
        while not (lost.is_set() or ended.wait(BEAT_SECONDS)):
            with suppress(Exception):  # the run itself meets a lasting outage, and reports it
                own.write_bytes(b"%d" % next(beats))
                if following.exists():  # this run was asleep or cut off for longer than its lease
                    lost.set()
        if lost.is_set() and holder is threading.main_thread():
            _thread.interrupt_main()

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        with _interruptible(lost):
            yield
    except KeyboardInterrupt:
        if not lost.is_set():
            raise
    finally:
        ended.set()
        heart.join()
        with suppress(Exception):  # then the next run waits for the lease to run out
            own.write_bytes(_RELEASED)
    if lost.is_set():
        raise _taken(folder)


def locked(folder: UPath) -> AbstractContextManager[None]:
    """Keep other runs out of a folder for the length of the block."""
    return _leased(folder) if folder.protocol else _file_lock(folder)

"""The one error type for the user's mistakes, and which other faults need no traceback."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

_DISK_FULL = os.strerror(errno.ENOSPC)


class UserError(Exception):
    """Bad input or arguments. The message names the file, line and cause; the exit status is 2."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def plain(error: BaseException) -> UserError | OSError | None:
    """Turn any library's error into a `UserError` or an `OSError`, or return None if it is a bug."""
    if isinstance(error, UserError | OSError):
        return error
    kind = type(error)
    if kind.__module__.endswith("botocore.exceptions"):
        return (UserError if "Credentials" in kind.__name__ else OSError)(f"S3: {error}")
    if kind.__name__ == "OutOfMemoryError" and kind.__module__.startswith("torch"):
        return OSError(errno.ENOMEM, "Too little GPU memory, even for one text at a time")
    if _DISK_FULL in f"{error} {error.__context__}":  # torch, safetensors and ONNX have types of their own
        return OSError(errno.ENOSPC, _DISK_FULL)
    return None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise the user's and the machine's faults within the block as `UserError` or `OSError`."""
    try:
        yield
    except (UserError, OSError):
        raise
    except Exception as error:
        raise plain(error) or error from None

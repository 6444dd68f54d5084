"""The one place that starts Ray, or joins the cluster that a job was submitted to."""

import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import ray
import ray.data
from ray._private import ray_constants

# Room for some dozens of shards. Ray keeps what does not fit on disk, and its default takes 30% of memory.
_OBJECT_STORE_BYTES = 256 << 20
# Ray's core keeps the first token that it sees, so every Ray that this process starts shares one.
_TOKEN = secrets.token_hex(32)


def _users_files() -> dict[str, str]:
    """Keep caches and credentials where they are when `HOME` moves, even those that are yet to be made."""
    home = Path.home()
    cache = Path(os.environ.get("XDG_CACHE_HOME", home / ".cache"))
    defaults = {
        "XDG_CACHE_HOME": cache,
        "HF_HOME": cache / "huggingface",
        "AWS_CONFIG_FILE": home / ".aws" / "config",
        "AWS_SHARED_CREDENTIALS_FILE": home / ".aws" / "credentials",
    }
    return {name: os.environ.get(name, str(path)) for name, path in defaults.items()}


@contextmanager
def _quiet_core() -> Iterator[None]:
    """Hide the harmless errors that Ray's core logs for each actor of a Data pool.

    Told to log less, it logs that. So what it writes while starting is shown only if the start fails.
    """
    if "RAY_BACKEND_LOG_LEVEL" in os.environ:
        yield
        return
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as terminal:
        os.dup2(held.fileno(), 2)
        try:
            with patch.dict(os.environ, RAY_BACKEND_LOG_LEVEL="fatal"):
                yield
        except Exception:
            held.seek(0)
            terminal.write(held.read())
            raise
        finally:
            os.dup2(terminal.fileno(), 2)


def loopback_environment(scratch: Path) -> dict[str, str]:
    """Return the environment variables under which a new Ray talks to loopback alone.

    Ray asks the cloud providers' metadata addresses where it is, unless a file in the home
    folder names the provider. So its processes get a scratch home that holds such a file, and
    links to the user's hidden folders: no variable can name the one where AWS keeps its logins.
    """
    for entry in Path.home().glob(".*"):
        if entry.name != ".ray":
            with suppress(FileExistsError):
                (scratch / entry.name).symlink_to(entry)
    (scratch / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return _users_files() | {
        "HOME": str(scratch),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or _TOKEN,
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "NCCL_SOCKET_IFNAME": "lo",
        "TOKENIZERS_PARALLELISM": "false",
        # Ray warns from four processes a CPU on, and each trial of a sweep brings five.
        "RAY_worker_maximum_startup_concurrency": str(max(16, os.cpu_count() or 1)),
    }


def _start_embedded(scratch: Path) -> None:
    """Start a private Ray on this machine, which listens on loopback alone."""
    # Ray read the loopback switch when it was imported, which may have been before argray was.
    ray_constants.ENABLE_RAY_CLUSTER = False
    with patch.dict(os.environ, loopback_environment(scratch)), _quiet_core():
        ray.init(
            address="local",
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            object_store_memory=_OBJECT_STORE_BYTES,
        )


def _quieten() -> None:
    """Turn off Ray's progress bars and its logs below errors."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    for name in ("ray.data", "ray.train", "ray.tune"):
        logging.getLogger(name).setLevel(logging.ERROR)


def _ray_processes(scratch: str) -> list[psutil.Process]:
    """Find the Ray processes that were started in this scratch home, and their children."""
    package, found = str(Path(ray.__file__).parent) + os.sep, []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            # Another thread's child gets that home too, if it is started while Ray is.
            if child.environ().get("HOME") == scratch and any(package in word for word in child.cmdline()):
                found += [child, *child.children(recursive=True)]
    return found


def _stop_embedded(scratch: str) -> None:
    """Shut Ray down and kill its processes, since a busy worker outlives Ray's own shutdown."""
    processes = _ray_processes(scratch)
    ray.shutdown()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=1)


def has_cluster() -> bool:
    """Whether there is a Ray to join."""
    return ray.is_initialized() or bool(os.environ.get("RAY_ADDRESS"))


@contextmanager
def cluster() -> Iterator[None]:
    """Have a Ray for the length of the block. One that is already running is used and left running."""
    if ray.is_initialized():
        _quieten()
        yield
    elif os.environ.get("RAY_ADDRESS"):
        with ray.init(log_to_driver=False, logging_level=logging.ERROR):
            _quieten()
            yield
    else:
        with tempfile.TemporaryDirectory(prefix="argray-home-", ignore_cleanup_errors=True) as scratch:
            try:
                _start_embedded(Path(scratch))
                _quieten()
                yield
            finally:
                _stop_embedded(scratch)

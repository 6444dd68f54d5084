"""Finding a Hugging Face model by name or folder, and this machine's cache of what is made from it."""

import errno
import functools
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from argray.errors import UserError, first_line, plain
from argray.files import cache_folder, digest_files, digest_value

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])


def weights_in(folder: Path) -> list[Path]:
    return next((found for (pattern,) in _WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


def _download(name: str) -> Path:
    """A cached copy is used without asking the hub, so a model cannot change between reruns.

    Of the workers on one machine, the first downloads and the others wait for it.
    """
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    with FileLock(cache_folder() / "models" / f"{digest_value(name)}.lock"), disable_progress_bars():
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and weights_in(Path(config).parent):
            return Path(config).parent
        folder = Path(snapshot_download(name, allow_patterns=_SMALL_FILES))
        for patterns in _WEIGHTS:  # last, so that weights in the cache mean a whole download
            if not weights_in(folder):
                snapshot_download(name, allow_patterns=patterns)
    return folder


def _folder_called(name: str | Path) -> Path | None:
    """pathlib would raise for a name that is too long, or a tilde that names no user."""
    path = os.path.expanduser(name)  # noqa: PTH111
    return Path(path).resolve() if os.path.isdir(path) else None  # noqa: PTH112


def find_checkpoint(name: str | Path) -> Path:
    """The model's folder on this machine, downloaded if need be."""
    if not (folder := _folder_called(name)):
        try:
            folder = _download(str(name))
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            if getattr(plain(error), "errno", None) == errno.ENOSPC:
                raise
            cause = first_line(error)
            raise UserError(f"{name} is no folder, and no model that can be downloaded: {cause}") from None
    if not (folder / "config.json").is_file() or not weights_in(folder):
        raise UserError(f"{name}: expected a Hugging Face model, with config.json and model.safetensors")
    return folder.resolve()


def _may_have(name: str, commit: str, file: str) -> bool:
    """Without asking the hub: its client keeps the list of a model's files, once it has seen it."""
    import huggingface_hub

    try:
        return any(each.path == file for each in huggingface_hub.get_cached_repo_tree(name, revision=commit))
    except Exception:  # there is no list, or this client keeps none
        return True


@functools.cache
def _fetch_modules(name: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    with suppress(Exception), disable_progress_bars():  # offline, the cached files must do
        if not (folder / "modules.json").exists() and _may_have(name, folder.name, "modules.json"):
            snapshot_download(name, revision=folder.name, allow_patterns=_SMALL_FILES)
        for layer in [*folder.glob("*_Dense"), *folder.glob("*_LayerNorm")]:
            for (weights,) in _WEIGHTS:
                if not weights_in(layer):
                    snapshot_download(name, revision=folder.name, allow_patterns=[f"{layer.name}/{weights}"])


def find_embedder(name: str) -> Path:
    """With the files that say how it pools, which `transformers` leaves out of the cache that we share."""
    folder = find_checkpoint(name)
    if not _folder_called(name):
        _fetch_modules(name, folder)
    return folder


def portable_name(name: str) -> str:
    """A name that means the same model in a worker, whose working directory may differ."""
    return str(_folder_called(name) or name)


def fingerprint(name: str | Path) -> str:
    """A hash of the model's weights, configuration and vocabulary."""
    folder = find_checkpoint(name)
    described = [folder / each for each in ("config.json", "tokenizer.json", "vocab.txt", "vocab.json")]
    files = [path for path in described if path.is_file()] + weights_in(folder)
    return _digest(tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files))


@functools.cache
def _digest(files: tuple[tuple[Path, int, int], ...]) -> str:
    return digest_files(path for path, _, _ in files)


def derived(checkpoint: Path, name: str, make: Callable[[Path], None]) -> Path:
    """A cached folder that `make` fills from the model: once a machine, however many workers ask."""
    folder = cache_folder() / "models" / fingerprint(checkpoint) / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                draft = folder.with_name(f"{name}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                make(draft)
                draft.rename(folder)
    return folder


def load_pretrained(loader: str, checkpoint: Path, **options: Any) -> Any:
    """`transformers.<loader>.from_pretrained`, quietly."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(checkpoint, **options)
    except Exception as error:  # each reader of a damaged file has its own type
        if isinstance(error, MemoryError) or getattr(plain(error), "errno", None):
            raise
        raise UserError(f"{checkpoint}: {first_line(error)}") from None

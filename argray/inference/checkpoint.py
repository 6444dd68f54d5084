"""Finding a Hugging Face model by name or folder."""

import errno
import functools
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from argray.errors import UserError, first_line, plain
from argray.files import cache_folder, digest_files, digest_value

PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "FacebookAI/roberta-large-mnli": "2a8f12d27941090092df78e4ba6f0928eb5eac98",
}
"""The hub's commits that the built-in models were fitted to. Any other is taken from its main branch."""

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])


def weights_in(folder: Path) -> list[Path]:
    return next((found for (pattern,) in _WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) and weights_in(Path(config).parent) else None


def _download(name: str) -> Path:
    """A cached copy is used without asking the hub, so a model cannot change between reruns.

    Of the workers on one machine, the first downloads and the others wait for it.
    """
    revision = PINNED.get(name)
    with FileLock(cache_folder() / "models" / f"{digest_value(name)}.lock"):
        if folder := _cached(name, revision):
            return folder
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        try:
            with disable_progress_bars():
                folder = Path(snapshot_download(name, revision=revision, allow_patterns=_SMALL_FILES))
                for patterns in _WEIGHTS:  # last, so that weights in the cache mean a whole download
                    if not weights_in(folder):
                        snapshot_download(name, revision=revision, allow_patterns=patterns)
        except Exception:
            # The first release pinned nothing, and a machine that it ran on offline must go on working.
            if not (folder := _cached(name, None)):
                raise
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


def hub_revision(name: str | Path) -> str | None:
    """The commit that a model of the hub is read from on this machine. A folder has none."""
    return None if _folder_called(name) else find_checkpoint(name).name


def _may_have(name: str, commit: str, file: str) -> bool:
    """Without asking the hub: its client keeps the list of a model's files, once it has seen it."""
    import huggingface_hub

    try:
        return any(each.path == file for each in huggingface_hub.get_cached_repo_tree(name, revision=commit))
    except Exception:  # there is no list, or this client keeps none
        return True


@functools.cache
def _fetch_modules(name: str, folder: Path) -> None:
    def fetch(*patterns: str) -> None:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        with disable_progress_bars():
            snapshot_download(name, revision=folder.name, allow_patterns=list(patterns))

    with suppress(Exception):  # offline, the cached files must do
        if not (folder / "modules.json").exists() and _may_have(name, folder.name, "modules.json"):
            fetch(*_SMALL_FILES)
        for layer in [*folder.glob("*_Dense"), *folder.glob("*_LayerNorm")]:
            for (weights,) in _WEIGHTS:
                if not weights_in(layer):
                    fetch(f"{layer.name}/{weights}")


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

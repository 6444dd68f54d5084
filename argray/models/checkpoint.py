"""Finding a Hugging Face model by name or folder."""

import errno
import functools
import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from argray.errors import UserError, first_line, plain
from argray.files import cache_folder, digest_value
from argray.models.builtins import pinned_revision
from argray.models.weights import check_weights, remembered_digest, stamp_of

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_COMMIT, _BLOB = re.compile("[0-9a-f]{40}"), re.compile("[0-9a-f]{40}|[0-9a-f]{64}")

_read_here: dict[str, str] = {}
_read_by_driver: dict[str, str] = {}


def revisions() -> dict[str, str]:
    """Return the commit of each hub model that this process has read, or was told to read."""
    return _read_here | _read_by_driver


def follow_revisions(theirs: Mapping[str, str]) -> None:
    """From now on, read these commits and no others."""
    _read_by_driver.update(theirs.items() - revisions().items())


def weights_in(folder: Path) -> list[Path]:
    return next((found for (pattern,) in _WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


@functools.cache
def _is_as_named(blob: Path, stamp: object) -> bool:
    """Whether a blob of the hub's cache matches its name: its SHA-256 if large, else its git hash."""
    if len(blob.name) == 64:
        return blob.name.startswith(remembered_digest([blob]))
    content = blob.read_bytes()
    return (
        hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == blob.name
    )


def _repair(name: str, snapshot: Path) -> None:
    """Download again each cached file that is not as the hub sent it."""
    from huggingface_hub import hf_hub_download

    for link in list(filter(Path.is_symlink, snapshot.rglob("*"))):
        blob = link.parent / link.readlink()
        if _BLOB.fullmatch(blob.name) and not (blob.exists() and _is_as_named(blob, stamp_of(blob))):
            file = link.relative_to(snapshot).as_posix()
            try:
                hf_hub_download(name, file, revision=snapshot.name, force_download=True)
            except Exception as error:  # the hub's client raises its HTTP library's errors too
                raise UserError(
                    f"{link} is damaged, and could not be downloaded again ({first_line(error)}). "
                    "Run the command where the hub can be reached."
                ) from None


def _cached(name: str, revision: str | None) -> Path | None:
    """Return the model's folder in the hub's cache, or None unless its weights are there."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) and weights_in(Path(config).parent) else None


def _lock(name: str) -> FileLock:
    return FileLock(cache_folder() / "models" / f"{digest_value(name)}.lock")


def _download(name: str) -> Path:
    """Download a model unless it is cached, so that it cannot change between reruns.

    The first worker on a machine downloads it, and the others wait.
    """
    revision = _read_by_driver.get(name) or pinned_revision(name)
    with _lock(name):
        if folder := _cached(name, revision):
            if any(file for pattern in _VOCABULARIES for file in folder.glob(pattern)):
                return folder
            revision = folder.name  # another program may have fetched the weights alone
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        with disable_progress_bars():
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=_SMALL_FILES))
            revision = folder.name if _COMMIT.fullmatch(folder.name) else revision  # main may move
            for patterns in _WEIGHTS:  # last, so that weights in the cache mean a whole download
                if not weights_in(folder):
                    snapshot_download(name, revision=revision, allow_patterns=patterns)
    return folder


def _folder_called(name: str | Path) -> Path | None:
    """Return the folder of this name, if any. pathlib would raise for a long name or an unknown `~user`."""
    path = os.path.expanduser(name)  # noqa: PTH111
    return Path(path).resolve() if os.path.isdir(path) else None  # noqa: PTH112


def find_checkpoint(name: str | Path) -> Path:
    """Return the model's folder on this machine, and download it if need be."""
    if not (folder := _folder_called(name)):
        try:
            folder = _download(str(name))
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            if getattr(plain(error), "errno", None) == errno.ENOSPC:
                raise
            cause = first_line(error)
            raise UserError(f"{name} is no folder, and no model that can be downloaded: {cause}") from None
        if _COMMIT.fullmatch(folder.name):
            with _lock(str(name)):
                _repair(str(name), folder)
            _read_here[str(name)] = folder.name
    if not (folder / "config.json").is_file() or not weights_in(folder):
        raise UserError(f"{name}: expected a Hugging Face model, with config.json and model.safetensors")
    return folder.resolve()


def hub_revision(name: str | Path) -> str | None:
    """Return the commit that a hub model is read from on this machine, or None for a folder."""
    return None if _folder_called(name) else find_checkpoint(name).name


def _may_have(name: str, commit: str, file: str) -> bool:
    """Whether the hub may have this file, by the list that its client cached. The hub is not asked."""
    import huggingface_hub

    try:
        return any(
            entry.path == file for entry in huggingface_hub.get_cached_repo_tree(name, revision=commit)
        )
    except Exception:  # there is no list, or this client keeps none
        return True


@functools.cache
def _fetch_modules(name: str, folder: Path) -> None:
    """Try to download the `sentence-transformers` pooling files that a cached model lacks."""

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
    """Find a checkpoint, and fetch the files that say how it pools, which `transformers` leaves out."""
    folder = find_checkpoint(name)
    if not _folder_called(name):
        _fetch_modules(name, folder)
    return folder


def portable_name(name: str) -> str:
    """Return a name that means the same model in a worker, whose working directory may differ."""
    return str(_folder_called(name) or name)


def fingerprint(name: str | Path) -> str:
    """Hash the model's weights, configuration and vocabulary."""
    folder = find_checkpoint(name)
    described = [folder / file for file in ("config.json", "tokenizer.json", "vocab.txt", "vocab.json")]
    files = [path for path in described if path.is_file()] + weights_in(folder)
    return remembered_digest(files)


def _check_tokenizer(tokenizer: Any, checkpoint: Path) -> None:
    """Refuse a tokenizer with no vocabulary, which `transformers` makes when its files are missing."""
    if len(tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}) < 2:
        raise UserError(
            f"{checkpoint} has no tokenizer: its tokenizer.json or vocabulary file is missing or empty. "
            "Save the model's tokenizer there too, with `save_pretrained`."
        )


def _check_model(model: Any, checkpoint: Path) -> None:
    """Refuse a model whose weights look damaged."""
    for name, tensor in model.named_parameters():
        check_weights(tensor.detach().float().numpy(), name, ", ".join(map(str, weights_in(checkpoint))))


def load_pretrained(loader: str, checkpoint: Path, **options: Any) -> Any:
    """Call `transformers.<loader>.from_pretrained` quietly, and refuse a damaged checkpoint."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        loaded = getattr(transformers, loader).from_pretrained(checkpoint, **options)
    except Exception as error:  # each reader of a damaged file has its own type
        if isinstance(error, MemoryError) or getattr(plain(error), "errno", None):
            raise
        raise UserError(f"{checkpoint}: {first_line(error)}. Copy or save the model again.") from None
    if loader == "AutoTokenizer":
        _check_tokenizer(loaded, checkpoint)
    elif loader.startswith("AutoModel"):
        _check_model(loaded[0] if options.get("output_loading_info") else loaded, checkpoint)
    return loaded

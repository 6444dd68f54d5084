"""A trained model on disk: its task's files, a manifest and a card. Reading one needs no torch."""

import json
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from upath import UPath

from argray.checksums import checksums_of
from argray.errors import UserError
from argray.files import (
    FORMAT_VERSION,
    cache_folder,
    check_version,
    digest_files,
    digest_value,
    locate,
    locate_input,
    read_json,
)
from argray.models.cache import cached_folder
from argray.models.weights import remembered_digest
from argray.version import VERSION

MANIFEST = "argray.json"
CARD = "README.md"
_UNHASHED = ("format_version", "task", "argray_version", "hash", "dev_scores", "training", "files")
_REMEDY = "Copy the model again, or run the command that trained it again."


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _card(task: str, about: str, scores: Mapping[str, float], training: Mapping[str, Any]) -> str:
    rows = "".join(f"| {name} | {value:.4f} |\n" for name, value in scores.items())
    return (
        f"# An argray `{task}` model\n\n{about.strip()}\n\n"
        'Use it with `argray evaluate FOLDER DATA`, or `argray.load("FOLDER")` in Python.\n\n'
        "## Dev scores\n\nThe dev data chose the epoch and any thresholds, so these are optimistic.\n\n"
        f"| Metric | Value |\n|---|---|\n{rows}\n"
        f"## Training\n\n```json\n{json.dumps(training, indent=2)}\n```\n"
    )


def describe(
    folder: Path,
    task: str,
    manifest: Mapping[str, Any],
    about: str,
    scores: Mapping[str, float],
    training: Mapping[str, Any],
) -> None:
    """Add the manifest and the card to a local folder of a model's files."""
    files = {path.relative_to(folder).as_posix(): path.stat().st_size for path in _files(folder)}
    record = {
        "format_version": FORMAT_VERSION,
        "task": task,
        "argray_version": VERSION,
        "hash": digest_value([digest_files(_files(folder)), manifest]),
        **manifest,
        "dev_scores": {name: float(value) for name, value in scores.items()},
        "training": training,
        "files": files,
        "checksums": checksums_of(locate(folder), files),
    }
    (folder / CARD).write_text(_card(task, about, scores, training), encoding="utf-8")
    (folder / MANIFEST).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _check_contents(folder: UPath, manifest: Mapping[str, Any], shown: UPath | None = None) -> None:
    """`shown` is the folder that a fault is told of, where this one is a copy of it."""
    shown = shown or folder

    def digest(*names: str) -> str:
        paths = [folder / name for name in names]
        return digest_files(paths) if folder.protocol else remembered_digest(map(Path, map(str, paths)))

    for name, recorded in manifest.get("checksums", {}).items():
        if digest(name) != recorded["sha256"]:
            raise UserError(f"{shown / name} is damaged. {_REMEDY}")
    if "checksums" not in manifest:  # formats 1 and 2 have one hash for all the files
        entries = {name: value for name, value in manifest.items() if name not in _UNHASHED}
        if digest_value([digest(*manifest["files"]), entries]) != manifest["hash"]:
            names = ", ".join([*manifest["files"], MANIFEST])
            raise UserError(f"{shown}: one of these files is damaged: {names}. {_REMEDY}")


def copy_model(source: UPath, target: UPath) -> None:
    """A kill leaves no half of a model: a local copy is renamed into place, and the manifest comes last."""
    draft = target if target.protocol else target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    manifest = read_manifest(source)
    if whole_manifest(target) == manifest and (target / CARD).exists():
        return
    try:
        (draft / MANIFEST).unlink(missing_ok=True)
        for name in [*manifest["files"], *[CARD] * (source / CARD).exists(), MANIFEST]:
            if not draft.protocol:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
            with (source / name).open("rb") as reader, (draft / name).open("wb") as writer:
                shutil.copyfileobj(reader, writer, 1 << 24)
        if not draft.protocol:
            _check_contents(draft, manifest, source)
            shutil.rmtree(str(target), ignore_errors=True)
            draft.rename(target)
    finally:
        if not draft.protocol:
            shutil.rmtree(str(draft), ignore_errors=True)


def sounds_built_in(name: str) -> bool:
    return name.startswith("builtin") and not locate(name).exists()


def folder_address(name: str, kind: str, builtins: Iterable[str]) -> str:
    """For a name that is none of `builtins`, and may be one of them mistyped."""
    if sounds_built_in(name):
        raise UserError(f"there is no {kind} model called {name}. Built in: {', '.join(builtins)}")
    return str(locate(name))


def read_manifest(address: str | Path | UPath, task: str | None = None) -> dict[str, Any]:
    """Check that a whole model of this task is there. Its `hash` changes whenever its predictions may.

    Of a remote model only the sizes are checked here. Its contents are checked as it is fetched.
    """
    folder = locate_input(address)
    if not (folder / MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / MANIFEST).is_file() else ""
        hint = f" {_REMEDY}" if not hint and (folder / CARD).is_file() else hint
        raise UserError(f"{folder} is not a model folder: it has no {MANIFEST}.{hint}")
    try:
        manifest = read_json(folder / MANIFEST)
    except UserError:
        raise UserError(f"{folder / MANIFEST} is damaged: it is not JSON. {_REMEDY}") from None
    if not isinstance(manifest, dict) or not {"format_version", "task", "hash", "files"} <= manifest.keys():
        raise UserError(f"{folder / MANIFEST} is not the manifest of a model")
    check_version(manifest, folder)
    if task and manifest["task"] != task:
        raise UserError(f"{folder} holds a {manifest['task']} model, and a {task} model is needed here")
    for name, size in manifest["files"].items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{folder / MANIFEST} names a file outside its folder: {name}")
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise UserError(f"{folder / name} is missing or is not {size} bytes long. {_REMEDY}")
    if not folder.protocol:
        _check_contents(folder, manifest)
    return manifest


def whole_manifest(folder: UPath) -> dict[str, Any] | None:
    """None unless a whole model is there."""
    try:
        _check_contents(folder, manifest := read_manifest(folder))
    except UserError:
        return None
    return manifest


def open_model(address: str | Path | UPath, task: str | None = None) -> tuple[Path, dict[str, Any]]:
    """A local folder of the model's files, and its manifest. A remote model's whole copy is reused."""
    folder, manifest = locate(address), read_manifest(address, task)
    if not folder.protocol:
        return Path(str(folder)), manifest
    local = cached_folder(
        cache_folder() / "models" / digest_value(manifest),
        lambda draft: copy_model(folder, locate(draft)),
        lambda copy: whole_manifest(locate(copy)) == manifest,
    )
    return local, manifest

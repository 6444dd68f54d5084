"""A model on disk, trained or built in: its task's files, a manifest and a card. Reading needs no torch."""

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
from argray.migrations.models import has_recorded_hash, upgraded_manifest
from argray.models.builtins import BUILTINS, MANIFEST, REINSTALL
from argray.models.cache import cached_folder
from argray.models.weights import remembered_digest
from argray.version import VERSION

CARD = "README.md"


def _remedy(folder: UPath) -> str:
    """Return the advice to give the user about a damaged model folder."""
    is_builtin = Path(str(folder)).is_relative_to(BUILTINS)
    return REINSTALL if is_builtin else "Copy the model again, or run the command that trained it again."


def file_entries(folder: Path, files: Iterable[Path]) -> dict[str, Any]:
    """Return the sizes and checksums of a folder's files, as its manifest holds them."""
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    return {"files": sizes, "checksums": checksums_of(locate(folder), sizes)}


def _card(task: str, about: str, scores: Mapping[str, float], training: Mapping[str, Any]) -> str:
    """Return the model card, as Markdown."""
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
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    record = {
        "format_version": FORMAT_VERSION,
        "task": task,
        "argray_version": VERSION,
        "hash": digest_value([digest_files(files), manifest]),
        **manifest,
        "dev_scores": {name: float(value) for name, value in scores.items()},
        "training": training,
        **file_entries(folder, files),
    }
    (folder / CARD).write_text(_card(task, about, scores, training), encoding="utf-8")
    (folder / MANIFEST).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _check_contents(folder: UPath, manifest: Mapping[str, Any], shown: UPath | None = None) -> None:
    """Refuse damaged files. Where `folder` is a copy, the error names the original, `shown`."""
    shown = shown or folder

    def digest(*names: str) -> str:
        paths = [folder / name for name in names]
        return digest_files(paths) if folder.protocol else remembered_digest(map(Path, map(str, paths)))

    for name, recorded in manifest.get("checksums", {}).items():
        if digest(name) != recorded["sha256"]:
            raise UserError(f"{shown / name} is damaged. {_remedy(shown)}")
    if "checksums" not in manifest and not has_recorded_hash(manifest, digest(*manifest["files"])):
        names = ", ".join([*manifest["files"], MANIFEST])
        raise UserError(f"{shown}: one of these files is damaged: {names}. {_remedy(shown)}")


def copy_model(source: UPath, target: UPath) -> None:
    """Copy a model so that a kill leaves no half: it is renamed into place, or its manifest comes last."""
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


def _stored_manifest(folder: UPath) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / MANIFEST).is_file() else ""
        hint = f" {_remedy(folder)}" if not hint and (folder / CARD).is_file() else hint
        raise UserError(f"{folder} is not a model folder: it has no {MANIFEST}.{hint}")
    try:
        manifest = read_json(folder / MANIFEST)
    except UserError:
        raise UserError(f"{folder / MANIFEST} is damaged: it is not JSON. {_remedy(folder)}") from None
    if not isinstance(manifest, dict) or not {"format_version", "task", "hash", "files"} <= manifest.keys():
        raise UserError(f"{folder / MANIFEST} is not the manifest of a model")
    check_version(manifest, folder)
    return manifest


def read_manifest(address: str | Path | UPath, task: str | None = None) -> dict[str, Any]:
    """Check that a whole model of this task is there. Its `hash` changes whenever its predictions may.

    Only the sizes of a remote model's files are checked here. Their contents are checked as they are fetched.
    """
    manifest = _stored_manifest(folder := locate_input(address))
    if task and manifest["task"] != task:
        raise UserError(f"{folder} holds a {manifest['task']} model, and a {task} model is needed here")
    for name, size in manifest["files"].items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{folder / MANIFEST} names a file outside its folder: {name}")
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise UserError(f"{folder / name} is missing or is not {size} bytes long. {_remedy(folder)}")
    if not folder.protocol:
        _check_contents(folder, manifest)
    return upgraded_manifest(manifest, folder)


def whole_manifest(folder: UPath) -> dict[str, Any] | None:
    """Return the manifest, or None unless a whole model is there."""
    try:
        _check_contents(folder, manifest := read_manifest(folder))
    except UserError:
        return None
    return manifest


def open_model(address: str | Path | UPath, task: str | None = None) -> tuple[Path, dict[str, Any]]:
    """Return a local folder of the model's files, and its manifest. A remote model is fetched once."""
    folder, manifest = locate(address), read_manifest(address, task)
    if not folder.protocol:
        return Path(str(folder)), manifest
    local = cached_folder(
        cache_folder() / "models" / digest_value(manifest),
        lambda draft: copy_model(folder, locate(draft)),
        lambda copy: whole_manifest(locate(copy)) == manifest,
    )
    return local, manifest

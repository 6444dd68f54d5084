"""What a result was made with: enough for a methods section, and for someone else to make it again."""

import platform
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from upath import UPath

from argray.ace.settings import EmbedderSettings
from argray.corpus.store.catalogue import read_catalogue
from argray.files import digest_files, digest_value, locate, read_json
from argray.migrations.records import RETIRED_MODELS
from argray.models.checkpoint import hub_revision
from argray.models.folder import read_manifest
from argray.models.hardware import instruction_sets, precision_used, resolve
from argray.models.settings import DeviceSettings, InferenceSettings
from argray.settings import Settings
from argray.tasks.pairs.language import MULTILINGUAL_KEY
from argray.tasks.pairs.loading import BUILTIN_KEY, PairModel
from argray.tasks.pairs.ranker.first_release import FirstRanker
from argray.tasks.pairs.settings import BUILTIN_NAME, BUILTIN_NAMES, FIRST_BUILTIN_NAME, MULTILINGUAL_NAME
from argray.tasks.valnov.loading import heads_file
from argray.tasks.valnov.settings import BUILTIN_ENCODERS
from argray.training.settings import TrainSettings
from argray.version import VERSION

Json = dict[str, Any]

_LIBRARIES = (
    *("faiss-cpu", "faiss-gpu", "nlpaug", "numpy", "onnxruntime", "optuna", "pandas", "pyarrow", "ray"),
    *("scikit-learn", "scipy", "tokenizers", "torch", "transformers"),
)
_MODEL_SETTINGS = {"pairs": BUILTIN_NAME, "stance": BUILTIN_NAME} | dict.fromkeys(
    ["valnov", "model", "against"]
)
"""The settings that name a model, each with the model that is used when it is left out, if any."""
_FILE_SETTINGS = ("data", "train", "dev", "labels")


def _libraries() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _from_hub(name: str) -> Json:
    return {"checkpoint": name, "revision": hub_revision(name)}


def _trained(address: str, doubt: float | None) -> Json:
    """Its folder holds all its weights, so its hash stands for a revision."""
    manifest = read_manifest(address)
    thresholds = dict(manifest.get("decisions", {}))
    if manifest["task"] == "pairs":
        if manifest["format_version"] == 1:
            thresholds["link"] = read_json(locate(address) / "ranker.json")["calibration"]["threshold"]
        if manifest["reader_weight"] is not None:
            thresholds["doubt"] = doubt
    data = manifest.get("training", {}).get("files", {}).get("train", [])
    return {"task": manifest["task"], "hash": manifest["hash"], "trained_on": data, "thresholds": thresholds}


def _builtin(name: str, task: str, config: Any) -> Json:
    if task == "stance":  # it reads the pair model's vectors
        return {"task": task}
    if task == "valnov":
        thresholds = {"thresholds": [0.0, 0.0], "margins": read_json(locate(heads_file(name)))["margins"]}
        return {"task": task, **_from_hub(BUILTIN_ENCODERS[name]), "thresholds": thresholds}
    model = PairModel.at(name, config if isinstance(config, EmbedderSettings) else None)
    found = {"task": task, **_from_hub(model.embedding.embedder)}
    if name == FIRST_BUILTIN_NAME:
        found["thresholds"] = {"link": FirstRanker.load().threshold}
    return found | ({"precision": "fp32"} if model.is_static else {})


def _models(config: Settings, contents: Mapping[str, str]) -> dict[str, Json]:
    """Each model of the run, under the setting that names it.

    A run that names none, such as a training, lists the checkpoints of its embedder and encoder instead.
    """
    settings, found = dict(config), {}
    tested = "valnov" if "valnov model" in contents else "pairs"
    for role, unset in _MODEL_SETTINGS.items():
        if role not in settings or not (name := settings[role] or unset):
            continue
        if role == "pairs" and contents.get(BUILTIN_KEY) in RETIRED_MODELS:
            found[role] = _builtin(name, role, config) | {"name": RETIRED_MODELS[contents[BUILTIN_KEY]]}
        elif name in BUILTIN_NAMES or name in BUILTIN_ENCODERS:
            task = role if role not in ("model", "against") else tested
            found[role] = {"name": name} | _builtin(name, task, config)
        else:
            found[role] = {"name": name} | _trained(name, settings.get("doubt"))
    if MULTILINGUAL_KEY in contents:
        found["pairs_multilingual"] = {"name": MULTILINGUAL_NAME} | _builtin(MULTILINGUAL_NAME, "pairs", None)
    if "stance model" not in contents or found.get("model", {}).get("task") == "stance":
        found.pop("stance", None)
    used: list[str] = [role for role in ("embedder", "encoder") if role in settings and contents.get(role)]
    return found or {role: _from_hub(settings[role]) for role in used}


def _arithmetic(config: Settings, gpus: int | None) -> Json:
    """`gpus` are those of each worker, or None where this process ran the models itself."""
    if not isinstance(config, DeviceSettings):
        return {"device": "cpu", "precision": None}
    asked = InferenceSettings(precision=config.precision, device=config.device)
    runtime = resolve(asked) if gpus is None else asked.granted(1, gpus)
    if isinstance(config, TrainSettings) and config.precision == "auto":
        return {"device": runtime.device, "precision": "mixed" if gpus else "fp32"}
    return {"device": runtime.device, "precision": precision_used(runtime)}


def _inputs(settings: Json, out: UPath) -> Iterator[Json]:
    """A hash is the first 16 digits of the file's SHA-256. Those of forum files were taken at ingest."""
    for file in read_catalogue(out).inputs:
        yield {"path": file["path"], "size": file["stamp"][0], "hash": file["hash"]}
    for value in filter(None, map(settings.get, _FILE_SETTINGS)):
        for path in map(locate, [value] if isinstance(value, str) else value):
            yield {"path": str(path), "size": path.stat().st_size, "hash": digest_files([path])}
    if settings.get("scored"):
        folder = locate(settings["scored"])
        summary = read_json(folder / "summary.json")
        size = sum(file.stat().st_size for file in folder.glob("[!_]*/*.parquet"))
        made_from = [summary["hashes"], sorted(each["hash"] for each in summary["inputs"])]
        yield {"path": str(folder), "size": size, "hash": digest_value(made_from)}


def provenance(
    command: str, config: Settings, contents: Mapping[str, str], out: UPath, gpus: int | None
) -> Json:
    settings = config.model_dump(mode="json")
    models, arithmetic = _models(config, contents), _arithmetic(config, gpus)
    if settings.get("precision") == "auto" and arithmetic["precision"] == "int8":
        for each in models.values():  # torch runs a trained ValNov model, and its int8 is slow without VNNI
            if each.get("task") == "valnov" and "hash" in each and "AVX512VNNI" not in instruction_sets():
                each["precision"] = "fp32"
    if {each.get("precision") for role, each in models.items() if role != "stance"} == {"fp32"}:
        arithmetic["precision"] = "fp32"
    thresholds = {role: each for role, model in models.items() if (each := model.pop("thresholds", None))}
    if command == "index":
        from argray.claims.groups import blocks, linkage  # FAISS is no part of the other commands

        thresholds["claims"] = {"least_similarity": blocks.LEAST_SIMILARITY, "likeness": linkage.THRESHOLD}
    return {
        "command": command,
        "argray": VERSION,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "platform": f"{platform.system()} {platform.machine()}",
        "libraries": _libraries(),
        "models": models,
        **arithmetic,
        "thresholds": thresholds,
        "inputs": list(_inputs(settings, out)),
    }

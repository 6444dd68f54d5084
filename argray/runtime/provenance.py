"""What a result was made with: enough for a methods section, and for someone else to make it again."""

import platform
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from upath import UPath

from argray.corpus.store.catalogue import read_catalogue
from argray.discovery import TASKS
from argray.files import digest_files, digest_value, locate, read_json
from argray.migrations.records import RETIRED_MODELS
from argray.models.builtins import BUILTIN_NAME
from argray.models.checkpoint import hub_revision
from argray.models.deltas import base_of
from argray.models.hardware import instruction_sets, precision_used, resolve
from argray.models.loader import DEFAULT_TASK, model_type, task_of
from argray.models.settings import DeviceSettings, InferenceSettings
from argray.settings import Settings
from argray.tasks.pairs.language import MULTILINGUAL_KEY
from argray.tasks.pairs.model import BUILTIN_KEY, PairModel
from argray.tasks.pairs.reader.reader import BUILTIN
from argray.tasks.pairs.settings import FAST_NAME, MULTILINGUAL_NAME
from argray.tasks.stance.model import KEY, StanceModel
from argray.training.settings import TrainSettings
from argray.version import VERSION

Json = dict[str, Any]

_LIBRARIES = (
    *("faiss-cpu", "faiss-gpu", "nlpaug", "numpy", "onnxruntime", "openai", "optuna", "pandas", "pyarrow"),
    *("ray", "scikit-learn", "scipy", "statsmodels", "tokenizers", "torch", "transformers"),
)
_FILE_SETTINGS = ("data", "train", "dev", "join", "labels", "codebook", "claims")


def _libraries() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _model(name: str, task: str, config: Any) -> Json:
    task = task_of(name, task)
    is_pairs = task == PairModel.task and hasattr(config, "embedder")
    model = PairModel.at(name, config) if is_pairs else model_type(task).at(name)
    return {"name": name} | model.provenance(config)


def _models(config: Settings, contents: Mapping[str, str]) -> dict[str, Json]:
    """Describe each model of the run, under the setting that names it.

    A run that names none, such as a training, lists the checkpoints of its embedder and encoder instead.
    """
    settings, found = dict(config), {}
    # With stance data, a built-in name means the pair model.
    tested = next((task for task in TASKS if task != "stance" and f"{task} model" in contents), DEFAULT_TASK)
    is_light = contents.get(KEY) == StanceModel.at(FAST_NAME).own_hash()
    defaults = {"pairs": BUILTIN_NAME, "stance": FAST_NAME if is_light else BUILTIN_NAME}
    for role in (*TASKS, "model", "against"):
        if role in settings and (name := settings[role] or defaults.get(role)):
            found[role] = _model(name, role if role in TASKS else tested, config)
    if "pairs" in found and (retired := RETIRED_MODELS.get(contents.get(BUILTIN_KEY, ""))):
        found["pairs"]["name"] = retired
        found["pairs"].pop("reader", None)
    if "valnov" in found and (retired := RETIRED_MODELS.get(contents.get("valnov model", ""))):
        found["valnov"] = {"name": retired, "task": "valnov"}
    if MULTILINGUAL_KEY in contents:
        found["pairs_multilingual"] = _model(MULTILINGUAL_NAME, "pairs", None)
    if "stance model" not in contents or found.get("model", {}).get("task") == "stance":
        found.pop("stance", None)
    used = {
        role: settings[role] for role in ("embedder", "encoder") if role in settings and contents.get(role)
    }
    return found or {
        role: base_of(BUILTIN)
        if name == BUILTIN_NAME
        else {"checkpoint": name, "revision": hub_revision(name)}
        for role, name in used.items()
    }


def _arithmetic(config: Settings, gpus: int | None) -> Json:
    """Return the device and precision used. `gpus` counts a worker's, and is None with no workers."""
    if not isinstance(config, DeviceSettings):
        return {"device": "cpu", "precision": None}
    asked = InferenceSettings(precision=config.precision, device=config.device)
    runtime = resolve(asked) if gpus is None else asked.granted(1, gpus)
    if isinstance(config, TrainSettings) and config.precision == "auto":
        return {"device": runtime.device, "precision": "mixed" if gpus else "fp32"}
    return {"device": runtime.device, "precision": precision_used(runtime)}


def _inputs(settings: Json, out: UPath) -> Iterator[Json]:
    """Yield each input's path, size and short SHA-256. Forum files were hashed at ingest."""
    for file in read_catalogue(out).inputs:
        yield {"path": file["path"], "size": file["stamp"][0], "hash": file["hash"]}
    for value in filter(None, map(settings.get, _FILE_SETTINGS)):
        for path in map(locate, [value] if isinstance(value, str) else value):
            if not path.is_dir():  # the files that are read from a folder are listed apart
                yield {"path": str(path), "size": path.stat().st_size, "hash": digest_files([path])}
    if settings.get("scored"):
        folder = locate(settings["scored"])
        summary = read_json(folder / "summary.json")
        size = sum(file.stat().st_size for file in folder.glob("[!_]*/*.parquet"))
        made_from = [summary["hashes"], sorted(file["hash"] for file in summary["inputs"])]
        yield {"path": str(folder), "size": size, "hash": digest_value(made_from)}


def provenance(
    command: str, config: Settings, contents: Mapping[str, str], out: UPath, gpus: int | None
) -> Json:
    """Describe what a run was made with: its versions, models, inputs and precision."""
    settings = config.model_dump(mode="json")
    models, arithmetic = _models(config, contents), _arithmetic(config, gpus)
    if settings.get("precision") == "auto" and arithmetic["precision"] == "int8":
        for model in models.values():  # torch runs a trained ValNov model, and its int8 is slow without VNNI
            if model.get("task") == "valnov" and "hash" in model and "AVX512VNNI" not in instruction_sets():
                model["precision"] = "fp32"
    precisions = {model.get("precision") for role, model in models.items() if role != "stance"}
    if precisions == {"fp32"} and command != "index":  # which runs the claim reader too
        arithmetic["precision"] = "fp32"
    thresholds = {role: used for role, model in models.items() if (used := model.pop("thresholds", None))}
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

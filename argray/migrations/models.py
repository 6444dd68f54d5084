"""Reading the model folders of formats 1 and 2 as today's. Nothing is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from upath import UPath

from argray.files import digest_value, read_json

if TYPE_CHECKING:
    from argray.tasks.pairs.ranker.ranker import Ranker

_FORUMS = ["cmv", "aita", "college", "4forums"]
RETIRED_SOURCES = {"builtin-1": _FORUMS[:2], "builtin-2": _FORUMS, "builtin-fast-2": _FORUMS}
"""The training data of each built-in model that no longer ships. Less its number, a name is today's model."""
_UNHASHED = ("format_version", "task", "argray_version", "hash", "dev_scores", "training", "files")


def has_recorded_hash(manifest: Mapping[str, Any], files_digest: str) -> bool:
    """Whether a model of format 1 or 2 still matches the one hash that its manifest records."""
    unhashed = {*_UNHASHED, *manifest.get("upgraded", ()), "upgraded"}
    entries = {name: value for name, value in manifest.items() if name not in unhashed}
    return digest_value([files_digest, entries]) == manifest["hash"]


def _is_first_ranker(manifest: Mapping[str, Any]) -> bool:
    return (manifest["task"], manifest["format_version"]) == ("pairs", 1)


def upgraded_manifest(manifest: dict[str, Any], folder: UPath) -> dict[str, Any]:
    """Add the entries that an earlier format lacked, and list their names under `upgraded`."""
    if manifest["format_version"] > 2:
        return manifest
    training = manifest.get("training", {})
    from_builtin = training.get("settings", {}).get("start") == "builtin" or bool(
        training.get("hashes", {}).get("starting stance model")
    )
    added: dict[str, Any] = {"seen_before": {"builtin": from_builtin, "records": []}}
    if _is_first_ranker(manifest):
        threshold = read_json(folder / "ranker.json")["calibration"]["threshold"]
        added |= {"decisions": {"link": threshold}, "finds_pasted": False}
    return manifest | added | {"upgraded": list(added)}


def load_ranker(folder: Path, manifest: Mapping[str, Any]) -> "Ranker":
    """Load a pair model's ranker. That of format 1 has another network behind the same interface."""
    from argray.migrations.format_1.ranker import FirstRanker
    from argray.tasks.pairs.ranker.ranker import Ranker

    return cast(Ranker, FirstRanker.load(folder)) if _is_first_ranker(manifest) else Ranker.load(folder)


def embedding_model(pairs: str | None) -> str | None:
    """Name a pair model of today that embeds as the one does which a result folder recorded."""
    return pairs.rpartition("-")[0] if pairs and pairs in RETIRED_SOURCES else pairs

"""The threads or topics that a model was made from, so that a test on them gets a warning."""

from collections.abc import Iterable, Mapping
from typing import Any

from argray.files import digest_value

_USES = {
    "train": "were in its training data",
    "dev": "were in the dev data that chose its epoch and thresholds",
}


def seen_entry(group_name: str, train: Iterable[str], dev: Iterable[str]) -> dict[str, Any]:
    """For a manifest. It holds digests, since a model is passed on to others."""
    digests = {"train": sorted(map(digest_value, train)), "dev": sorted(map(digest_value, dev))}
    return {"seen": {"unit": group_name, **digests}}


def seen_warnings(name: str, manifest: Mapping[str, Any], groups: Iterable[str]) -> list[str]:
    """What to say of a test on these threads or topics. A model of format version 1 has no record."""
    seen, tested = manifest.get("seen", {}), {digest_value(group) for group in set(groups)}
    return [
        f"The figures flatter {name}: {shared:,} of these {len(tested):,} {seen['unit']}(s) {use}."
        for part, use in _USES.items()
        if (shared := len(tested.intersection(seen.get(part, ()))))
    ]

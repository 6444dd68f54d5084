"""The threads or topics that a model was made from, so that a test can leave them out."""

import functools
import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from upath import UPath

from argray.files import digest_value, write_json
from argray.migrations.models import RETIRED_SOURCES
from argray.models.builtins import BUILTIN_NAME, BUILTINS
from argray.models.folder import read_manifest

BUILTIN_RECORDS = BUILTINS / "seen"
"""`scripts/record_seen.py` writes a file here for each of the `sources` that a built-in model names."""
SCORED_WITH = "_work/seen.json"
"""Where a scored folder keeps the `lineage` of each trained model that scored it, under the model's hash."""
_SHORTEST_TEXT = 20
"""A shorter text, such as "I agree.", may stand in any forum."""


class GroupedRow(Protocol):
    """A row of labelled data."""

    @property
    def id(self) -> str: ...

    @property
    def group(self) -> str:
        """The row's thread or topic."""

    @property
    def texts(self) -> Sequence[str]:
        """The texts that other rows of its group may share."""


def text_digests(group: str, texts: Iterable[str]) -> set[str]:
    """Hash each text together with its thread or topic, leaving out short texts."""
    return {digest_value([group, text]) for text in texts if len(text) >= _SHORTEST_TEXT}


@dataclass(frozen=True)
class Seen:
    """A record of one training. It holds digests, since a model is passed on to others."""

    unit: str
    train: frozenset[str] = frozenset()
    dev: frozenset[str] = frozenset()
    generic: frozenset[str] = frozenset()
    """The groups whose names, such as `1`, do not say which corpus they are from."""
    texts: frozenset[str] = frozenset()
    """The texts of the generic groups, by which their corpus is recognised."""
    links: frozenset[str] | None = None
    """The ids of the rows that an audit labelled. None where the record does not list them."""
    dev_rows: int = field(default=0, compare=False)
    """How many rows the dev data has. It is not stored."""

    @classmethod
    def of(cls, unit: str, train: Sequence[GroupedRow], dev: Sequence[GroupedRow] = ()) -> Self:
        """Record digests of the threads or topics in a training's train and dev rows."""
        rows, generic, texts = [*train, *dev], set(), set()
        for row in rows:
            if row.group.isdecimal() and (digests := text_digests(row.group, row.texts)):
                generic.add(digest_value(row.group))
                texts |= digests
        groups = (frozenset(map(digest_value, {row.group for row in part})) for part in (train, dev))
        links = frozenset(digest_value(row.id) for row in rows if "@" in row.id)
        return cls(unit, next(groups), next(groups), frozenset(generic), frozenset(texts), links, len(dev))

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Self:
        parts: dict[str, Any] = {
            name: frozenset(digests) for name, digests in entry.items() if name != "unit"
        }
        return cls(entry["unit"], **parts)

    def to_json(self) -> dict[str, Any]:
        parts = {name: digests for name, digests in vars(self).items() if isinstance(digests, frozenset)}
        return {"unit": self.unit} | {name: sorted(digests) for name, digests in parts.items()}

    def among(self, groups: Iterable[str], texts: Iterable[tuple[str, str]]) -> tuple[set[str], set[str]]:
        """Return those of a corpus's groups that were training data, and those that were dev data.

        `texts` yields groups with their texts. Generic names count only if one of these was seen too.
        """
        named = {digest_value(group): group for group in set(groups)}
        if doubtful := {named[digest] for digest in self.generic & named.keys()}:
            own = (text_digests(group, [text]) for group, text in texts if group in doubtful)
            if all(map(self.texts.isdisjoint, own)):
                named = {digest: group for digest, group in named.items() if group not in doubtful}
        train, dev = ({named[digest] for digest in part & named.keys()} for part in (self.train, self.dev))
        return train, dev


def overlap(records: Iterable[Seen], rows: Sequence[GroupedRow]) -> tuple[set[str], set[str]]:
    """Return the rows' groups that were training data, and the other ones that were dev data."""
    trained, tuned = set[str](), set[str]()
    for record in records:
        texts = ((row.group, text) for row in rows for text in row.texts)
        train, dev = record.among((row.group for row in rows), texts)
        trained, tuned = trained | train, tuned | dev
    return trained, tuned - trained


@functools.cache
def _source(name: str) -> Seen:
    """Load the bundled record of the threads in one of the built-in models' data sets."""
    return Seen.from_json(json.loads(gzip.decompress((BUILTIN_RECORDS / f"{name}.json.gz").read_bytes())))


def seen_by_builtin(task: str, name: str = BUILTIN_NAME) -> list[Seen]:
    """Return the records of the data that a built-in model was trained on."""
    return list(map(_source, RETIRED_SOURCES.get(name) or read_manifest(BUILTINS / task / name)["sources"]))


def lineage(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `records` of a model's trainings, and whether the first began from the `builtin` model."""
    before = manifest.get("seen_before") or starting_from(None, False)
    return before | {"records": before["records"] + ([manifest["seen"]] if "seen" in manifest else [])}


def seen_in(trainings: Mapping[str, Any], task: str) -> list[Seen]:
    """Return every record of a `lineage`, with those that it inherits from the built-in model."""
    inherited = seen_by_builtin(task) if trainings["builtin"] else []
    return [*inherited, *map(Seen.from_json, trainings["records"])]


def seen_by(folder: str, task: str) -> list[Seen]:
    """Return the records of all the data that the model in a folder was trained on."""
    manifest = read_manifest(folder)
    return [*map(_source, manifest.get("sources", ())), *seen_in(lineage(manifest), task)]


def record_lineages(scored: UPath, models: Iterable[Mapping[str, Any]]) -> None:
    """Keep what each trained model of a run's provenance has seen. It may be gone when an audit asks."""
    trained = {model["hash"]: lineage(read_manifest(model["name"])) for model in models if "hash" in model}
    if trained:
        write_json(scored / SCORED_WITH, trained)


def starting_from(address: str | None, builtin: bool) -> dict[str, Any]:
    """Return the `lineage` of the folder that a training starts from, of the built-in model or of nothing."""
    return lineage(read_manifest(address)) if address else {"builtin": builtin, "records": []}

"""What only the inputs together can show: which belong to one forum, and whether a flag names nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from upath import UPath

from argray.corpus.copies import are_different_messages
from argray.corpus.read.formats import AnyTable, OwnMessages
from argray.corpus.read.formats.base import Item, OtherInputs, by_key, path_to
from argray.corpus.read.formats.declared import Declared
from argray.corpus.read.formats.table.rows import Table
from argray.corpus.read.recognition import EXPECTED, RecognisedFile
from argray.corpus.records import Malformed, Record
from argray.corpus.settings import ReadSettings
from argray.errors import UserError

_COMPARED = 3
_MESSAGES_TRIED = 1000


def _messages(source: RecognisedFile) -> Iterator[Item]:
    unpacked = (message for item in source.sample for message in source.format.unpack(item) if message)
    return islice(unpacked, _MESSAGES_TRIED)


def _lowest(source: RecognisedFile) -> list[Record]:
    """Find the records with the lowest ids, which two files that each count from 1 have in common."""
    records = []
    for message in _messages(source):
        with suppress(Malformed, UserError):  # it is reported, with its line, when the file is read
            records.append(source.format.record(message))
    records.sort(
        key=lambda record: (len(record.thread_id or ""), record.thread_id or "", len(record.id), record.id)
    )
    return [record._replace(text=record.text[:2000], kept=()) for record in records[:_COMPARED]]


@dataclass(frozen=True)
class FileSummary:
    """This is what a file's first items showed, as far as comparing it with other inputs needs."""

    is_reddit: bool
    only_posts: bool
    is_table: bool
    any_table: bool
    """Whether it is read by `AnyTable`, as a table from no known tool."""
    has: frozenset[str]
    """These are the columns that settings name and the file has."""
    names: str
    """This lists the file's columns for an error message."""
    complete: bool
    """Whether `names` is sure to hold all the file's columns."""
    lowest: list[Record]
    declared_as: str | None

    @classmethod
    def of(cls, source: RecognisedFile) -> "FileSummary":
        """Summarise a recognised file's columns and first ids, to compare it with other inputs."""
        found = source.format
        named = [name for name in found.settings.named_columns().values() if path_to(name, found.names)]
        kept = [*found.kept_paths(found.names), *(found.carried if isinstance(found, OwnMessages) else ())]
        for message in _messages(source) if found.settings.keep else ():
            kept += found.kept_paths(by_key(message))
        is_table = isinstance(found, Table)
        declared = found.source if isinstance(found, Declared) else None
        is_unique = declared and declared.unique_ids
        return cls(
            found.is_reddit,
            found.only_posts,
            is_table,
            isinstance(found, AnyTable),
            frozenset([*named, *kept]),
            ", ".join(name for name in found.schema.names if name.isprintable())[:200],
            not found.schema.items or len(source.sample) < _MESSAGES_TRIED // 10,
            _lowest(source) if is_table and not (found.is_reddit or is_unique) else [],
            declared.name if declared else None,
        )


def _absent(name: str, path: UPath, seen: FileSummary, remedy: str) -> UserError:
    """Return the error for a named column that a file lacks."""
    return UserError(f"{path}: no column called {name}, {remedy}. It has: {seen.names!r}.")


def check_columns(files: Mapping[UPath, FileSummary], settings: ReadSettings) -> None:
    """Refuse a column flag, a `--per-file` entry or a `--source` that fits no input."""
    anywhere = {"", *(name for seen in files.values() for name in seen.has)}
    tables = {path: seen for path, seen in files.items() if seen.is_table}
    for source in settings.source:
        if all(seen.declared_as != source.name for seen in files.values()):
            raise UserError(
                f"--source {source.name} finds no message in any input. Check its `has`, `records`, `id` and "
                f"`text`. {next(iter(files))} has: {next(iter(files.values())).names!r}."
            )
    for entry in settings.per_file:
        if not (own := {path: seen for path, seen in files.items() if entry.matches(path)}):
            raise UserError(f"--per-file names {entry.file}, and no input has such a name")
        for path, seen in own.items():
            if missing := [name for name in entry.named_columns().values() if name and name not in seen.has]:
                raise _absent(missing[0], path, seen, "which --per-file names")
    for field, name in settings.named_columns().items():
        if tables and name not in anywhere and not settings.per_file:
            raise _absent(name, *next(iter(tables.items())), f"which --{field}-column names")
    for name in settings.keep:
        if name not in anywhere and all(seen.complete for seen in files.values()):
            raise _absent(name, *next(iter(files.items())), "which --keep names")
    if all(seen.any_table and seen.only_posts and not seen.is_reddit for seen in files.values()):
        path, seen = next(iter(files.items()))
        lacking = _absent(settings.parent_column or "parent_id", path, seen, "and no input has replies")
        raise UserError(f"{lacking} {EXPECTED}")


def _scopes(files: Mapping[UPath, FileSummary]) -> dict[UPath, str]:
    """Give a prefix to each file, or each folder, whose ids another uses for other messages."""
    alike = defaultdict(list)
    for path, seen in files.items():
        for first in seen.lowest[:1]:
            alike[first.thread_id, first.id, first.kind == "post"].append(path)
    scopes: dict[UPath, str] = {}
    for paths in (paths for paths in alike.values() if len(paths) > 1):
        first_file, *others = sorted(paths, key=lambda path: -len(files[path].lowest))  # the most to go by
        if not any(
            are_different_messages(zip(files[first_file].lowest, files[other].lowest, strict=False))
            for other in others
        ):
            continue
        folders = {path.parent for path in paths}
        shared = (f"{folder}".rstrip("/") + "/" for folder in first_file.parents)
        top = next(
            (len(folder) for folder in shared if all(str(path).startswith(folder) for path in paths)), 0
        )
        if len(folders) == len(paths):
            inside = (path for path, seen in files.items() if path.parent in folders and seen.lowest)
            scopes |= {path: f"{str(path.parent)[top:] or '.'}/" for path in inside if path not in scopes}
        elif any(files[path].only_posts for path in paths):
            raise UserError(
                f"{first_file} and {others[0]} give the same ids to different posts, so it is not known "
                "which a comment is under. Put each forum's files in a folder of its own."
            )
        else:
            scopes |= {path: f"{str(path)[top:]}/" for path in paths}
    return scopes


def compare_inputs(files: Mapping[UPath, FileSummary]) -> dict[UPath, OtherInputs]:
    """Work out what the other inputs tell about each file. A file's rank is its place in `files`."""
    scopes, posts_apart = _scopes(files), any(seen.only_posts for seen in files.values())
    reddit = posts_apart and any(seen.is_reddit for seen in files.values())
    return {
        path: OtherInputs(rank, scopes.get(path, ""), posts_apart, reddit) for rank, path in enumerate(files)
    }

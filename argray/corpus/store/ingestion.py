"""Ingest's second step: all records are cleaned as in a single run, and what differs is stored."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from upath import UPath

from argray.corpus.language import is_english
from argray.corpus.messages import Message, from_table, to_table
from argray.corpus.privacy import Pseudonyms
from argray.corpus.read.reading import clean_records
from argray.corpus.records import key_range, thread_key
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.catalogue import Catalogue, Changes, Json, MessageFile, Updates, rounds
from argray.corpus.store.reading import ReadStep, records_folder, revised_columns
from argray.corpus.store.regroup import place_loose, read_range
from argray.corpus.store.revision import KEY_COLUMNS, ROW_GROUP
from argray.corpus.store.shards import Slice, slices
from argray.corpus.store.threads import by_thread, threads_of
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import digest_value, names_in, read_json, read_table, remove, write_json, write_table
from argray.garbage import seldom_collecting

# The fewest and the most. A range is cleaned in memory, and a shard is the scoring that a kill can undo.
_RANGE_RECORDS = 5_000, 100_000
_SHARD_MESSAGES = 200, 20_000


def _clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


def _as_scored(message: Message, is_frozen: bool) -> object:
    """Return what must stay the same for a stored message, and the rows made from it, to be kept."""
    if is_frozen:
        return message.kind, message.parent_id
    return replace(message, deltas=0, thread_language=None, kept=()), is_english(message.thread_language)


def _only_grew(stored: Sequence[Message], cleaned: Sequence[Message], is_frozen: bool) -> bool:
    """Whether a thread has at most gained messages, so that its stored results still hold."""
    now = {message.id: message for message in cleaned}
    same_title = any(message.title for message in stored) == any(message.title for message in cleaned)
    return (same_title or is_frozen) and all(
        old.id in now and _as_scored(old, is_frozen) == _as_scored(now[old.id], is_frozen) for old in stored
    )


@dataclass(frozen=True)
class CleanStep:
    """Clean one range of threads into a file of `messages/`. The marker is written last."""

    out: UPath
    index: int
    file: MessageFile
    earlier: tuple[MessageFile, ...]
    batches: tuple[tuple[UPath, int], ...]
    keep: tuple[str, ...]
    newly_kept: tuple[str, ...]
    shard_messages: int
    settings: CorpusSettings
    pseudonyms: Pseudonyms

    @property
    def marker(self) -> UPath:
        """Return the path of the file that marks this step as done."""
        return rounds(self.out) / f"{self.file.name}.json"

    def is_done(self) -> bool:
        with suppress(FileNotFoundError, UserError):
            return not read_json(self.marker)["slices"] or self.file.path(self.out).exists()
        return False

    def _stored(self) -> tuple[dict[str, list[Message]], set[str]]:
        """Return the stored threads of this range, and the ids of those whose texts are frozen."""
        messages, frozen = [], set()
        for file in self.earlier:
            table = read_table(file.path(self.out))
            threads = table["thread_id"].to_pylist()
            inside = {name for name in set(threads) if self.file.low <= thread_key(name) <= self.file.high}
            messages += from_table(table.filter([name in inside for name in threads])) if inside else []
            frozen |= inside if file.is_frozen else set()
        return by_thread(messages), frozen

    @seldom_collecting()
    def __call__(self) -> None:
        tally, (stored, frozen) = Tally(), self._stored()
        records = read_range(self.batches, self.file.low, self.file.high, self.pseudonyms.file_key)
        cleaned = by_thread(clean_records(records, self.settings, self.pseudonyms, tally))
        replaced = [
            name for name, old in stored.items() if not _only_grew(old, cleaned.get(name, []), name in frozen)
        ]
        for name in replaced:
            del stored[name]
        new: list[Message] = []
        updates: Updates = {}
        for name, messages in cleaned.items():
            known = {message.id: message for message in stored.get(name, ())}
            if known and name in frozen:  # such a thread goes on with the model that began it
                messages = [replace(message, thread_language=None) for message in messages]
            new += (message for message in messages if message.id not in known)
            for message in (message for message in messages if message.id in known):
                old = known[message.id]
                now = None if old.deltas is None else message.deltas, message.thread_language
                if now != (old.deltas, old.thread_language):
                    updates.setdefault(name, {})[message.id] = now
        earlier = [message for messages in stored.values() for message in messages]
        cuts = slices(threads_of(new, earlier), self.shard_messages, self.index)
        if new:
            table = self.pseudonyms.privacy.noted_in(to_table(new, self.keep))
            write_table(self.file.path(self.out), table, ROW_GROUP)
        if self.newly_kept and stored:
            values = to_table((message for name in stored for message in cleaned[name]), self.newly_kept)
            write_table(self.file.new_columns(self.out), values.select([*KEY_COLUMNS, *self.newly_kept]))
        done = {"counts": tally.counts(), "slices": cuts, "replaced": replaced, "updates": updates}
        write_json(self.marker, done)


@dataclass(frozen=True)
class Addition:
    """The work that brings a stored corpus up to date with the inputs. Workers have no say in its cuts."""

    out: UPath
    stored: Catalogue
    reads: list[Json]
    steps: list[CleanStep]

    @classmethod
    def plan(cls, out: UPath, stored: Catalogue, inputs: Sequence[ReadStep]) -> Self:
        """Give every record a thread. What an interrupted run cleaned is kept if its plan was the same."""
        settings, pseudonyms = inputs[0].settings, inputs[0].pseudonyms
        reads = [read_json(step.marker) for step in inputs]
        plan = digest_value(
            [[step.folder.name for step in inputs], stored.model_dump(), pseudonyms.masks_texts]
        )
        if not (noted := rounds(out) / "plan.json").exists() or read_json(noted) != plan:
            abandon(out, stored)
            write_json(noted, plan)
        batches, loose = (
            [
                (step.folder / name, step.file.beside.rank)
                for step, read in zip(inputs, reads, strict=True)
                for name in read[kind]
            ]
            for kind in ("sorted", "loose")
        )
        if loose:
            paths, ranks = zip(*loose, strict=True)
            others = [path for path, _ in batches]
            placed = place_loose(paths, others, records_folder(out) / "placed", pseudonyms.file_key)
            batches += zip(placed, ranks, strict=True)
        records = sum(read["records"] for read in reads)
        keep = tuple(sorted({*stored.keep, *(name for read in reads for name in read["input"]["keep"])}))
        ranges = math.ceil(records / _clamp(records // 64, *_RANGE_RECORDS))
        revised = revised_columns([step.file for step in inputs], stored.inputs)
        newly_kept = tuple(name for name in keep if name in revised or name not in stored.keep)
        size = _clamp(records // 256, *_SHARD_MESSAGES)
        shared = tuple(batches), keep, newly_kept, size, settings, pseudonyms
        steps = []
        for index in range(ranges):
            file = MessageFile(f"r{stored.additions:03}-{index:05}", *key_range(index, ranges), [])
            earlier = tuple(old for old in stored.files if old.overlaps(file.low, file.high))
            steps.append(CleanStep(out, index, file, earlier, *shared))
        return cls(out, stored, reads, steps)

    @property
    def records(self) -> int:
        """Return the number of records that were read from the inputs."""
        return sum(read["records"] for read in self.reads)

    def _without(self, threads: set[str]) -> tuple[list[MessageFile], dict[str, str]]:
        """Return the stored files without these threads, and the new name of each shard that changes."""
        keys, shards = {name: thread_key(name) for name in threads}, iter(self.stored.shards(self.out))
        files, renamed = [], dict[str, str]()
        for file in self.stored.files:
            inside, cuts = {name for name, key in keys.items() if file.low <= key <= file.high}, []
            for old, shard in zip(file.slices, shards, strict=False):
                touched = any(old.first <= name <= old.last for name in inside)
                if cut := shard.without(inside) if touched else old:
                    cuts.append(cut)
                    renamed |= {old.name: cut.name} if cut != old else {}
            files.append(file._replace(slices=cuts))
        return files, renamed

    def catalogue(self) -> Catalogue:
        """Build the new catalogue, once every step is done."""
        done = [read_json(step.marker) for step in self.steps]
        replaced = {name for result in done for name in result["replaced"]}
        files, renamed = self._without(replaced)
        changed = {
            file.name
            for step, result in zip(self.steps, done, strict=True)
            for file in step.earlier
            if result["replaced"] or result["updates"] or step.newly_kept
        }
        files += [
            step.file._replace(slices=[Slice(*cut) for cut in result["slices"]])
            for step, result in zip(self.steps, done, strict=True)
            if result["slices"]
        ]
        updates = {name: rows for result in done for name, rows in result["updates"].items()}
        return Catalogue(
            additions=self.stored.additions + 1,
            inputs=[read["input"] for read in self.reads],
            counts=Tally.total(part["counts"] for part in (*self.reads, *done)).counts(),
            privacy=self.steps[0].pseudonyms.privacy if self.steps else None,
            keep=list(self.steps[0].keep) if self.steps else [],
            joined=self.stored.joined,
            columns=self.stored.columns,
            files=files,
            pending=Changes(
                replaced=sorted(replaced),
                updates=updates,
                files=sorted(changed),
                renamed=renamed,
                new_columns=[step.file for step in self.steps if step.newly_kept],
            ),
        )


def abandon(out: UPath, stored: Catalogue) -> None:
    """Remove all that an unfinished addition wrote, so that mended inputs or other flags can follow."""
    name = f"r{stored.additions:03}"
    for folder in (out / "messages", rounds(out)):
        for file in names_in(folder):
            if re.fullmatch(rf"{name}(-\d{{5}}(\.columns)?|\.threads|\.plan)\.(json|parquet)", file):
                remove(folder / file)
    remove(rounds(out) / "plan.json" if stored.additions else rounds(out))

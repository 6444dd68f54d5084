"""Ingest's steps. Each writes its marker last, so that a rerun does it again in full or not at all."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from upath import UPath

from argray.corpus.deltas import Awards, won
from argray.corpus.messages import Message, to_table
from argray.corpus.privacy import Privacy
from argray.corpus.read.inputs import InputFile
from argray.corpus.read.reading import clean_records, read_records
from argray.corpus.records import thread_key
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.additions import (
    Addition,
    earlier_files,
    key_range,
    planned_additions,
    scratch,
    stamp,
)
from argray.corpus.store.regroup import place_loose, read_range, write_batches
from argray.corpus.store.revision import ROW_GROUP, Deltas
from argray.corpus.store.shards import read_threads, slices
from argray.corpus.store.threads import threads_of
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import digest_files, digest_value, read_json, write_json, write_table
from argray.garbage import seldom_collecting

# The fewest and the most. A range is cleaned in memory, and a shard is the scoring that a kill can undo.
_RANGE_RECORDS = 5_000, 100_000
_SHARD_MESSAGES = 200, 20_000
_PROGRESS_SECONDS = 2


def _clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


@dataclass(frozen=True)
class ReadStep:
    """Stream one file into sorted batches."""

    file: InputFile
    folder: UPath
    settings: CorpusSettings

    @classmethod
    def of(cls, file: InputFile, out: UPath, settings: CorpusSettings) -> "ReadStep":
        # Named after all that shapes it, so that a mended file or a corrected flag is read afresh.
        shaping = [settings.affecting_results(), settings.own_to(file.path), file.beside]
        name = digest_value([str(file.path), stamp(file.path), *shaping])
        return cls(file, scratch(out) / name, settings)

    @property
    def marker(self) -> UPath:
        return self.folder / "done.json"

    @property
    def progress(self) -> UPath:
        return self.folder / "progress.json"

    @seldom_collecting()
    def __call__(self) -> None:
        path, tally, told = self.file.path, Tally(), time.monotonic()

        def tell(position: int) -> None:
            nonlocal told
            if time.monotonic() - told > _PROGRESS_SECONDS:
                told = time.monotonic()
                write_json(self.progress, position)

        before = stamp(path)
        found = read_records(path, self.settings, tally, tell, self.file.beside)
        batches, loose, records = write_batches(found, self.folder)
        about = self.file.about() | {"read": tally.read, "hash": digest_files([path])}
        if stamp(path) != before:
            raise UserError(f"{path} changed while it was read. Run the command again once it is complete.")
        about |= {"stamp": before, "settings": self.settings.own_to(path), "keep": self.file.keep}
        done = {"input": about, "records": records, "counts": tally.counts()}
        write_json(
            self.marker, done | {"sorted": batches, "loose": loose, "privacy": self.file.privacy._asdict()}
        )


def plan_addition(current: Addition, folders: Sequence[UPath]) -> None:
    """Give every record a thread, and settle how the addition is cut up. Workers have no say in that."""
    out, earlier = current.out, planned_additions(current.out)[: current.number]
    current.abandon()  # a worker of an abandoned try may have written after it ended
    reads = {folder: read_json(folder / "done.json") for folder in folders}
    batches = [folder / name for folder, read in reads.items() for name in read["sorted"]]
    if loose := [folder / name for folder, read in reads.items() for name in read["loose"]]:
        known = [each.found_threads for each in earlier if each.found_threads.exists()]
        known += [each.messages(int(index)) for each in earlier for index in read_json(each.result)["files"]]
        placed, threads = place_loose(loose, batches + known, scratch(out) / current.name)
        write_table(current.found_threads, threads)
        batches += placed
    records = sum(read["records"] for read in reads.values())
    keep = set(read_json(earlier[-1].plan).get("keep", ())) if earlier else set()
    plan = {
        "inputs": [read["input"] for read in reads.values()],
        "counts": Tally.total(read["counts"] for read in reads.values()).counts(),
        "records": records,
        "keep": sorted(keep.union(*(read["input"]["keep"] for read in reads.values()))),
        "privacy": reads[folders[0]]["privacy"],
        "ranges": math.ceil(records / _clamp(records // 64, *_RANGE_RECORDS)),
        "shard_messages": _clamp(records // 256, *_SHARD_MESSAGES),
        "runs": ["/".join(batch.parts[-2:]) for batch in batches],
    }
    write_json(current.plan, plan)


def _late_deltas(
    earlier: Sequence[Message], before: Mapping[str, Awards], now: Mapping[str, Awards]
) -> Deltas:
    """The new counts of the messages of earlier additions that have won more."""
    gained = {thread: won(awards) - won(before.get(thread, {})) for thread, awards in now.items()}
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for each in earlier:
        if each.thread_id in gained and (more := gained[each.thread_id][each.id]) and each.deltas is not None:
            found[each.thread_id][each.id] = each.deltas + more
    return found


@dataclass(frozen=True)
class CleanStep:
    """Clean one range of threads into a file of `messages/`."""

    addition: Addition
    index: int
    earlier: tuple[UPath, ...]
    settings: CorpusSettings
    awards: dict[str, Awards]
    """The deltas that earlier additions found in these threads."""

    @classmethod
    def all_of(cls, current: Addition, settings: CorpusSettings) -> list["CleanStep"]:
        results = [read_json(each.result) for each in planned_additions(current.out)[: current.number]]
        ranges = read_json(current.plan)["ranges"]
        awards = {thread: given for result in results for thread, given in result.get("awards", {}).items()}
        keys, steps = {thread: thread_key(thread) for thread in awards}, []
        for index in range(ranges):
            low, high = key_range(index, ranges)
            own = {thread: given for thread, given in awards.items() if low <= keys[thread] <= high}
            steps.append(cls(current, index, earlier_files(current.out, results, low, high), settings, own))
        return steps

    @property
    def marker(self) -> UPath:
        return self.addition.note(f"-{self.index:05}.json")

    @seldom_collecting()
    def __call__(self) -> None:
        plan, tally = read_json(self.addition.plan), Tally()
        batches = [scratch(self.addition.out) / name for name in plan["runs"]]
        records = read_range(batches, *key_range(self.index, plan["ranges"]))
        earlier = read_threads(self.earlier, (str(record.thread_id) for record in records))
        awards = dict(self.awards)
        messages = clean_records(records, earlier, self.settings, tally, awards)
        awards = {thread: given for thread, given in awards.items() if given != self.awards.get(thread)}
        cuts = slices(threads_of(messages, earlier, tally), plan["shard_messages"])
        if messages:
            table = Privacy(**plan.get("privacy", {})).noted_in(to_table(messages, plan.get("keep", ())))
            write_table(self.addition.messages(self.index), table, ROW_GROUP)
        deltas = _late_deltas(earlier, self.awards, awards)
        write_json(
            self.marker, {"counts": tally.counts(), "slices": cuts, "awards": awards, "deltas": deltas}
        )

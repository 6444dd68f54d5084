"""A look at the inputs that takes seconds, whatever their size: what a run would keep and drop."""

import random
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from upath import UPath

from argray.corpus.advice import few_links, losses
from argray.corpus.privacy import Pseudonyms
from argray.corpus.read.inputs import InputFile, Inputs, find_inputs, pseudonyms_for
from argray.corpus.read.reading import clean_records, read_records, with_threads
from argray.corpus.records import Record, thread_key
from argray.corpus.settings import CorpusSettings, ReadSettings
from argray.corpus.store.catalogue import read_catalogue
from argray.corpus.store.threads import Thread, by_thread, threads_of
from argray.corpus.tally import Tally

_MOST_FILES = 200
_ROWS = 120_000
_SECONDS = 4
"""Reading stops after so many rows or seconds. Both are shared among the files by size."""
_FEWEST_ROWS = 300
_CLEANED = 15_000


class _Enough(Exception):
    pass


@dataclass(frozen=True)
class Preview:
    inputs: Inputs
    tally: Tally
    exact: bool
    """Whether all the inputs were read. If not, every count is scaled up from a sample."""
    comments: int
    """This counts the replies that would be linked. If files were read in part, it counts every comment."""
    characters: int
    threads: list[Thread]
    """These are real units of work, in a random order, to time a model on."""

    def counts(self) -> dict[str, Any]:
        files = [file.about() for file in self.inputs.files]
        sizes = {"comments": self.comments, "characters": self.characters}
        return self.tally.counts() | sizes | {"exact": self.exact, "inputs": files}

    def describe(self) -> list[str]:
        files, about = self.inputs.files, "" if self.exact else "about "
        lines = [f"{file.path}: {file.describe()}, {file.size / 1e6:,.1f} MB" for file in files[:10]]
        lines += [
            f"and {count:,} more: {name}"
            for name, count in Counter(file.describe() for file in files[10:]).items()
        ]
        lines += [f"Passed over {reason}" for reason in self.inputs.skipped[:5]]
        lines += [f"Warning: {warning}" for warning in self.tally.warnings[:5]]
        lines.append(
            f"Would read {about}{self.tally.read:,} rows and keep {about}{self.tally.kept:,} messages."
        )
        for reason, count in (+self.tally.dropped).most_common():
            lines.append(f"Would drop {about}{count:,}: {reason.replace('_', ' ')}")
        lines.append(f"Would link {about}{self.comments:,} comments to their parents.")
        return lines if self.exact else [*lines, "These figures are scaled up from a sample of the inputs."]


def _start_of(
    file: InputFile, share: float, settings: ReadSettings, pseudonyms: Pseudonyms
) -> tuple[list[Record], Tally, float]:
    """Read a file's first records. Also give their counts, and how many times larger the whole file is."""
    records: list[Record] = []
    tally, reached, deadline = Tally(), 0, time.process_time() + _SECONDS * share

    def tell(position: int) -> None:
        nonlocal reached
        # A decompressor reads ahead, so stop just as it asks for more, when all before is counted.
        spent = tally.read >= _ROWS * share or time.process_time() > deadline
        if position > reached > 0 and spent and tally.read >= _FEWEST_ROWS:
            raise _Enough
        reached = position

    with suppress(_Enough):
        for record in read_records(file.path, settings, pseudonyms, tally, tell, file.beside):
            records.append(record)
        reached = file.size
    return records, tally, file.size / reached


def _add(total: Tally, part: Tally, scale: float) -> None:
    total.dropped.update({reason: round(count * scale) for reason, count in part.dropped.items()})
    total.noted.update({name: round(count * scale) for name, count in part.noted.items()})
    total.kept += round(part.kept * scale)
    total.warnings += part.warnings


def _some_threads(records: list[Record]) -> list[Record]:
    """Choose a bounded sample of the records, thread by thread."""
    chosen: list[Record] = []
    for _, thread in sorted(by_thread(records).items(), key=lambda item: thread_key(item[0])):
        chosen += thread
        if len(chosen) >= _CLEANED:
            break
    return chosen[: 2 * _CLEANED]


def preview(settings: CorpusSettings, out: UPath | None = None) -> Preview:
    """Estimate what a run would keep and drop, by reading and cleaning the start of some inputs."""
    inputs, chance = find_inputs(settings, out), random.Random(settings.seed)
    files = chance.sample(inputs.files, min(_MOST_FILES, len(inputs.files)))
    stored = read_catalogue(out).privacy if out else None
    pseudonyms = pseudonyms_for(settings, inputs.files, {str(out): stored} if stored else {})
    size = sum(file.size for file in files)
    unseen = sum(file.size for file in inputs.files) / size
    total, records, expected, whole = Tally(), [], 0.0, unseen == 1
    for file in files:
        found, tally, scale = _start_of(file, file.size / size, settings, pseudonyms)
        _add(total, tally, scale * unseen)
        records += found
        expected += len(found) * scale * unseen
        whole &= scale == 1

    chosen, tally = _some_threads(with_threads(records)), Tally()
    scale = expected / max(1, len(chosen))
    messages = clean_records(chosen, settings, pseudonyms, tally)
    threads = list(threads_of(messages))
    if not whole:  # a sample's parents may lie in the part that was not read
        del tally.noted["missing_parents"], tally.noted["cyclic_parents"]
    _add(total, tally, scale)
    total.read = total.kept + total.dropped.total()
    chance.shuffle(threads)
    comments = (
        sum(len(unit.replies) for unit in threads)
        if whole
        else sum(bool(message.parent_id) for message in messages)
    )
    characters = sum(len(message.text) for message in messages)
    exact = whole and len(chosen) == len(records)
    total.warnings[:0] = losses(total) + (few_links(total, round(comments * scale)) if whole else [])
    return Preview(inputs, total, exact, round(comments * scale), round(characters * scale), threads)

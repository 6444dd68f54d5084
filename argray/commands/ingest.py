"""`argray ingest`, and the first stages of every command that reads forum files."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from operator import call
from typing import Any, TypeVar

from tqdm import tqdm
from upath import UPath

from argray.corpus.advice import few_links, losses
from argray.corpus.parents import IdClash
from argray.corpus.read.inputs import Inputs, find_inputs
from argray.corpus.read.reading import no_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.additions import Addition, planned_additions, scratch
from argray.corpus.store.catalogue import (
    added_inputs,
    align_columns,
    finish_addition,
    open_corpus,
)
from argray.corpus.store.ingestion import CleanStep, ReadStep, plan_addition
from argray.corpus.store.shards import Corpus
from argray.errors import UserError
from argray.files import existing, names_in, read_json, remove
from argray.runtime.cluster import cluster, has_cluster
from argray.runtime.mapping import map_tasks
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import progress, say
from argray.runtime.workers import plan_workers

Step = TypeVar("Step", ReadStep, CleanStep)

# Less work than this is done sooner than Ray starts a stage, so the driver does it.
SMALL_BYTES = 32 << 20
SMALL_RECORDS = 150_000


def _run(steps: Sequence[Step], small: bool, workers: int | None, stack: ExitStack) -> Iterator[Step]:
    """Yield each step once it is done, in this run or an earlier one."""
    done = existing(step.marker for step in steps)
    waiting = [step for step in steps if step.marker not in done]
    yield from (step for step in steps if step.marker in done)
    if small or not waiting:
        for step in waiting:
            step()
            yield step
        return
    stack.enter_context(cluster())
    yield from (step for step, _ in map_tasks(call, waiting, plan_workers(workers, 1)))


@contextmanager
def _following(bar: tqdm, positions: dict[UPath, int], steps: Sequence[ReadStep]) -> Iterator[None]:
    """One dump may take hours, so its worker leaves word of how far it is."""
    ended = threading.Event()

    def follow() -> None:
        while not ended.wait(2):
            for step in steps:
                if positions.get(step.folder, 0) < step.file.size:
                    with suppress(OSError):
                        positions[step.folder] = max(read_json(step.progress), positions.get(step.folder, 0))
            bar.update(sum(positions.copy().values()) - bar.n)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _read(steps: Sequence[ReadStep], workers: int | None, stack: ExitStack) -> None:
    size = sum(step.file.size for step in steps)
    positions = {step.folder: step.file.size for step in steps if step.marker.exists()}
    largest_first = sorted(steps, key=lambda step: -step.file.size)
    small = size - largest_first[0].file.size <= SMALL_BYTES  # a file is read by one process, however large
    with progress("Reading", size, "bytes", sum(positions.values())) as bar:
        with _following(bar, positions, steps):
            for step in _run(largest_first, small, workers, stack):
                positions[step.folder] = step.file.size
        bar.update(size - bar.n)


def _clean(current: Addition, config: CorpusSettings, stack: ExitStack) -> None:
    steps, records = CleanStep.all_of(current, config), read_json(current.plan)["records"]
    done = len(existing(step.marker for step in steps))
    with progress("Cleaning", records, "messages", records * done // max(1, len(steps))) as bar:
        try:
            for count, _ in enumerate(_run(steps, records <= SMALL_RECORDS, config.workers, stack), 1):
                bar.update(max(0, records * count // len(steps) - bar.n))
        except IdClash as error:
            paths = ", ".join(each["path"] for each in read_json(current.plan)["inputs"])
            current.abandon()
            raise UserError(f"{paths[:300]}: {error}") from None
    finish_addition(current, steps)


def ingest_into(folder: Folder, config: CorpusSettings, inputs: Inputs | None = None) -> Corpus:
    """Bring the folder's `messages/` up to date. `inputs` saves a second `find_inputs`."""
    out = folder.path
    files, skipped = inputs or find_inputs(config, out)
    folder.refuse_own(file.path for file in files)
    for reason in skipped[:5]:
        say(f"Passed over {reason}")
    earlier, added = planned_additions(out), added_inputs(files, out, config)
    # Shards are numbered afresh, so a table left from other inputs would pass for done.
    if not earlier and any(names_in(out / name) for name in ("messages", *folder.record.keys)):
        raise UserError(f"{folder.work} is gone. Choose another --out, or delete {out}.")
    for about, count in Counter(file.describe() for file in added).most_common(5):
        say(f"{count:,} file(s): {about}")
    with ExitStack() as stack:
        if earlier and not earlier[-1].result.exists():
            with folder.timed("clean"):
                _clean(earlier[-1], config, stack)
        if added:
            current = Addition(out, len(earlier))
            steps = [ReadStep.of(file, out, config) for file in added]
            with folder.timed("read"):
                _read(steps, config.workers, stack)
                plan_addition(current, [step.folder for step in steps])
            with folder.timed("clean"):
                _clean(current, config, stack)
    remove(scratch(out))
    corpus = open_corpus(out)
    if not corpus.tally.kept:
        remove(Addition(out, 0).plan.parent)  # other inputs may follow
        raise no_messages(config, corpus.tally)
    corpus.tally.noted["skipped_files"] = len(skipped)
    align_columns(out)
    linked = sum(shard.comments for shard in corpus.shards)
    corpus.tally.warnings[:0] = losses(corpus.tally) + few_links(corpus.tally, linked)
    for warning in corpus.tally.warnings[:5]:
        say(f"Warning: {warning}")
    say(f"{corpus.tally.describe()}.")
    return corpus


def run(config: CorpusSettings) -> dict[str, Any]:
    inputs = find_inputs(config, out_folder("ingest", config))
    with (
        open_folder("ingest", config, {}) as folder,
        folder.workers(config.workers, 1) if has_cluster() else nullcontext(),
    ):
        summary = folder.save("summary.json", ingest_into(folder, config, inputs).counts())
    folder.announce("messages/", "summary.json")
    return summary

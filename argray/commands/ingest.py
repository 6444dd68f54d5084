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
from argray.corpus.read.filters import check_matched
from argray.corpus.read.inputs import Inputs, find_inputs, pseudonyms_for
from argray.corpus.read.reading import no_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.catalogue import Catalogue, open_corpus, read_catalogue, rounds
from argray.corpus.store.ingestion import Addition, CleanStep, abandon
from argray.corpus.store.reading import ReadStep, added_inputs, records_folder
from argray.corpus.store.revision import settle
from argray.corpus.store.shards import Corpus
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import names_in, read_json, remove
from argray.runtime.cluster import cluster, has_cluster
from argray.runtime.mapping import map_tasks
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import progress, say
from argray.runtime.workers import plan_workers

Step = TypeVar("Step", ReadStep, CleanStep)

# Less work than this is done sooner than Ray starts a stage, so the driver does it.
SMALL_BYTES = 32 << 20
SMALL_RECORDS = 150_000
MINED = "_work/mined"
"""Where `mine` keeps a file for each shard."""


def _run(waiting: Sequence[Step], small: bool, workers: int | None, stack: ExitStack) -> Iterator[Step]:
    """Yield each step once it is done."""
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
    waiting = sorted((step for step in steps if not step.is_done()), key=lambda step: -step.file.size)
    size, positions = sum(step.file.size for step in waiting), dict[UPath, int]()
    small = sum(step.file.size for step in waiting[1:]) <= SMALL_BYTES  # one process reads a file of any size
    with progress("Reading", size, "bytes") as bar:
        with _following(bar, positions, waiting):
            for step in _run(waiting, small, workers, stack):
                positions[step.folder] = step.file.size
        bar.update(size - bar.n)


def _clean(addition: Addition, config: CorpusSettings, stack: ExitStack) -> Catalogue:
    waiting, records = [step for step in addition.steps if not step.is_done()], addition.records
    share = records // max(1, len(addition.steps))
    try:
        with progress("Cleaning", records, "messages", records - share * len(waiting)) as bar:
            for _ in _run(waiting, records <= SMALL_RECORDS, config.workers, stack):
                bar.update(share)
        catalogue = addition.catalogue()
        if not catalogue.counts["kept"]:
            raise no_messages(config, Tally.total([catalogue.counts]))
    except UserError as error:
        abandon(addition.out, addition.stored)
        paths = ", ".join(read["input"]["path"] for read in addition.reads)
        raise (UserError(f"{paths[:300]}: {error}") if isinstance(error, IdClash) else error) from None
    return catalogue


def _stored(folder: Folder, tables: Sequence[str]) -> Catalogue:
    """Open the folder's catalogue, and finish what an interrupted run was changing."""
    out, catalogue = folder.path, read_catalogue(folder.path)
    remove(folder.work / "scratch")  # earlier formats left clear names there when they were killed
    if catalogue.additions:
        settle(out, catalogue, tables)
        return read_catalogue(out)
    if not names_in(rounds(out)) and any(names_in(out / name) for name in ("messages", *tables)):
        raise UserError(
            f"{folder.work} has lost its record of the corpus. Restore it from a copy, "
            "or choose another --out."
        )
    return catalogue


def ingest_into(folder: Folder, config: CorpusSettings, inputs: Inputs | None = None) -> Corpus:
    """Bring the folder's `messages/` up to date. `inputs` saves a second `find_inputs`."""
    out, tables = folder.path, [*(name for name in folder.record.keys if "/" not in name), MINED]
    files, skipped = inputs or find_inputs(config, out)
    folder.refuse_own(file.path for file in files)
    for reason in skipped[:5]:
        say(f"Passed over {reason}")
    stored = _stored(folder, tables)
    added, intact = added_inputs(files, stored.inputs, out, config), stored.intact_part(out)
    is_behind = bool(added) or intact != stored
    pseudonyms = pseudonyms_for(
        config, files, {str(out): stored.privacy} if stored.privacy else {}, is_behind
    )
    for about, count in Counter(file.describe() for file in added).most_common(5):
        say(f"{count:,} file(s): {about}")
    if is_behind:
        steps = [ReadStep.of(file, out, config, pseudonyms) for file in files]
        with ExitStack() as stack:
            with folder.timed("read"):
                _read(steps, config.workers, stack)
            reads = [read_json(step.marker) for step in steps]
            if not stored.inputs and any(read["records"] for read in reads):  # later, the flags cannot change
                check_matched(config, {name for read in reads for name in read["matched"]})
            with folder.timed("clean"):
                settle(out, _clean(Addition.plan(out, intact, steps), config, stack), tables)
        for name in names_in(records_folder(out)) - {step.folder.name for step in steps}:
            remove(records_folder(out) / name)
    elif names_in(rounds(out)):  # the inputs of an interrupted addition were left out again
        abandon(out, stored)
    corpus = open_corpus(out)
    corpus.tally.noted["skipped_files"] = len(skipped)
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

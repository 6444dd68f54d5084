"""`argray ingest`, and the first stages of every command that reads forum files."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from operator import call
from typing import Any

from tqdm import tqdm
from upath import UPath

from argray.corpus.advice import check_tree, few_links, losses
from argray.corpus.messages import SCHEMA, stored_name
from argray.corpus.parents import IdClash
from argray.corpus.read.filters import check_matched
from argray.corpus.read.inputs import InputFile, Inputs, find_inputs, pseudonyms_for
from argray.corpus.read.reading import no_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.catalogue import Catalogue, open_corpus, read_catalogue, rounds
from argray.corpus.store.ingestion import Addition, abandon
from argray.corpus.store.joined import join, read_own_table
from argray.corpus.store.reading import ReadStep, added_inputs, records_folder, revised_columns
from argray.corpus.store.revision import settle
from argray.corpus.store.shards import Corpus
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import names_in, read_json, remove
from argray.runtime.cluster import cluster, has_cluster
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import say
from argray.runtime.runner import Job, Pool, run_jobs
from argray.runtime.workers import plan_workers

# Less work than this is done sooner than Ray starts a stage, so the driver does it.
SMALL_BYTES = 32 << 20
SMALL_RECORDS = 150_000
MINED = "_work/mined"
"""Where `mine` keeps a file for each shard."""


def _pool(is_small: bool, workers: int | None, stack: ExitStack) -> Pool:
    if not is_small:
        stack.enter_context(cluster())
    return Pool(lambda: call, None if is_small else plan_workers(workers, 1))


@contextmanager
def _following(bar: tqdm, jobs: Sequence[Job]) -> Iterator[None]:
    """Show progress within files. One dump may take hours, so its worker leaves word of how far it is."""
    ended, start, positions = threading.Event(), bar.n, [0] * len(jobs)

    def follow() -> None:
        while not ended.wait(2):
            for place, job in enumerate(jobs):
                if positions[place] < job.size:
                    with suppress(OSError):
                        positions[place] = read_json(job.shard.progress)
            bar.update(max(0, start + sum(positions) - bar.n))

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _read(steps: Sequence[ReadStep], workers: int | None, stack: ExitStack) -> None:
    """Read each input file that is not yet done, on workers unless the input is small."""
    jobs = [
        Job(step, step.file.size, step.is_done) for step in sorted(steps, key=lambda step: -step.file.size)
    ]
    sizes = [job.size for job in jobs if not job.shard.marker.exists()]
    is_small = sum(sizes[1:]) <= SMALL_BYTES  # one process reads a file of any size
    run_jobs("Reading", "bytes", jobs, _pool(is_small, workers, stack), watch=_following)


def _clean(addition: Addition, config: CorpusSettings, stack: ExitStack) -> Catalogue:
    """Clean the messages that were just read, on workers unless they are few."""
    jobs = [Job(step, addition.records // len(addition.steps), step.is_done) for step in addition.steps]
    try:
        run_jobs(
            "Cleaning", "messages", jobs, _pool(addition.records <= SMALL_RECORDS, config.workers, stack)
        )
        catalogue = addition.catalogue()
        if not (tally := Tally.total([catalogue.counts])).kept:
            raise no_messages(config, tally)
        linked = sum(cut.comments for file in catalogue.files for cut in file.slices)
        formats = (read["input"]["format"] for read in addition.reads)
        check_tree(tally, linked, config, formats)
    except UserError as error:
        abandon(addition.out, addition.stored)
        paths = ", ".join(read["input"]["path"] for read in addition.reads)
        raise (UserError(f"{paths[:300]}: {error}") if isinstance(error, IdClash) else error) from None
    return catalogue


def _stored(folder: Folder, tables: Sequence[str]) -> Catalogue:
    """Open the folder's catalogue, and finish what an interrupted run was changing."""
    out, catalogue = folder.path, read_catalogue(folder.path)
    remove(folder.work / "scratch")
    if catalogue.additions:
        settle(out, catalogue, tables)
        return read_catalogue(out)
    if not names_in(rounds(out)) and any(names_in(out / name) for name in ("messages", *tables)):
        raise UserError(
            f"{folder.work} has lost its record of the corpus. Restore it from a copy, "
            "or choose another --out."
        )
    return catalogue


def _newly_kept(files: Sequence[InputFile], stored: Catalogue, out: UPath) -> set[str]:
    """Return the `--keep` columns that the stored messages lack. Refuse to leave out one that they have."""
    wanted = {name for file in files for name in file.keep}
    if lost := sorted(set(stored.keep) - wanted - {*stored.joined, *SCHEMA.names}):
        raise UserError(f"{out} has a column {lost[0]}. Give its --keep again, or choose another --out.")
    if twice := sorted(wanted & set(stored.joined)):
        raise UserError(f"{out} has a column {twice[0]} from --join, so --keep cannot add another.")
    return wanted - set(stored.keep)


def ingest_into(folder: Folder, config: CorpusSettings, inputs: Inputs | None = None) -> Corpus:
    """Bring the folder's `messages/` up to date. `inputs` saves a second `find_inputs`."""
    config = config.only(CorpusSettings)
    out, tables = folder.path, [*(name for name in folder.record.keys if "/" not in name), MINED]
    files, skipped = inputs or find_inputs(config, out)
    folder.refuse_own(file.path for file in files)
    for reason in skipped[:5]:
        say(f"Passed over {reason}")
    stored = _stored(folder, tables)
    added, intact = added_inputs(files, stored.inputs, out, config), stored.intact_part(out)
    newly_kept = _newly_kept(files, stored, out)
    own_tables = [read_own_table(address, config.encoding) for address in config.join]
    gains_messages = bool(added) or intact != stored
    is_behind = gains_messages or bool(newly_kept or revised_columns(files, stored.inputs))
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
            if any(read["records"] for read in reads):
                new = {
                    "subreddit": [],
                    "keep": [name for name in config.keep if stored_name(name) in newly_kept],
                }
                unchecked = config.model_copy(update=new) if stored.inputs else config
                check_matched(unchecked, {name for read in reads for name in read["matched"]})
            with folder.timed("clean"):
                settle(out, _clean(Addition.plan(out, intact, steps), config, stack), tables)
        for name in names_in(records_folder(out)) - {step.folder.name for step in steps}:
            remove(records_folder(out) / name)
    elif names_in(rounds(out)):  # the inputs of an interrupted addition were left out again
        abandon(out, stored)
    corpus, warnings = open_corpus(out), list[str]()
    if own_tables:
        join(out, own_tables, warnings.append)
    given = {name for table in own_tables for name in table.columns.column_names}
    if gains_messages and (stale := sorted(set(stored.joined) - given)):
        warnings.append(f"new messages lack {', '.join(stale)}, until you give --join again.")
    corpus.tally.noted["skipped_files"] = len(skipped)
    linked = sum(shard.comments for shard in corpus.shards)
    corpus.tally.warnings[:0] = warnings + losses(corpus.tally) + few_links(corpus.tally, linked)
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

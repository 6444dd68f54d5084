"""Ingest's grouping of records by thread, and its finding of threads from parents, beside libraries.

    python -m benchmarks.regroup ../shared/data/aita --copies 10

Each way runs in a new process on the same parsed records. Imports and Ray's start are left out, and
memory is the rise above them, summed over all processes.
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path

import duckdb
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import ray.data

from argray.corpus.ancestry import find_threads
from argray.corpus.read.inputs import find_inputs, pseudonyms_for
from argray.corpus.read.reading import read_records
from argray.corpus.records import SCHEMA, key_range, to_table
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.regroup import read_keys, write_sorted
from argray.corpus.tally import Tally
from argray.files import locate
from argray.runtime.cluster import cluster

IDS = ["id", "parent_id", "thread_id"]
Way = Callable[[list[Path], int, Path], int]
"""From files of records, the number of groups and a scratch folder, to the number of threads found."""


def threads_in(table: pa.Table) -> int:
    """A thread that is in two groups counts twice."""
    return len(table["thread_id"].unique()) if len(table) else 0


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    limits = {"memory_limit": "256MB", "temp_directory": str(scratch / "temporary")}
    return duckdb.connect(config={**limits, "preserve_insertion_order": False}).execute(
        "set enable_progress_bar = false"
    )


def group_by_argray(files: list[Path], groups: int, scratch: Path) -> int:
    batches = [locate(scratch / file.name) for file in files]
    for file, batch in zip(files, batches, strict=True):
        write_sorted(batch, pq.read_table(file))
    ranges = (key_range(index, groups) for index in range(groups))
    return sum(threads_in(pa.concat_tables(read_keys(at, *keys) for at in batches)) for keys in ranges)


def group_by_duckdb(files: list[Path], groups: int, scratch: Path) -> int:
    database = connect(scratch)
    rows = database.read_parquet(list(map(str, files))).select(f"*, hash(thread_id) % {groups} as part")
    rows.write_parquet(str(scratch / "parts"), partition_by=["part"], compression="zstd")
    return sum(threads_in(pq.read_table(part)) for part in (scratch / "parts").iterdir())


def group_by_ray(files: list[Path], groups: int, scratch: Path) -> int:
    rows = ray.data.read_parquet(list(map(str, files)), override_num_blocks=len(files))
    counts = rows.repartition(groups, keys=["thread_id"]).map_batches(
        lambda table: {"threads": [len(table["thread_id"].unique())]}, batch_size=None, batch_format="pyarrow"
    )
    return sum(row["threads"] for row in counts.take_all())


def climb_by_argray(files: list[Path], groups: int, scratch: Path) -> int:
    links = pq.read_table(files, columns=IDS[:2])
    return threads_in(find_threads(links, SCHEMA.empty_table()))


def climb_by_duckdb(files: list[Path], groups: int, scratch: Path) -> int:
    """It leaves out cycles of parents, which ingest must place too."""
    database = connect(scratch)
    database.read_parquet(list(map(str, files))).aggregate("id, max(parent_id) as up", "id").create("links")
    found = database.sql("""
        with recursive placed as (
            select id, coalesce(up, id) as thread_id from links
            where up is null or up not in (select id from links)
            union all select links.id, thread_id from links join placed on up = placed.id
        ) from placed""")
    return threads_in(found.to_arrow_table())


def used() -> tuple[float, int]:
    """CPU seconds and memory of this process and those below it. Shared pages count once."""
    cpu, memory = 0.0, 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            cpu, memory = cpu + sum(process.cpu_times()[:4]), memory + process.memory_full_info().pss
    return cpu, memory


def measure(way: Way, files: list[Path], groups: int) -> None:
    ended, peaks, watching = threading.Event(), [], [0.0]

    def watch() -> None:
        while not ended.wait(0.3 if way is group_by_ray else 0.03):
            peaks.append(used()[1])
            watching[0] = time.thread_time()

    with tempfile.TemporaryDirectory() as scratch, cluster() if way is group_by_ray else nullcontext():
        (cpu, memory), start = used(), time.monotonic()
        threading.Thread(target=watch, daemon=True).start()
        threads = way(files, groups, Path(scratch))
        ended.set()
        seconds, (cpu_after, last) = time.monotonic() - start, used()
        cost = f"{cpu_after - cpu - watching[0]:.1f} CPU seconds, {(max([last, *peaks]) - memory) >> 20} MiB"
        print(f"  {way.__name__}: {threads:,} threads, {seconds:.1f} s, {cost}", flush=True)


def compare(ways: list[Way], files: list[Path]) -> None:
    rows = sum(pq.read_metadata(file).num_rows for file in files)
    print(f"{rows:,} records", flush=True)
    for way in ways:
        given = way, files, max(1, min(64, rows // 5000))
        process = multiprocessing.get_context("spawn").Process(target=measure, args=given)
        process.start()
        process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forum", help="Forum files that fit in memory.")
    parser.add_argument(
        "--copies", type=int, default=10, help="Of the forum under new ids, for a second run."
    )
    given = parser.parse_args()
    settings = CorpusSettings(inputs=[given.forum])
    inputs = find_inputs(settings).files
    pseudonyms = pseudonyms_for(settings, inputs)
    table = to_table(
        [row for file in inputs for row in read_records(file.path, settings, pseudonyms, Tally())]
    )
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{copy}.parquet") for copy in range(given.copies)]
        for file in files:
            ids = {name: pc.binary_join_element_wise(table[name], file.stem, "x") for name in IDS}
            pq.write_table(pa.table({name: table[name] for name in table.column_names} | ids), file)
        for some in (files[:1], files):
            compare([group_by_argray, group_by_duckdb, group_by_ray, climb_by_argray, climb_by_duckdb], some)
        print("One chain of replies")
        names = list(map(str, range(20_000)))
        pq.write_table(pa.table({"id": names, "parent_id": [None, *names[:-1]]}), files[0])
        compare([climb_by_argray, climb_by_duckdb], files[:1])


if __name__ == "__main__":
    main()

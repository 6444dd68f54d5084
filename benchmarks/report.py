"""The CPU time, memory and size of the score report, on copies of a scored folder's threads.

python benchmarks/report.py SCORED --comments 100000 1000000
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.records import thread_key
from argray.files import read_json, write_table
from argray.report.score import write_score_report

IN_FILE = 50_000
_IDS = {"messages": ["thread_id"], "sentences": ["thread_id", "id"], "links": ["thread_id", "sentence_id"]}
_UNREAD = {"messages": ["quotes", "quoted_ids"], "sentences": ["text"], "links": ["reply", "quotation"]}


def multiply(scored: UPath, out: UPath, comments: int) -> int:
    """As in `score`, a file holds one range of thread keys. Returns the number of messages."""
    tables = {name: pq.read_table(str(scored / name)) for name in _IDS}
    messages = tables["messages"]
    copies = -(-comments // len(messages.filter(pc.field("kind") == "comment")))
    names = messages["thread_id"].unique().to_pylist()
    threads = [{"copy": f"{copy}-", "thread_id": name} for copy in range(copies) for name in names]
    threads.sort(key=lambda each: thread_key(each["copy"] + each["thread_id"]))
    step = max(1, len(names) * IN_FILE // len(messages))
    for start in range(0, len(threads), step):
        some = pa.Table.from_pylist(threads[start : start + step])
        for name, table in tables.items():
            rows = some.join(table.select(sorted({*table.column_names} - {*_UNREAD[name]})), "thread_id")
            rows = rows.filter(pc.field("id").is_valid())
            for column in _IDS[name]:
                renamed = pc.binary_join_element_wise(rows["copy"], rows[column], "")
                rows = rows.drop_columns(column).append_column(column, renamed)
            write_table(out / name / f"{start:09}.parquet", rows.drop_columns("copy"))
    return copies * len(messages)


def cost(scored: UPath, out: UPath) -> tuple[float, int]:
    """CPU seconds, and the process's peak in MiB on Linux."""
    started = time.process_time()
    write_score_report(out, read_json(scored / "summary.json"))
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scored", type=UPath)
    parser.add_argument("--comments", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--keep", type=UPath, help="a file that gets the last page")
    given = parser.parse_args()
    for comments in given.comments:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh,
        ):
            out = UPath(folder)
            messages = fresh.submit(multiply, given.scored, out, comments).result()
            seconds, memory = fresh.submit(cost, given.scored, out).result()
            page, table = (
                (out / name).stat().st_size for name in ("report.html", "tables/most-answered.csv")
            )
            print(
                f"{messages:,} messages: {seconds:.1f} CPU seconds, {memory} MiB, "
                f"a page of {page / 1e6:.1f} MB, most-answered.csv {table / 1e6:.0f} MB"
            )
            if given.keep:
                given.keep.write_bytes((out / "report.html").read_bytes())


if __name__ == "__main__":
    main()

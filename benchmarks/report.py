"""What the score report costs to write, and how soon Chromium shows it, on copies of a folder's threads.

python benchmarks/report.py SCORED --messages 100000 1000000
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from selenium import webdriver
from upath import UPath

from argray.corpus.records import thread_key
from argray.files import PAGE_FILES, read_json, write_table
from argray.report.score import write_score_report

IN_FILE = 50_000
FIRST_SCREEN_SECONDS = 2
_IDS = {
    "messages": ["thread_id", "id", "parent_id"],
    "sentences": ["thread_id", "id"],
    "links": ["thread_id", "id", "comment_id", "parent_id", "sentence_id"],
}
_UNREAD = {"messages": ["quotes", "quoted_ids"], "sentences": ["text"], "links": ["reply", "quotation"]}
_SHOWN = """const done = arguments[0];
const look = () => document.querySelector("[aria-busy]")
  ? setTimeout(look, 10)
  : requestAnimationFrame(() => setTimeout(() => done([performance.now() / 1000, document.title])));
look()"""


def multiply(scored: UPath, out: UPath, size: int) -> int:
    """As in `score`, a file holds one range of thread keys. Returns the number of messages."""
    tables = {name: pq.read_table(str(scored / name)) for name in _IDS}
    messages = tables["messages"]
    copies = -(-size // len(messages))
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


def views(out: UPath) -> Iterator[tuple[str, float, float, str]]:
    """Open each view afresh. Yields its address, the seconds and CPU seconds that it takes, and its title."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or "chromium-browser"
    quiet = ["background-networking", "component-update", "gpu", "quic", "sync"]
    for flag in ["headless", "no-first-run", *(f"disable-{name}" for name in quiet)]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    largest = pd.read_csv(out / "tables" / "threads.csv", nrows=1)["thread_id"][0]
    addresses = ["", f"thread={largest}", "threads=disagree", "q=abortion", 'q="free will"', "q=the"]

    def browser_seconds() -> float:
        return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))

    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.set_script_timeout(600)
        browser.get("data:text/html,<h1>Starting</h1>")
        for address in addresses:
            browser.get("about:blank")
            before = browser_seconds()
            browser.get(f"{(out / 'report.html').as_uri()}#{address}")
            seconds, title = browser.execute_async_script(_SHOWN)
            yield address, seconds, browser_seconds() - before, title


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scored", type=UPath)
    parser.add_argument("--messages", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--keep", type=UPath, help="a folder that keeps each corpus and its report")
    given = parser.parse_args()
    for size in given.messages:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh,
        ):
            out = (given.keep or UPath(folder)).resolve() / str(size)
            messages = fresh.submit(multiply, given.scored, out, size).result()
            seconds, memory = fresh.submit(cost, given.scored, out).result()
            pieces = [file.stat().st_size for file in (out / PAGE_FILES).glob("*.js")]
            page, table = (
                (out / name).stat().st_size for name in ("report.html", "tables/most-answered.csv")
            )
            print(
                f"{messages:,} messages: {seconds:.1f} CPU seconds, {memory} MiB, "
                f"a page of {page / 1e6:.2f} MB, {len(pieces):,} pieces of {sum(pieces) / 1e6:,.0f} MB, "
                f"most-answered.csv {table / 1e6:.0f} MB"
            )
            for address, waited, spent, title in views(out):
                target = "" if address else f" (target: {FIRST_SCREEN_SECONDS} s)"
                print(f"  #{address}: {waited:.2f} s{target}, {spent:.2f} CPU seconds: {title[:60]}")


if __name__ == "__main__":
    main()

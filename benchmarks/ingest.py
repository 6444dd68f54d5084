"""`argray ingest` beside a loop that only decompresses and parses the same dump.

    python benchmarks/ingest.py ../shared/data/aita/RC_aita.zst

The dumps are made from the given comments: copies under other ids and subreddits, each filled up with the
fields that a comment has in Reddit's monthly dumps. Commands are timed whole, start-up included.
"""

import argparse
import io
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from argray.commands.ingest import SMALL_RECORDS
from argray.corpus.read.json_files import read_json_lines
from argray.corpus.read.lines import zstd
from argray.corpus.records import thread_key
from argray.corpus.text.markups import own_words
from argray.files import locate

WANTED = "changemyview"
SUBREDDITS = [WANTED, *(f"other{number}" for number in range(199))]
NULLS = """approved_at_utc approved_by associated_award author_flair_background_color author_flair_css_class
author_flair_template_id author_flair_text author_flair_text_color banned_at_utc banned_by
collapsed_because_crowd_control collapsed_reason collapsed_reason_code comment_type distinguished likes
mod_note mod_reason_by mod_reason_title num_reports removal_reason top_awarded_type unrepliable_reason"""
FLAGS = """archived author_is_blocked author_patreon_flair author_premium can_gild can_mod_post collapsed
edited is_submitter locked no_follow saved score_hidden send_replies stickied"""
HARD_MARKDOWN = ["> ", ">>>>>>>>a\n", "> ```\nb\n", "*", "*a **b ", "[", "![", "[a]("]


def write_dump(source: str, path: Path, lines: int, subreddits: list[str]) -> None:
    comments = [comment for _, comment in read_json_lines(locate(source))]
    filling = dict.fromkeys(NULLS.split()) | dict.fromkeys(FLAGS.split(), False)
    chance = random.Random(0)
    with zstd.open(path, "wb") as file:
        for line in range(lines):
            copy, comment = line // len(comments), comments[line % len(comments)]
            ids = {name: f"{comment[name]}x{copy}" for name in ("id", "link_id", "parent_id")}
            subreddit = subreddits[thread_key(ids["link_id"], "subreddit") % len(subreddits)]
            more = {
                "author": f"user{chance.randrange(10**6)}",
                "created_utc": 1_700_000_000 + line,
                "permalink": f"/r/{subreddit}/comments/{ids['link_id']}/{ids['id']}/",
                "subreddit": subreddit,
                "subreddit_name_prefixed": f"r/{subreddit}",
            }
            file.write(orjson.dumps(filling | comment | ids | more, option=orjson.OPT_SORT_KEYS) + b"\n")


def bare_loop(path: Path, parse: Callable[[bytes], Any]) -> None:
    with io.BufferedReader(zstd.open(path), 1 << 18) as file:
        for line in file:
            parse(line)


class Seconds(NamedTuple):
    wall: float
    cpu: float
    """Of this process and the command's. It leaves out Ray's workers, but a busy machine sways it less."""


def seconds(work: Callable[..., Any], *given: Any) -> Seconds:
    def now() -> tuple[float, float]:
        children = os.times()
        return time.perf_counter(), time.process_time() + children.children_user + children.children_system

    start = now()
    work(*given)
    return Seconds(*(end - begun for begun, end in zip(start, now(), strict=True)))


def compare(name: str, dump: Path, lines: int, *flags: str) -> None:
    command = [sys.executable, "-m", "argray", "ingest", str(dump), "--out", f"{dump}.out", *flags]
    ours = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    kept = json.loads(Path(f"{dump}.out", "summary.json").read_text())["kept"]
    print(f"{name}: {lines:,} lines, {kept:,} kept, {ours.wall:.1f} s, {lines / ours.wall:,.0f} lines/s")
    for parser in (json, orjson):
        bare = seconds(bare_loop, dump, parser.loads)
        ratios = f"{ours.wall / bare.wall:.2f} times that"
        if kept <= SMALL_RECORDS:  # no Ray was started
            ratios += f"; CPU {ours.cpu:.1f} s against {bare.cpu:.1f} s, {ours.cpu / bare.cpu:.2f} times"
        print(f"  bare loop with {parser.__name__}: {bare.wall:.1f} s; ingest takes {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comments", help="A Pushshift file of comments.")
    parser.add_argument("--lines", type=int, default=2_000_000, help="Lines of the mixed dump.")
    parser.add_argument("--whole-lines", type=int, default=100_000, help="Lines of the dump kept whole.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        mixed, whole = Path(scratch, "mixed.zst"), Path(scratch, "whole.zst")
        write_dump(given.comments, mixed, given.lines, SUBREDDITS)
        compare("One subreddit of 200", mixed, given.lines, "--subreddit", WANTED)
        write_dump(given.comments, whole, given.whole_lines, [WANTED])
        compare("Everything", whole, given.whole_lines)
    for unit in HARD_MARKDOWN:
        short, long = (
            seconds(own_words, unit * (size // len(unit)), "markdown").cpu for size in (40_000, 160_000)
        )
        print(f"Cleaning 40,000 characters of {unit!r}: {short:.3f} s; 160,000: {long / short:.1f} times")


if __name__ == "__main__":
    main()

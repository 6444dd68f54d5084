"""`argray ingest` beside programs that only decompress, or decompress and parse, the same dump.

    python -m benchmarks.ingest DATA/aita/RC_aita.zst [subreddit] [everything] [markdown]

The dumps are made from the given comments: copies under other ids and subreddits, each filled up with the
fields that a comment has in Reddit's monthly dumps. `subreddit` needs the `zstd` program.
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
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import zstandard

from argray.corpus.read.inputs import find_inputs, pseudonyms_for
from argray.corpus.read.json_files import read_json_lines
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.reading import ReadStep
from argray.corpus.text.markups import own_words
from argray.files import locate, read_json

WANTED = "changemyview"
NULLS = """approved_at_utc approved_by associated_award author_flair_background_color author_flair_css_class
author_flair_template_id author_flair_text author_flair_text_color banned_at_utc banned_by
collapsed_because_crowd_control collapsed_reason collapsed_reason_code comment_type distinguished likes
mod_note mod_reason_by mod_reason_title num_reports removal_reason top_awarded_type unrepliable_reason"""
FLAGS = """archived author_is_blocked author_patreon_flair author_premium can_gild can_mod_post collapsed
edited is_submitter locked no_follow saved score_hidden send_replies stickied"""
HARD_MARKDOWN = ["> ", ">>>>>>>>a\n", "> ```\nb\n", "*", "*a **b ", "[", "![", "[a]("]


def write_dump(source: str, path: Path, lines: int, share: float) -> None:
    """Write a dump in which whole threads that make up `share` of the lines are of the wanted subreddit."""
    comments = [comment for _, comment in islice(read_json_lines(locate(source)), lines)]
    filling = dict.fromkeys(NULLS.split()) | dict.fromkeys(FLAGS.split(), False)
    chance, room, subreddits, one_copy = random.Random(0), share * len(comments), {}, []
    threads = list(Counter(comment["link_id"] for comment in comments).items())
    for thread, size in chance.sample(threads, len(threads)):
        subreddits[thread] = WANTED if size <= room else f"other{chance.randrange(200)}"
        room -= size * (size <= room)
    for line, comment in enumerate(comments):
        ids = {name: f"{comment[name]}xCOPY" for name in ("id", "link_id", "parent_id")}
        subreddit = subreddits[comment["link_id"]]
        more = {
            "author": f"user{chance.randrange(10**6)}",
            "created_utc": 1_700_000_000 + line,
            "permalink": f"/r/{subreddit}/comments/{ids['link_id']}/{ids['id']}/",
            "subreddit": subreddit,
            "subreddit_id": f"t5_{subreddit[-5:]}",
            "subreddit_name_prefixed": f"r/{subreddit}",
            "subreddit_type": "public",
        }
        one_copy.append(orjson.dumps(filling | comment | ids | more, option=orjson.OPT_SORT_KEYS) + b"\n")
    with zstandard.open(path, "wb") as file:  # its window is too short to reach an earlier copy
        for copy, done in enumerate(range(0, lines, len(comments))):
            file.write(b"".join(one_copy[: lines - done]).replace(b"xCOPY", b"x%d" % copy))


def bare_loop(path: Path, parse: Callable[[bytes], Any]) -> None:
    with io.BufferedReader(zstandard.open(path, "rb"), 1 << 18) as file:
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


def ingest(dump: Path, *flags: str) -> None:
    with tempfile.TemporaryDirectory(dir=dump.parent) as out:
        command = [sys.executable, "-m", "argray", "ingest", str(dump), "--out", out, *flags]
        subprocess.run(command, check=True, capture_output=True)


def race(rivals: dict[str, Callable[[], object]], rounds: int) -> dict[str, Seconds]:
    """Run the rivals in turn, and return the median seconds of each."""
    taken = np.array([[seconds(work) for work in rivals.values()] for _ in range(rounds)])
    for name, own in zip(rivals, taken.transpose(1, 2, 0), strict=True):
        print(f"  {name}: wall {own[0].round(2)}, CPU {own[1].round(2)}")
    return {name: Seconds(*own) for name, own in zip(rivals, np.median(taken, 0), strict=True)}


def report(medians: dict[str, Seconds]) -> None:
    first = next(iter(medians.values()))
    for name, (wall, cpu) in medians.items():
        print(f"{name}: wall {wall:.2f} s, {wall / first.wall:.2f}×; CPU {cpu:.2f} s, {cpu / first.cpu:.2f}×")


def subreddit(given: argparse.Namespace, scratch: Path) -> None:
    """Pick out a subreddit that is 1% of the lines. Reading is all but the cleaning of what is kept."""
    dump, tiny = scratch / "mixed.zst", scratch / "tiny.zst"
    write_dump(given.comments, dump, given.lines, 0.01)
    write_dump(given.comments, tiny, 10, 1)
    settings = CorpusSettings.parse({"inputs": [dump], "subreddit": WANTED})
    files = find_inputs(settings).files
    step = ReadStep.of(files[0], locate(scratch / "read"), settings, pseudonyms_for(settings, files))
    step()  # untimed, since it imports what it needs
    print(f"{read_json(step.marker)['records']:,} of {given.lines:,} lines; load {os.getloadavg()[0]:.1f}")
    rivals: dict[str, Callable[[], object]] = {
        "zstd -dc": lambda: subprocess.run(["zstd", "-dc", dump], check=True, stdout=subprocess.DEVNULL),
        "Reading": step,
        "ingest": lambda: ingest(dump, "--subreddit", WANTED),
        "ingest of ten lines": lambda: ingest(tiny, "--subreddit", WANTED),
    }
    medians = race(rivals, given.rounds)
    rest = np.subtract(medians["ingest"], medians["ingest of ten lines"])
    report(medians | {"ingest less that start": Seconds(*rest)})


def everything(given: argparse.Namespace, scratch: Path) -> None:
    write_dump(given.comments, dump := scratch / "whole.zst", given.lines // 10, 1)
    rivals: dict[str, Callable[[], object]] = {
        "Loop with orjson": lambda: bare_loop(dump, orjson.loads),
        "Loop with json": lambda: bare_loop(dump, json.loads),
        "ingest": lambda: ingest(dump),
    }
    report(race(rivals, given.rounds))


def markdown(*_: object) -> None:
    for unit in HARD_MARKDOWN:
        short, long = (
            seconds(own_words, unit * (size // len(unit)), "markdown").cpu for size in (40_000, 160_000)
        )
        print(f"Cleaning 40,000 characters of {unit!r}: {short:.3f} s; 160,000: {long / short:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comments", help="A Pushshift file of comments.")
    parser.add_argument("parts", nargs="*", default=["subreddit", "everything", "markdown"])
    parser.add_argument("--lines", type=int, default=1_000_000, help="`everything` takes a tenth as many.")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_intermixed_args()
    parts: dict[str, Any] = {part.__name__: part for part in (subreddit, everything, markdown)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.parts:
            parts[name](given, Path(scratch))


if __name__ == "__main__":
    main()

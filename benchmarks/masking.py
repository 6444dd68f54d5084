"""What masking replaces in real threads, with a sample to read, and the CPU time that it adds to cleaning.

python -m benchmarks.masking --dump DUMP --college CLONE --4forums CLONE
"""

import argparse
import json
import random
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import SecretStr

from argray.corpus.masking.thread import Masker
from argray.corpus.privacy import Privacy, Pseudonyms, choose_pseudonyms
from argray.corpus.read.inputs import find_inputs
from argray.corpus.read.reading import clean_records, read_records
from argray.corpus.records import Record, as_text
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.threads import by_thread
from argray.corpus.tally import Tally
from argray.garbage import seldom_collecting
from recipes.labels.forums import is_for_training

MASKED = choose_pseudonyms(SecretStr("benchmark"), None, {}, True)
CLEAR = Pseudonyms(Privacy(keep_authors=True))
SETTINGS = CorpusSettings(inputs=["none"])


def dump(path: Path, threads: int, seed: int) -> Iterator[Record]:
    settings = CorpusSettings(inputs=[str(path)])
    for file in find_inputs(settings).files:
        yield from read_records(file.path, settings, CLEAR, Tally())


def college(clone: Path, threads: int, seed: int) -> Iterator[Record]:
    files = [file for file in sorted(clone.glob("dat/*/*.json")) if is_for_training(f"t3_{file.stem}")]
    for file in random.Random(seed).sample(files, 10 * threads):  # they are about a tenth as long
        waiting = [(file.stem, "", json.loads(file.read_bytes()))]
        while waiting:
            name, parent, item = waiting.pop()
            text = as_text(item["text"])
            yield Record(
                name,
                file.stem,
                parent or None,
                "comment" if parent else "post",
                item["author"],
                None,
                "",
                text,
            )
            replies = item.get("comments") or item.get("replies", {})
            waiting += ((below, name, reply) for below, reply in replies.items())


def four_forums(clone: Path, threads: int, seed: int) -> Iterator[Record]:
    everything = sorted(clone.glob("v1/data/fourforum/discussions/*.json"))
    files = [file for file in everything if is_for_training(f"iac-{file.stem}")]
    for file in random.Random(seed).sample(files, threads):
        for name, _, author, text, *_ in json.loads(file.read_bytes())[0]:
            yield Record(
                str(name), file.stem, None, "comment", author, None, "", as_text(text), markup="plain"
            )


def masks(records: list[Record]) -> Iterator[str]:
    """Each replaced name, between brackets in its surroundings."""
    for thread in by_thread(records).values():
        messages = clean_records(thread, SETTINGS, CLEAR, Tally())
        masker = Masker(messages, thread, MASKED)
        for text in (message.text for message in messages):
            for start, end, *_ in masker.mentions_in(text):
                yield " ".join(
                    f"{text[max(0, start - 35) : start]}⟦{text[start:end]}⟧{text[end : end + 25]}".split()
                )


@seldom_collecting()
def cpu_seconds(records: list[Record]) -> list[float]:
    """The time to clean without masking and with it. They take turns, so that other work slows both alike."""
    seconds = [0.0, 0.0]
    for turn, thread in enumerate(by_thread(records).values()):
        for way in (turn % 2, 1 - turn % 2):
            start = time.process_time()
            clean_records(thread, SETTINGS, (CLEAR, MASKED)[way], Tally())
            seconds[way] += time.process_time() - start
    return seconds


if __name__ == "__main__":
    readers = {"dump": dump, "college": college, "4forums": four_forums}
    parser = argparse.ArgumentParser(description=__doc__)
    for forum in readers:
        parser.add_argument(f"--{forum}", type=Path)
    for flag, default in (("--threads", 200), ("--shown", 100), ("--seed", 0)):
        parser.add_argument(flag, type=int, default=default)
    given = parser.parse_args()
    for forum, read in readers.items():
        if path := getattr(given, forum):
            records = list(read(path, given.threads, given.seed))
            found = list(masks(records))
            print(*random.Random(given.seed).sample(found, min(given.shown, len(found))), sep="\n")
            clear, masked = cpu_seconds(records)
            print(
                f"{forum}: {len(found):,} masks, {len(records):,} rows; {clear:.2f} s, masked {masked:.2f} s"
            )

"""Record the threads that the built-in models may train on, so that tests and audits leave them out.

python -m scripts.record_seen --cmv $DATA/cmv/train --aita $DATA/aita --college CLONE --4forums CLONE \
    --masks $DATA/stance/masks-train.jsonl.gz
"""

import argparse
import gzip
import json
from collections.abc import Iterable
from pathlib import Path

from argray.files import digest_value, locate, write_bytes
from argray.tasks.pairs.data.stances import read_rows
from argray.training.seen import BUILTIN_RECORDS, Seen, text_digests
from recipes.labels.forums import add_sources, given_sources, training_messages
from recipes.valnov.data import written_rows

_GAVE_NO_ROW = {"t3_2qaf6l"}
"""Three comments of this test thread are in the training dump too. They have no label and no quote."""


def _by_name(threads: Iterable[str]) -> Seen:
    return Seen("thread", frozenset(map(digest_value, threads)), links=frozenset())


def _by_text(unit: str, texts: list[tuple[str, str]]) -> Seen:
    groups = frozenset(digest_value(group) for group, _ in texts)
    digests = frozenset(digest for group, text in texts for digest in text_digests(group, [text]))
    return Seen(unit, groups, generic=groups, texts=digests, links=frozenset())


def forum_record(forum: str, source: Path) -> Seen:
    if forum == "aita":  # its ids are serial numbers, such as t3_p1
        messages = list(training_messages(forum, source))
        parents = {message.parent_id for message in messages}
        return _by_text("thread", [(one.thread_id, one.text) for one in messages if one.id in parents])
    threads: set[str] = set()

    def note_and_skip(thread: str) -> bool:
        threads.add(thread)
        return False

    list(training_messages(forum, source, note_and_skip))
    if forum == "college":  # a file's name ends in the id that the thread has in Reddit's own dumps
        threads |= {f"t3_{thread.rpartition('-')[2]}" for thread in threads}
    return _by_name(threads - _GAVE_NO_ROW)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sources(parser)
    parser.add_argument("--masks", type=Path, help="the training file of the comments on masks")
    arguments = parser.parse_args()
    records = {forum: forum_record(forum, source) for forum, source in given_sources(arguments).items()}
    records["arguments"] = _by_text("topic", [(row.group, row.premise) for row in written_rows(slice(None))])
    if arguments.masks:
        records["masks"] = _by_name(row.thread for row in read_rows(locate(arguments.masks)))
    for name, record in records.items():
        content = gzip.compress(json.dumps(record.to_json()).encode(), mtime=0)
        write_bytes(locate(BUILTIN_RECORDS / f"{name}.json.gz"), content)
        print(f"{name}: {len(record.train):,} {record.unit} ids")


if __name__ == "__main__":
    main()

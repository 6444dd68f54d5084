"""A scored folder whose true labels are known, and whose model leans to `disagree` and to `sentence`."""

import csv
import random
from datetime import UTC, datetime

import pyarrow as pa

from argray.corpus.messages import Message, Quote, to_table
from argray.corpus.text.sentences import all_sentence_spans
from argray.files import FORMAT_VERSION, locate, read_table, write_json, write_table

THREADS, REPLIES = 60, 10
SENTENCES = [f"Point {letter} of the post is plain." for letter in "ABCDEFGHIJKL"]
MARKUP = "=1+1 </script><img src=x onerror=alert(1)> {{7*7}} “café”; 🚗"


def truth(link):
    """The target and the stance of a link, by its id."""
    chance = random.Random(link)
    return chance.choice(["2", "11", "whole", "whole"]), chance.choice(["agree", "disagree", "neutral"])


def _thread(number):
    thread = f"-t{number}"  # a spreadsheet would take its links' ids for formulas
    created = datetime(2020 + number % 2, 1 + number % 12, 1, tzinfo=UTC)
    post = Message("p", thread, None, "post", None, created, "", " ".join(SENTENCES))
    spans, messages, links = all_sentence_spans(post.text), [post], []
    for turn in range(REPLIES):
        reply = f"{MARKUP} Reply {turn} in thread {number}."
        quotes = (Quote(SENTENCES[1], 8),) if turn == 0 else ()
        about = {"community": "rare" if number < 6 else "common", "score": turn * turn - number % 3}
        messages.append(
            Message(
                f"c{turn}", thread, "p", "comment", None, created, "", f"Hello.\n\n{reply}", quotes, **about
            )
        )
        target, stance = truth(name := f"{thread}/c{turn}@8")
        if turn % 3 == 1:
            target, stance = "5", "disagree"
        start, end = spans[0 if target == "whole" else int(target) - 1]
        ids = {"id": name, "thread_id": thread, "comment_id": f"c{turn}", "parent_id": "p"}
        links.append(
            ids
            | {"parent_kind": "post", "reply_start": 8, "reply_end": 8 + len(reply)}
            | {"parent_start": start, "parent_end": end, "confidence": 0.9 - turn / 100}
            | {"source": "none" if target == "whole" else "quote" if quotes else "model"}
            | {"scope": "message" if target == "whole" else "sentence", "stance": stance}
            | {f"p_{each}": 0.9 if stance == each else 0.05 for each in ("agree", "disagree")}
        )
    sentences = [{"thread_id": thread, "message_id": "p", "start": a, "end": b} for a, b in spans]
    return messages, links, sentences


def write_scored(folder, shards=2):
    out, threads = locate(folder), list(map(_thread, range(THREADS)))
    for shard in range(shards):
        messages, links, sentences = (
            [row for some in table for row in some] for table in zip(*threads[shard::shards], strict=True)
        )
        write_table(out / "messages" / f"{shard}.parquet", to_table(messages))
        write_table(out / "links" / f"{shard}.parquet", pa.Table.from_pylist(links))
        write_table(out / "sentences" / f"{shard}.parquet", pa.Table.from_pylist(sentences))
    count = THREADS * REPLIES
    summary = {"format_version": FORMAT_VERSION, "read": count + THREADS, "kept": count + THREADS}
    summary |= {"dropped": {}, "noted": {}, "inputs": [], "hashes": {}, "sample": False}
    summary |= {"sentences": THREADS * len(SENTENCES), "stance": {}}
    links = {"quote": 0, "model": count, "none": 0}
    write_json(out / "summary.json", summary | {"comments_linked": count, "links": links})
    return folder


CODEBOOK = """\
concession:
  question: Does it grant a point <b>at all</b>?
  answers:
    yes: It accepts a part.
    no: It accepts none.
Heat level:
  question: How heated is it?
  answers: [-1, 0, 1]
"""


def true_codes(link):
    chance = random.Random(f"codes of {link}")
    return {"concession": chance.choice(["yes", "no", "no"]), "Heat level": chance.choice(["-1", "0", "1"])}


def write_codes(folder):
    """Add `codes/`, from a model that says `yes` to three replies in ten, and has not scored the heat."""
    for file in locate(folder).glob("links/*.parquet"):
        rows = [
            {"link_id": link["id"], "code": "concession", "probability": 0.9}
            | {"answer": "yes" if link["comment_id"] < "c3" else true_codes(link["id"])["concession"]}
            for link in read_table(file).to_pylist()
        ]
        write_table(locate(folder) / "codes" / file.name, pa.Table.from_pylist(rows[::-1]))
    return folder


def coded(rows):
    return [row | true_codes(row["id"].lstrip("'")) for row in rows]


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_sheet(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows):
    return [row | dict(zip(("target", "stance"), truth(row["id"].lstrip("'")), strict=True)) for row in rows]

"""Small forums, and each format's way of saving one."""

import csv
import json
import pickle

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from argray.corpus.messages import Quote
from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.catalogue import open_corpus
from argray.corpus.store.threads import threads_of
from argray.corpus.tally import Tally
from argray.files import locate


def post(name="p", title="A title", text="The post's words.", **more):
    return {"id": name, "title": title, "selftext": text, "author": "op", "created_utc": 1700000000, **more}


def comment(name, parent="t3_p", text="A reply.", thread="t3_p", **more):
    names = {"id": name, "link_id": thread, "parent_id": parent}
    return {**names, "body": text, "author": "someone", "created_utc": 1700000060, **more}


FORUM = [
    post("p", "Cats & dogs", "Cats are *better* than dogs.\n\nThey don’t need walks; dogs do."),
    comment("a", "t3_p", '&gt; They don\'t need walks\n\nWalks are the point, "really".\n\n- one\n- two'),
    comment("b", "t1_a", "&gt; Walks are the point\n\nNot in Zürich, in January. 🥶", author="op"),
    comment("c", "t1_b", "[deleted]", author="[deleted]"),
    comment("d", "t1_c", "None"),
    comment("e", "t3_p", "Confirmed: 1 delta awarded.", author="DeltaBot"),
    post("q", "Tea is overrated", ""),
    comment("f", "t3_q", "=1+1 is how I feel,\ttoo.", "t3_q"),
]


def full_name(item):
    return ("t3_" if "title" in item else "t1_") + item["id"]


def write_lines(path, items):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path


def as_rows(items):
    return [
        {
            "id": full_name(item),
            "parent_id": item.get("parent_id"),
            "thread_id": item.get("link_id", full_name(item)),
            "author": item["author"],
            "created": item["created_utc"],
            "title": item.get("title"),
            "text": item.get("body", item.get("selftext")),
        }
        for item in items
    ]


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_parquet(path, rows):
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def listing(things):
    return {"kind": "Listing", "data": {"children": things}}


def as_listing(items, top):
    def replies(parent):
        below = [item for item in items if item.get("parent_id") == full_name(parent)]
        things = [{"kind": "t1", "data": item | {"replies": replies(item)}} for item in below]
        return listing(things) if things else ""

    return [listing([{"kind": "t3", "data": top}]), replies(top) or listing([])]


def write_listings(folder, items):
    for top in (item for item in items if "title" in item):
        (folder / f"{top['id']}.json").write_text(json.dumps(as_listing(items, top), indent=2))
    return folder


def write_tan(path, items):
    tops = [item for item in items if "title" in item]
    below = {top["id"]: [each for each in items if each.get("link_id") == full_name(top)] for top in tops}
    return write_lines(path, [top | {"comments": below[top["id"]]} for top in tops])


def write_convokit(folder, items, thread="conversation_id", parent="reply-to", speaker="speaker"):
    rows = as_rows(items)
    names = {"id": "id", "thread_id": thread, "parent_id": parent, "author": speaker, "created": "timestamp"}
    write_lines(
        folder / "utterances.jsonl",
        [{new: row[old] for old, new in names.items()} | {"text": row["text"], "meta": {}} for row in rows],
    )
    titles = {row["id"]: {"title": row["title"]} for row in rows if row["title"]}
    if thread == "conversation_id":
        titles = {name: {"meta": meta, "vectors": []} for name, meta in titles.items()}
    (folder / "conversations.json").write_text(json.dumps(titles))
    write_lines(folder / "info.parsed.jsonl", [{"id": "x", "parent_id": None, "text": "No message."}])
    return folder


class Read:
    """What reading these inputs gives."""

    def __init__(self, *inputs, **settings):
        tally = Tally()
        self.messages = read_messages(CorpusSettings.parse({"inputs": list(inputs), **settings}), tally)
        units = list(threads_of(self.messages))
        self.pairs = sorted((parent.id, reply.id) for unit in units for parent, reply in unit.replies)
        self.by_id = {message.id: message for message in self.messages}
        self.counts = tally.counts()
        self.dropped, self.noted = self.counts["dropped"], self.counts["noted"]
        assert tally.read == len(self.messages) + sum(self.dropped.values())

    def answers(self):
        """For the first word of each reply, that of its parent."""
        texts = {(each.thread_id, each.id): each.text.split()[0].strip(".,") for each in self.messages}
        replies = (each for each in self.messages if each.kind == "comment")
        return {
            texts[each.thread_id, each.id]: texts.get((each.thread_id, each.parent_id)) for each in replies
        }


TITLE = "Free buses"
CLAIM = "Collecting the fares costs more than it brings in."
OPENING = f"Our town spends a fortune. {CLAIM}"
ANSWER = "Only in small towns is that true, and ours is not one."
REJOINDER = "Ours is smaller than you think."


def assert_is_the_debate(found):
    """A post, an answer that quotes it, and a rejoinder to that, all in one thread."""
    top, answer, rejoinder = (
        next(each for each in found.messages if each.text == text)
        for text in (f"{TITLE}\n\n{OPENING}", ANSWER, REJOINDER)
    )
    assert len(found.messages) == 3 and len({each.thread_id for each in found.messages}) == 1
    assert found.pairs == sorted([(top.id, answer.id), (answer.id, rejoinder.id)])
    assert (top.kind, answer.kind, answer.quotes) == ("post", "comment", (Quote(CLAIM, 0, top.id),))
    return top, answer, rejoinder


def write_files(folder, files):
    """Text as it is, and anything else as its name's ending asks."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(content.encode())
        elif name.endswith(".json"):
            path.write_text(json.dumps(content, indent=1))
        else:
            {".csv": write_csv, ".jsonl": write_lines, ".parquet": write_parquet}[path.suffix](path, content)
    return folder


def rows(names, *values):
    return [dict(zip(names.split(), each, strict=True)) for each in values]


def assert_holds(out, expected):
    """The table has each message once, and the shards offer each message and each pair once."""
    shards = pickle.loads(pickle.dumps(open_corpus(locate(out)).shards))
    units = {shard.name: list(shard.threads()) for shard in shards}
    assert [sum(len(unit.replies) for unit in each) for each in units.values()] == [
        s.comments for s in shards
    ]
    flat = [unit for each in units.values() for unit in each]
    assert sorted((parent.id, reply.id) for unit in flat for parent, reply in unit.replies) == expected.pairs
    new = [message for unit in flat for message in unit.new]
    assert sorted(new, key=lambda message: (message.thread_id, message.id)) == expected.messages
    assert sorted(pd.read_parquet(out / "messages")["id"]) == sorted(each.id for each in expected.messages)
    return shards

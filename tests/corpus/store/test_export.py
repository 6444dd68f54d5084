import json
from dataclasses import replace
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest
from upath import UPath

from argray.corpus.messages import Message, to_table
from argray.corpus.store.export import export
from argray.files import write_table
from tests.corpus.forum import FORUM, Read, write_lines

TABLES = ["messages", "links"]
TEXTS = ["=cmd|' /C calc'!A0", "+1", "-1", " @here"]
LINKS = [
    {"thread_id": "t3_p", "comment_id": "t1_a", "reply_start": 9 - n, "reply": text, "probability": -0.5}
    for n, text in enumerate(TEXTS)
]


@pytest.fixture
def messages(tmp_path):
    return Read(write_lines(tmp_path / "dump", FORUM)).messages


@pytest.fixture
def out(tmp_path, messages):
    out = UPath(tmp_path / "out")
    for thread in ("t3_p", "t3_q"):
        table = to_table(each for each in messages if each.thread_id == thread)
        write_table(out / "messages" / f"{thread}.parquet", table)
    links = pa.Table.from_pylist(LINKS)
    for name, part in {"a": links[:0], "b": links[:1], "c": links[1:]}.items():
        write_table(out / "links" / f"{name}.parquet", part)
    return out


def test_csv_holds_no_formula(out, messages):
    assert export(out, ["csv"], TABLES) == ["export/*.csv"]
    links = pd.read_csv(out / "export" / "links.csv")
    assert list(links["reply"]) == [f"'{text}" for text in TEXTS]
    assert set(links["probability"]) == {-0.5}
    texts = pd.read_csv(out / "export" / "messages.csv", keep_default_na=False)["text"]
    assert [text.removeprefix("'") for text in texts] == [message.text for message in messages]


def test_json_lines_are_exact(out):
    export(out, ["jsonl"], TABLES)
    assert [json.loads(line) for line in (out / "export" / "links.jsonl").open()] == LINKS


def test_convokit_holds_the_links_and_reads_back(out, messages):
    export(out, ["convokit"], TABLES)
    folder = out / "export" / "convokit"
    utterances = [json.loads(line) for line in (folder / "utterances.jsonl").open(encoding="ascii")]
    links = {each["id"]: [link["reply"] for link in each["meta"]["links"]] for each in utterances}
    assert {name: replies for name, replies in links.items() if replies} == {"t1_a": TEXTS[::-1]}
    assert set(json.loads((folder / "speakers.json").read_text())) == {each["speaker"] for each in utterances}
    again = Read(str(folder), keep_authors=True).messages
    assert again == [replace(message, quotes=()) for message in messages]


THREADS = {
    "whole": {"w": None, "w1": "w", "w2": "w"},
    "dropped parent": {"d": None, "d1": "d", "d3": "d2", "d4": "d2", "d5": "d4"},
    "post": {"p1": "post", "p3": "p2"},
    "no root": {"n1": "n8", "n2": "n9"},
    "two roots": {"r1": None, "r2": None, "r3": "r2"},
    "cycle": {"c": None, "c1": "c2", "c2": "c1", "c3": "c3", "c4": "c1"},
    "parent elsewhere": {"e": None, "e1": "w1", "e2": "d2"},
}


@pytest.mark.parametrize("dated", [0, 2, 9], ids=["no times", "some times", "all times"])
@pytest.mark.parametrize("more", [{}, {"same ids": THREADS["dropped parent"]}], ids=["own ids", "shared ids"])
def test_convokit_walks_the_tree_of_every_thread(tmp_path, monkeypatch, dated, more):
    convokit = pytest.importorskip("convokit")
    monkeypatch.setenv("HOME", str(tmp_path))  # ConvoKit writes its config there
    threads, day = THREADS | more, datetime(2024, 1, 1, tzinfo=UTC)
    messages = [
        Message(
            name,
            thread,
            parent,
            "comment" if parent else "post",
            "a",
            day.replace(hour=n) if n < dated else None,
            "",
            name,
        )
        for thread, parents in threads.items()
        for n, (name, parent) in enumerate(parents.items())
    ]
    for month in (0, 1):
        write_table(UPath(tmp_path) / "messages" / f"{month}.parquet", to_table(messages[month::2]))
    export(UPath(tmp_path), ["convokit"], ["messages"])

    corpus = convokit.Corpus(filename=str(tmp_path / "export/convokit"))
    assert set(corpus.get_conversation_ids()) == set(threads)
    for thread, parents in threads.items():
        conversation = corpus.get_conversation(thread)
        walked = list(conversation.traverse("dfs"))
        on_paths = {utterance.id for path in conversation.get_root_to_leaf_paths() for utterance in path}
        assert len(walked) == len(on_paths) == len(conversation.get_chronological_utterance_list())
        answered = {
            utterance.text: utterance.reply_to and conversation.get_utterance(utterance.reply_to).text
            for utterance in walked
            if not utterance.meta["is_placeholder"]
        }
        kept = parents.keys() - {"c1", "c2", "c3"}
        assert {name: parent or None for name, parent in answered.items()} == {
            name: parent if name in kept and parent in parents else None for name, parent in parents.items()
        }
    assert not any(u.meta["is_placeholder"] for u in corpus.get_conversation("whole").iter_utterances())

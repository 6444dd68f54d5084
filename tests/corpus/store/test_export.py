import json
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pytest
from upath import UPath

from argray.corpus.messages import to_table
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

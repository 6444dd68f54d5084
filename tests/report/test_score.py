import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.corpus.messages import Message, to_table
from argray.files import write_table
from argray.report import overview
from argray.report.score import write_score_report


def report(out, summary):
    write_score_report(out, summary)
    page = (out / "report.html").read_text(encoding="utf-8")
    return page, json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])


def test_a_sentence_counts_each_comment_once_across_rounds_and_no_unlinked_paragraph(scored):
    out, summary = scored
    page, data = report(out, summary)
    table = pd.read_csv(out / "tables" / "most-answered.csv")
    assert table[["Sentence", "Replies", "By quote"]].values.tolist() == [
        ["'=Shops gain trade.", 2, 2],
        ["Air clears.", 1, 0],
    ]
    assert [(thread["id"], len(thread["messages"])) for thread in data["threads"]] == [
        ("t3_a", 3),
        ("t3_z", 1),
    ]
    assert "cover a sample" not in page and "Counted in a sample" not in page
    assert "outside this model's training domain" in page


def test_no_links_and_no_arguments(scored):
    out, summary = scored
    shutil.rmtree(out / "arguments")
    for name in ("r000-00000", "r001-00000"):
        (out / "links" / f"{name}.parquet").unlink()
    page, data = report(out, summary | {"links": {}})
    assert "No reply was linked" in page and "training domain" not in page
    assert sum(len(thread["messages"]) for thread in data["threads"]) == 4


def test_the_page_says_when_it_read_only_some_shards(scored, monkeypatch):
    monkeypatch.setattr(overview, "MOST_SHARDS", 1)
    page, _ = report(*scored)
    assert "cover a sample" in page and "Counted in a sample" in page


def write_corpus(out, threads, comments, text):
    posts = [Message(f"p{n}", f"p{n}", None, "post", None, None, "T", f"T\n\n{text}") for n in range(threads)]
    replies = [
        Message(f"{post.id}c{n}", post.id, post.id, "comment", None, None, "", text)
        for post in posts
        for n in range(comments)
    ]
    link = {"reply_start": 0, "reply_end": 1, "parent_start": 0, "parent_end": 1, "quotation": "T"}
    links = [
        link
        | {"thread_id": each.thread_id, "comment_id": each.id, "parent_id": each.parent_id}
        | {"source": "model", "scope": "sentence", "confidence": 0.5}
        for each in replies
    ]
    write_table(out / "messages" / "r000-00000.parquet", to_table(replies + posts))
    write_table(out / "links" / "r000-00000.parquet", pa.Table.from_pylist(links))


def test_a_huge_thread_is_counted_in_full_and_shown_in_part(tmp_path, scored):
    out = UPath(tmp_path / "huge")
    write_corpus(out, 1, 20_000, "No.")
    page, data = report(out, scored[1] | {"kept": 20_001})
    (thread,) = data["threads"]
    assert (thread["title"], thread["size"], len(thread["messages"])) == ("T", 20_001, 4000)
    assert data["sentences"][0]["replies"] == 20_000
    assert "4,000 of 20,001 messages" in page


def test_text_that_grows_when_escaped_stays_under_ten_megabytes(tmp_path, scored):
    out = UPath(tmp_path / "long")
    write_corpus(out, 3, 20, "<" * 50_000)
    page, data = report(out, scored[1] | {"kept": 63})
    assert len(page.encode()) < 10_000_000
    assert len(data["sentences"]) == 3 and "cover a sample" in page


def test_the_score_report_imports_no_plotting_library():
    code = (
        "import sys, argray.report.score; sys.exit(bool({'matplotlib', 'torch', 'ray'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

import re
import shutil
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

from argray.files import write_table
from argray.report.score import write_score_report
from argray.report.scored import counts, parts


def report(out, summary):
    """The words of the findings."""
    write_score_report(out, summary)
    page = (out / "report.html").read_text(encoding="utf-8")
    return " ".join(re.sub(r"<.*?>", " ", page[page.index("<header>") : page.index("</main>")]).split())


def table(out, name):
    return pd.read_csv(out / "tables" / f"{name}.csv")


@pytest.mark.parametrize("part_messages", [1, 1000])
def test_a_sentence_counts_each_comment_once_whatever_part_of_it_is_quoted(
    scored, monkeypatch, part_messages
):
    monkeypatch.setattr(parts, "PART_MESSAGES", part_messages)
    report(*scored)
    answered = table(scored[0], "most-answered")
    columns = ["Sentence", "Replies", "By quote", "Agree", "Disagree", "Doubtful", "Form", "sentence_id"]
    assert answered[columns].values.tolist() == [
        ["'=Shops gain trade.", 2, 2, 1, 1, 0, "claim", "t3_a/t3_a:49"],
        ["Would buses carry the commuters?", 1, 1, 0, 1, 0, "question", "t3_a/t3_a:80"],
        ["Mine 😀 lost trade.", 1, 0, 0, 1, 0, "claim", "t3_a/t1_b:0"],
        ["Air clears.", 1, 0, 1, 0, 1, "claim", "t3_a/t3_a:68"],
        ["Context", 2, 1, 0, 0, 0, "other", "t3_a/t3_a:19"],
    ]
    threads = table(scored[0], "threads")[["thread_id", "Messages", "Reply paragraphs", "Disagree", "Deltas"]]
    assert threads.values.tolist() == [["t3_a", 4, 10, 4, 1], ["t3_z", 2, 0, 0, 0]]


def test_a_heading_with_several_replies_comes_last_in_a_corpus_of_any_size(scored, monkeypatch):
    monkeypatch.setattr(counts, "CLASSIFIED", 0)
    report(*scored)
    assert table(scored[0], "most-answered").Form.fillna("").tolist() == ["claim", "", "", "", "other"]


def test_the_page_opens_on_the_findings_in_plain_words(scored):
    words = report(*scored)
    said = [
        "6 messages in 2 threads, with 1 delta awarded.",
        "Warning: most of the text is not English",
        "80% of 10 reply paragraphs answer a particular passage",
        "40% of the paragraphs disagree",
        "83% of its 6 links get a confidence of 0.5 or more",
        "25% of the comments could not be linked: their parent is not in the data",
        "The most answered claims and questions =Shops gain trade.",
        "Would buses carry the commuters?",
        "not as verdicts",
        "This file holds the text of every message",
        "łódź_1.csv table bbcode",
        "We used argray 9.9",
    ]
    assert [each for each in said if each not in words] == []
    assert sorted(said, key=words.index) == said
    assert "Context" not in words and "Your codes" not in words
    assert table(scored[0], "stances").values.tolist()[0] == ["All", 3, 3, 4, 30, 30, 40]
    assert table(scored[0], "confidence").Links.tolist() == [0, 0, 0, 0, 1, 0, 0, 5, 0, 0]


def test_no_links_and_no_arguments(scored):
    out, summary = scored
    for name in ("arguments", "links"):
        shutil.rmtree(out / name)
    words = report(out, summary | {"links": {"quote": 0, "model": 0, "none": 0}, "scopes": {}})
    assert "No reply was linked" in words and "Validity" not in words
    assert table(out, "most-answered").empty


def test_codes_are_counted_in_every_part_and_a_table_of_the_users_own_is_not_read(scored, monkeypatch):
    monkeypatch.setattr(parts, "PART_MESSAGES", 1)
    out, summary = scored
    for file in (out / "links").iterdir():
        links = pd.read_parquet(file)
        codes = {
            "link_id": links.id,
            "code": "=tone",
            "answer": links.stance,
            "probability": links.confidence,
        }
        write_table(out / "codes" / file.name, pa.Table.from_pandas(pd.DataFrame(codes)))
    write_table(out / "codes" / "mine.parquet", pa.table({"code": ["secret"]}))
    words = report(out, summary)
    assert "disagree Mine 😀 lost trade. In: Cars 🚗🚗 should go Trams would." in words
    assert table(out, "codes").values.tolist() == [
        ["'=tone", "disagree", 4, 40],
        ["'=tone", "agree", 3, 30],
        ["'=tone", "neutral", 3, 30],
    ]


@pytest.mark.parametrize(
    ("threads", "listed", "note"), [(14, 14, ""), (40, 10, "30 more sentences have 2 replies")]
)
def test_ties_are_all_listed_or_else_counted(corpus, threads, listed, note):
    words = report(*corpus(threads, lambda n: 2, "No."))
    assert words.count("Cars block streets.") == listed
    assert note in words and ("more sentence" in words) == bool(note)


def test_the_tables_rank_the_threads_of_every_part(corpus, monkeypatch):
    monkeypatch.setattr(parts, "PART_MESSAGES", 400)
    out, summary = corpus(60, lambda n: n + 1, "No.")
    assert "1,890 messages in 60 threads" in report(out, summary)
    assert table(out, "most-answered").Replies.tolist() == list(range(60, 0, -1))


def test_text_that_grows_when_escaped_goes_to_the_folder_beside_the_page(corpus):
    out, summary = corpus(3, lambda n: 20, "<" * 50_000)
    assert "read report_files/ , which holds the text of every message" in report(out, summary)
    assert (out / "report.html").stat().st_size < 100_000


def test_the_score_report_imports_no_plotting_library():
    code = (
        "import sys, argray.report.score; sys.exit(bool({'matplotlib', 'torch', 'ray'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from argray.files import read_table, write_table
from argray.report.score import write_score_report
from argray.report.scored import counts, excerpt, parts


def report(out, summary):
    """The words of the findings, and the threads by id."""
    write_score_report(out, summary)
    page = (out / "report.html").read_text(encoding="utf-8")
    words = " ".join(re.sub(r"<.*?>", " ", page[page.index("<header>") : page.index("</main>")]).split())
    data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])
    return words, {thread["id"]: thread for thread in data["threads"]}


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
    words, _ = report(*scored)
    said = [
        "6 messages in 2 threads, with 1 delta awarded. This page holds the text of every message.",
        "Warning: most of the text is not English",
        "80% of 10 reply paragraphs answer a particular passage",
        "40% of the paragraphs disagree",
        "83% of its 6 links get a confidence of 0.5 or more",
        "25% of the comments could not be linked: their parent is not in the data",
        "The most answered claims and questions =Shops gain trade.",
        "Would buses carry the commuters?",
        "not as verdicts",
        "łódź_1.csv table bbcode",
        "We used argray 9.9",
    ]
    assert [each for each in said if each not in words] == []
    assert sorted(said, key=words.index) == said
    assert "Context" not in words and "a sample of" not in words
    assert table(scored[0], "stances").values.tolist()[0] == ["All", 3, 3, 4, 30, 30, 40]
    assert table(scored[0], "confidence").Links.tolist() == [0, 0, 0, 0, 1, 0, 0, 5, 0, 0]


def test_no_links_and_no_arguments(scored):
    out, summary = scored
    for name in ("arguments", "links"):
        shutil.rmtree(out / name)
    words, threads = report(out, summary | {"links": {"quote": 0, "model": 0, "none": 0}, "scopes": {}})
    assert "No reply was linked" in words and "Validity" not in words
    assert [len(threads[name]["messages"]) for name in ("t3_a", "t3_z")] == [4, 2]
    assert table(out, "most-answered").empty


def test_messages_with_no_author_date_or_title_and_a_loop_of_replies_are_all_shown(scored):
    out, summary = scored
    messages = read_table(path := out / "messages" / "r000-00001.parquet").to_pandas()
    messages = messages.assign(
        author=None, created=None, title="", kind="comment", parent_id=["t1_b", "t3_z"]
    )
    write_table(path, read_table(path).from_pandas(messages, read_table(path).schema))
    thread = report(out, summary)[1]["t3_z"]
    assert [(each["id"], each["depth"]) for each in thread["messages"]] == [("t1_b", 0), ("t3_z", 1)]
    assert thread["title"].startswith("Freedom will come")


@pytest.mark.parametrize(
    ("threads", "listed", "note"), [(14, 14, ""), (40, 10, "30 more sentences have 2 replies")]
)
def test_ties_are_all_listed_or_else_counted(corpus, threads, listed, note):
    words, _ = report(*corpus(threads, lambda n: 2, "No."))
    assert words.count("Cars block streets.") == listed
    assert note in words and ("more sentence" in words) == bool(note)


def test_a_sample_has_the_most_answered_threads_of_every_part_and_complete_tables(corpus, monkeypatch):
    monkeypatch.setattr(parts, "PART_MESSAGES", 400)
    monkeypatch.setattr(excerpt, "MOST_MESSAGES", 1000)
    out, summary = corpus(60, lambda n: n + 1, "No.")
    words, threads = report(out, summary)
    assert table(out, "most-answered").Replies.tolist() == list(range(60, 0, -1))
    assert all(threads[f"p{n}"]["messages"][0]["answered"][0]["replies"] == n + 1 for n in range(50, 60))
    assert "1,000 of 1,890 messages" in words and "counted in a random sample" not in words


def test_the_page_says_when_it_counted_only_some_threads(corpus, monkeypatch):
    monkeypatch.setattr(parts, "PART_MESSAGES", 50)
    monkeypatch.setattr(parts, "MOST_MESSAGES", 1)
    out, summary = corpus(50, lambda n: 3, "No.")
    words, _ = report(out, summary)
    count = len(table(out, "threads"))
    assert 0 < count < 50
    assert f"a random sample of {count} whole threads, with {4 * count} of the 200 messages" in words


def test_a_huge_thread_is_counted_in_full_and_shown_in_part(corpus, monkeypatch):
    monkeypatch.setattr(excerpt, "MOST_MESSAGES", 500)
    words, threads = report(*corpus(1, lambda n: 2000, "No."))
    post, *replies = threads["p0"]["messages"]
    assert (threads["p0"]["size"], len(replies), post["answered"][0]["replies"]) == (2001, 499, 2000)
    assert "500 of 2,001 messages" in words


def test_text_that_grows_when_escaped_stays_under_ten_megabytes(corpus):
    out, summary = corpus(3, lambda n: 20, "<" * 50_000)
    words, threads = report(out, summary)
    assert (out / "report.html").stat().st_size < 10_000_000
    assert len(threads) == 3 and "cover a sample" in words


def test_a_page_that_cut_a_message_does_not_claim_to_hold_all_text(corpus):
    words, _ = report(*corpus(1, lambda n: 1, "No. " * 20_000))
    assert "2 messages are cut at 40,000 characters" in words


def test_the_score_report_imports_no_plotting_library():
    code = (
        "import sys, argray.report.score; sys.exit(bool({'matplotlib', 'torch', 'ray'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""Files of the kinds that people report against other tools, each with its right result."""

import json

import pytest

from argray.corpus.text.sentences import all_sentence_spans
from argray.errors import UserError
from argray.tasks.pairs.data.mining import quoted_passages
from tests.corpus.forum import Read

READ = (
    "4cat-reply-links.csv 4chan-thread.json bbcode-quotes.csv bdfr-archive.json bluesky-thread.json "
    "discord-chat-exporter.json discourse-posts.csv hacker-news-items.jsonl lemmy-comment-list.json "
    "mailing-list-inline.jsonl nfd-quote.csv pandas-bare-cr.csv phpbb2-uid-quote.csv praw-pandas "
    "r-na-text.csv r-write-csv.csv reddit-crosspost.jsonl reddit-escaped-quote.jsonl "
    "reddit-removal-notices.jsonl redditextractor sentences-english.jsonl sentences-other-scripts.jsonl "
    "slack-day.json telegram-replies.json telegram-styled-text.json twarc-flattened.jsonl twarc-page.jsonl "
    "youtube-comment-threads.json german-attribution.mbox gmail-wrapped-attribution.mbox "
    "listserv-footer.mbox no-in-reply-to.mbox outlook-danish.mbox parent-off-list.mbox "
    "pipermail-scrubbed.mbox supercite-quotes.mbox"
)
REFUSED = "hf-no-parent watchful1-csv"


@pytest.fixture(scope="module")
def folder(real_data):
    return real_data / "reported"


@pytest.fixture(scope="module")
def expected(folder):
    rows = map(json.loads, (folder / "expected.jsonl").read_text("utf-8").splitlines())
    return {row["file"]: row for row in rows}


def sentences_of_posts(found):
    posts = (each.text for each in found.messages if each.kind == "post")
    return [[text[start:end] for start, end in all_sentence_spans(text)] for text in posts]


def test_no_file_is_left_out(expected):
    assert sorted(expected) == sorted(f"{READ} {REFUSED}".split())


@pytest.mark.parametrize("name", READ.split())
def test_a_file_is_read_with_its_flags_and_with_none(folder, expected, name):
    right = expected[name]
    names = (flag.removeprefix("--").replace("-", "_") for flag in right["flags"][::2])
    for flags in (dict(zip(names, right["flags"][1::2], strict=True)), {}):
        found = Read(folder / name, **flags)
        quotes = sum(len(quoted_passages(found.by_id[a], found.by_id[b])) for a, b in found.pairs)
        assert len(found.messages) == right["messages"]
        assert (len(found.pairs), quotes) == (right["replies"], right["quotes"])
        texts = "\n\n".join(each.text for each in found.messages)
        assert [each for each in right["present"] if each not in texts] == []
        assert [each for each in right["absent"] if each in texts] == []


@pytest.mark.parametrize("name", REFUSED.split())
def test_a_file_is_refused(folder, expected, name):
    with pytest.raises(UserError) as refusal:
        Read(folder / name)
    said = str(refusal.value).replace(str(folder / name), "")
    assert expected[name]["refused"] in said
    assert [each for each in expected[name].get("absent", ()) if each in said] == []


def test_the_english_sentence_that_is_answered_is_whole_and_alone(folder, expected):
    right = expected["sentences-english.jsonl"]["quotation"]
    for sentences in sentences_of_posts(Read(folder / "sentences-english.jsonl")):
        (answered,) = (each for each in sentences if right["holds"] in each)
        assert right["and"] in answered
        assert [each for each in right["not"] if each in answered] == []


def test_sentences_end_in_other_scripts(folder, expected):
    name = "sentences-other-scripts.jsonl"
    assert set(map(len, sentences_of_posts(Read(folder / name)))) == {expected[name]["sentences_a_post"]}

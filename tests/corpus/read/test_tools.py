"""One debate, as each tool writes it, read with no flags."""

import gzip
import json
from datetime import UTC, datetime
from xml.sax.saxutils import quoteattr

import pandas as pd
import pytest

from argray.corpus.read.inputs import find_inputs
from argray.corpus.settings import CorpusSettings
from argray.errors import UserError
from tests.corpus.forum import (
    ANSWER,
    CLAIM,
    OPENING,
    REJOINDER,
    TITLE,
    Read,
    assert_is_the_debate,
    comment,
    post,
    rows,
    write_files,
)

NOON, ISO = 1717243200, "2024-06-01T12:00:00.000"
MARKDOWN = f"> {CLAIM}\n\n{ANSWER}"
HTML = f"<blockquote>\n<p>{CLAIM}</p>\n</blockquote>\n\n<p>{ANSWER}</p>\n"
URL = "https://forum.example/r/town/comments/p1/free_buses/"

DISCOURSE = rows(
    "id topic_id post_number reply_to_post_number username created_at like_count raw cooked",
    (501, 40, 1, None, "ann", ISO, 9, OPENING, f"<p>{OPENING}</p>"),
    (502, 40, 2, None, "bo", ISO, 5, f'[quote="ann, post:1, topic:40"]\n{CLAIM}\n[/quote]\n\n{ANSWER}', HTML),
    (503, 40, 3, 2, "cy", ISO, 0, REJOINDER, f"<p>{REJOINDER}</p>"),
)
STREAM = [
    {name: value for name, value in row.items() if name not in ("raw", "like_count")}
    | {"score": 31.8, "actions_summary": [{"id": 2, "count": row["like_count"]}], "reply_to_user": {"id": 1}}
    for row in [*DISCOURSE, DISCOURSE[0] | {"post_number": 4, "post_type": 3}]
]
NEWS = rows(
    "id type by time parent title text score",
    (1, "story", "ann", NOON, None, TITLE, OPENING, 9),
    (2, "comment", "bo", NOON, 1, None, f"&gt; {CLAIM}<p>{ANSWER}", 5),
    (3, "comment", "cy", NOON, 2, None, REJOINDER.replace("smaller", "<i>smaller</i>"), None),
)
ALGOLIA = [
    {"id": row["id"], "author": row["by"], "created_at_i": NOON, "parent_id": row["parent"], "story_id": 1}
    | {"title": row["title"], "text": row["text"], "points": row["score"], "options": []}
    for row in NEWS
]
POSTS = rows(
    "Id PostTypeId ParentId CreationDate Score Body OwnerUserId Title",
    (1, 1, None, ISO, 9, f"<p>{OPENING}</p>", 7, TITLE),
    (2, 2, 1, ISO, 5, HTML, 8, None),
    (3, 5, None, ISO, 0, "<p>A tag's wiki page.</p>", -1, None),
)
COMMENTS = rows("Id PostId Score Text CreationDate UserId", (1, 2, 0, REJOINDER, ISO, 9))
PRAW = rows(
    "comment_id comment_parent_id comment_body comment_link_id author created_utc score",
    ("c1", "t3_p1", MARKDOWN, "t3_p1", "bo", NOON, 5),
    ("c2", "t1_c1", REJOINDER, "t3_p1", "None", NOON, 0),
)
BARE = rows(
    "id post_id parent_id body author created score",
    ("c1", "p1", "p1", MARKDOWN, "bo", NOON, 5),
    ("c2", "p1", "c1", REJOINDER, "", NOON, 0),
)


def xml(name, items):
    def element(row):
        cells = " ".join(f"{key}={quoteattr(str(value))}" for key, value in row.items() if value is not None)
        return f"  <row {cells} />\r\n".replace("fortune", "for&#x1B;tune")

    inside = "".join(map(element, items))
    return f'\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n<{name}>\r\n{inside}</{name}>'


def bdfr(name, parent, body, replies=()):
    own = {"id": name, "parent_id": parent, "body": body, "replies": list(replies), "created_utc": NOON + 0.0}
    return own | {"author": "bo", "score": 5, "subreddit": "town", "submission": "p1", "is_submitter": False}


def mail(name, headers, body):
    return (
        f"From bo at example.org  Sat Jun  1 12:00:00 2024\nFrom: bo at example.org (Bo)\n"
        f"Message-ID: <{name}@x>\n"
        f"Date: Sat, 1 Jun 2024 14:00:00 +0200\nList-Id: Town <town.example.org>\n{headers}\n\n{body}\n\n"
    )


MBOX = (
    mail("a", "Subject: =?utf-8?q?Free_?=\n =?utf-8?b?YnVzZXM=?=", OPENING)
    + mail(
        "b",
        "Subject: Re: Free buses\nIn-Reply-To: <a@x> (Ann's mail)\nContent-Type: text/plain; format=flowed",
        f"On Sat, 1 Jun 2024, Ann wrote:\n"
        f"> {CLAIM[:21]}\n> {CLAIM[21:]}\n{ANSWER[:8]}\n{ANSWER[8:]}\n-- \nBo",
    )
    + mail(
        "c",
        'References: <a@x>\n <b@x>\nContent-Type: multipart/mixed; boundary="b"',
        "--b\nContent-Type: text/html; charset=latin-1\nContent-Transfer-Encoding: quoted-printable\n\n"
        f"<div>{REJOINDER[:6]}=\n{REJOINDER[6:]}</div>\n--b\nContent-Disposition: attachment\n\n"
        "Minutes.\n--b--",
    )
)

TOOLS = {
    "Discourse, a query": {"posts.csv": [row | {"topic_title": TITLE} for row in DISCOURSE]},
    "Discourse, its numbers as floats": {
        "posts.csv": pd.DataFrame(DISCOURSE).astype({"post_number": float}).assign(title=TITLE).to_csv()
    },
    "Discourse, a topic": {
        "40.json": {
            "post_stream": {"posts": STREAM, "stream": [501, 502]},
            "suggested_topics": [{"id": 41, "title": "Another", "posters": [{"user": {"id": 1}}]}],
            "id": 40,
            "title": TITLE,
            "details": {"links": [{"url": "x", "title": "A link"}], "participants": [{"id": 1}]},
        }
    },
    "Discourse, the latest": {
        "p.json": {"latest_posts": [row | {"topic_title": TITLE} for row in DISCOURSE]}
    },
    "Hacker News, items": {
        "items.jsonl": [{name: value for name, value in row.items() if value} for row in NEWS]
        + [{"id": 4, "type": "comment", "deleted": True, "parent": 1, "time": NOON}]
    },
    "Hacker News, BigQuery": {"full.csv": pd.DataFrame(NEWS).to_csv()},
    "Hacker News, Algolia's item": {
        "1.json": ALGOLIA[0] | {"children": [ALGOLIA[1] | {"children": [ALGOLIA[2] | {"children": []}]}]}
    },
    "Hacker News, Algolia's hits": {"search.json": {"hits": ALGOLIA, "nbHits": 3, "query": "buses"}},
    "Stack Exchange, a dump": {
        "Posts.xml": xml("posts", POSTS),
        "Comments.xml": xml("comments", COMMENTS),
        "PostHistory.xml": xml("posthistory", [COMMENTS[0] | {"Id": 2, "PostHistoryTypeId": 2}]),
        "Users.xml": xml("users", [{"Id": 7, "CreationDate": ISO, "AboutMe": "<p>Me</p>"}]),
    },
    "Stack Exchange, queries": {"QueryResults.csv": POSTS, "QueryResults (1).csv": COMMENTS},
    "Stack Exchange, three tables": {
        "Questions.csv": rows("Id OwnerUserId CreationDate Score Title Body", (1, 7, ISO, 9, TITLE, OPENING)),
        "Answers.csv": rows("Id OwnerUserId CreationDate ParentId Score Body", (2, 8, ISO, 1, 5, HTML)),
        "Comments.csv": COMMENTS,
    },
    "mbox, Mailman's": {"2024-June.txt": MBOX},
    "mbox, from Windows": {"town.mbox": MBOX.replace("\n", "\r\n")},
    "yt-dlp, a video": {
        "Free buses [v].info.json": {
            **{"id": "v", "title": TITLE, "description": OPENING, "extractor": "youtube", "timestamp": NOON},
            "chapters": [{"title": "Start", "start_time": 0}],
            "formats": [{"format_id": "1", "fragments": [{"url": "x"}]}],
            "comments": rows(
                "id parent text author timestamp like_count",
                ("Ug1", "root", MARKDOWN, "@bo", NOON, 5),
                ("Ug1.9", "Ug1", REJOINDER, "@cy", NOON, None),
            ),
        },
        "list.info.json": {"id": "PL", "title": "A list", "_type": "playlist", "extractor": "youtube:tab"},
    },
    "BDFR, a post": {
        "p1.json": post("p1", TITLE, OPENING, permalink="/r/town/comments/p1/x/")
        | {"comments": [bdfr("c1", "t3_p1", MARKDOWN, [bdfr("c2", "t1_c1", REJOINDER)])]}
    },
    "BDFR, a comment": {
        "c1.json": bdfr("c1", "t3_p1", MARKDOWN, [bdfr("c2", "t1_c1", REJOINDER)]),
        "p1.json": post("p1", TITLE, OPENING) | {"comments": []},
    },
    "RedditExtractoR, two tables": {
        "threads.csv": rows("url timestamp title text subreddit", (URL, NOON, TITLE, OPENING, "town")),
        "comments.csv": rows(
            "url author time_stamp score comment comment_id",
            (URL, "bo", NOON, 5, MARKDOWN, "12"),
            (URL, "cy", NOON, 0, REJOINDER, "12_1"),
        ),
    },
    "RedditExtractoR, version 2": {
        "content.csv": [
            row
            | {"post_date": "01-06-24", "comm_date": "01-06-24", "author": "ann", "title": TITLE}
            | {"post_text": OPENING, "link": URL.replace("p1", "zz"), "URL": f"{URL}?ref=search_posts"}
            for row in rows(
                "id structure user comment_score comment",
                (1, "1", "bo", 5, MARKDOWN),
                (2, "1_1", "cy", 0, REJOINDER),
            )
        ]
    },
    "table, PRAW's": {"comments.csv": PRAW, "posts.csv": rows("title id body", (TITLE, "p1", OPENING))},
    "table, PRAW's beside a dump": {"comments.parquet": PRAW, "RS.jsonl": [post("p1", TITLE, OPENING)]},
    "table, PRAW's with bare ids": {"comments.csv": BARE, "posts.csv": [post("p1", TITLE, OPENING)]},
    "table, PRAW's in one": {
        "all.csv": [row | {"post_id": "p1", "post_title": TITLE, "selftext": OPENING} for row in PRAW]
    },
    "table, PRAW's one under the other": {
        "all.csv": [{"id": "p1", "post_id": "p1", "title": TITLE, "selftext": OPENING}, *BARE]
    },
}


@pytest.mark.parametrize("tool", TOOLS)
def test_the_debate_as_a_tool_writes_it(tmp_path, tool):
    found = Read(write_files(tmp_path, TOOLS[tool]), keep_authors=True)
    top, answer, _ = assert_is_the_debate(found)
    assert answer.author in ("bo", "@bo", "8", "bo@example.org")
    assert answer.created == datetime(2024, 6, 1, 0 if "version 2" in tool else 12, tzinfo=UTC)
    assert answer.score == (None if "mbox" in tool else 5)
    assert found.dropped.keys() <= {"deleted", "other_kind"} and not found.counts["warnings"]
    formats = [file.format for file in find_inputs(CorpusSettings(inputs=[tmp_path])).files]
    assert any(name.startswith(tool.split(",")[0]) for name in formats)
    if tool.startswith(("BDFR", "RedditExtractoR", "table")):
        assert top.id == top.thread_id == "t3_p1"


def test_flags_that_describe_one_table_leave_the_other_alone(tmp_path):
    names = {"id": "comment_id", "parent": "comment_parent_id", "text": "comment_body"}
    flags = {f"{field}_column": name for field, name in names.items()}
    found = Read(write_files(tmp_path, TOOLS["table, PRAW's"]), **flags)
    assert assert_is_the_debate(found)[2].author is None


def test_two_sites_each_count_from_one(tmp_path):
    other = [
        row | {"Body": f"Trams {row['Id']} run here.", "Title": "Trams", "OwnerUserId": 1} for row in POSTS
    ]
    sites = {"buses": POSTS, "trams": other}
    files = {f"{site}/Posts.xml": xml("posts", items) for site, items in sites.items()}
    files |= {f"{site}/Comments.xml": xml("comments", [COMMENTS[0] | {"Text": site}]) for site in sites}
    found = Read(write_files(tmp_path, files))
    assert {(each.thread_id, each.id) for each in found.messages} == {
        (f"{site}/1", name) for site in sites for name in ("1", "2", "comment-1")
    }
    assert (found.answers()["buses"], found.answers()["trams"]) == ("Only", "Trams")


def test_a_mail_keeps_a_line_that_starts_with_from_and_any_header(tmp_path):
    text = mail("a", "X-Mailer: Pen", "From 10:30 on it is free.\n\n>From then on, not. Caf\xe9.")
    (tmp_path / "list").write_bytes(gzip.compress(text.encode("cp1252")))
    (message,) = Read(tmp_path, keep="X-Mailer", encoding="cp1252").messages
    assert message.text == "From 10:30 on it is free.\n\nFrom then on, not. Café."
    assert (message.community, message.kept) == ("town.example.org", (("X-Mailer", "Pen"),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xml("posts", POSTS)[:-30], r"line 5: XML that is truncated"),
        (
            '<?xml version="1.0"?>\n<!DOCTYPE p [<!ENTITY a "b">]>\n<posts><row Id="&a;"/></posts>',
            "line 2: declares",
        ),
        ('<?xml version="1.0"?>\n<rss/>', "is XML, but not Stack Exchange's"),
    ],
    ids=range(3),
)
def test_xml_that_is_no_whole_dump(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        Read(write_files(tmp_path, {"Posts.xml": text}) / "Posts.xml")


LOST = [
    {name: value for name, value in comment(*given).items() if name != "parent_id"}
    for given in [("c1", None, MARKDOWN, "t3_p1"), ("c2", None, f"> {ANSWER}\n\n{REJOINDER}", "t3_p1")]
]


@pytest.mark.parametrize(
    "files",
    [
        {"RC.jsonl": LOST},
        {"RC.parquet": LOST},
        {"RC.csv": [row | {"parent_id": ""} for row in LOST]},
        {"RC.csv": [{"comment_id": row["id"], "post_id": "p1", "body": row["body"]} for row in LOST]},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_reddit_export_that_lost_its_parents_is_read_only_as_a_flat_forum(tmp_path, files):
    write_files(tmp_path, files | {"RS.jsonl": [post("p1", TITLE, OPENING)]})
    with pytest.raises(UserError, match=r"RC\..* no comment's parent can be known. Export .* --flat"):
        Read(tmp_path)
    assert assert_is_the_debate(Read(tmp_path, flat=True))[2].parent_source == "quote"


@pytest.mark.parametrize("header", ["", "score,created,author,link,body\n"])
def test_no_flag_is_offered_for_an_export_with_no_ids(tmp_path, header):
    write_files(tmp_path, {"town.csv": f"{header}5,2024-06-01,u/bo,{URL}c1/,{json.dumps(ANSWER)}\n"})
    with pytest.raises(UserError, match="no comment's parent can be known") as refusal:
        Read(tmp_path)
    assert "--" not in str(refusal.value).partition(" is an export")[2]

"""One exchange, as each chat and network saves it, and sources that a user declares."""

import json
import re
from datetime import UTC, datetime

import pytest

import argray
from argray.corpus.read import json_files, lines
from argray.errors import UserError
from tests.corpus.forum import ANSWER, CLAIM, OPENING, Read, assert_holds, rows, write_files

NOON, ISO = 1717243200, "2024-06-01T12:00:00.000Z"
ROOT = "at://did:plc:zqann/app.bsky.feed.post/1"


def skeet(number, name, text, parent=None):
    reply = {"reply": {"parent": {"uri": parent}, "root": {"uri": ROOT}}} if parent else {}
    author = {
        "did": f"did:plc:{name}",
        "handle": f"{name}.bsky.social",
        "displayName": f"{name.title()} Zqlee",
    }
    own = {"uri": f"at://did:plc:{name}/app.bsky.feed.post/{number}", "cid": "c", "author": author}
    return own | {"record": {"text": text, "createdAt": ISO} | reply, "likeCount": 5}


def toot(number, name, text, parent=None, **more):
    account = {"id": f"9{number}", "username": name, "acct": f"{name}@town.example", "display_name": "Zqlee"}
    own = {"id": str(number), "in_reply_to_id": parent, "account": account, "content": f"<p>{text}</p>"}
    return own | {"created_at": ISO, "favourites_count": 5, "reblog": None, "spoiler_text": ""} | more


def tweet(number, text, kind=None, other=None):
    own = {"id": f"10{number}", "conversation_id": "101", "author_id": f"7{number}", "created_at": ISO}
    references = {"referenced_tweets": [{"type": kind, "id": other}]} if kind else {}
    return own | {"text": text, "public_metrics": {"like_count": 5}} | references


def telegram(number, name, text, **more):
    own = {"id": number, "type": "message", "date": "2024-06-01T14:00:00", "date_unixtime": str(NOON)}
    sender = {"from": name, "from_id": f"user{number}"}
    return own | sender | {"text": text, "reactions": [{"count": 2}, {"count": 3}]} | more


def discord(number, name, text, kind, **more):
    author = {"id": f"80000{number}", "username": name, "discriminator": "0", "global_name": "Zqlee"}
    own = {"id": f"50{number}", "type": kind, "channel_id": "4", "timestamp": ISO, "content": text}
    return own | {"author": author, "reactions": [{"count": 5}]} | more


def slack(number, text, **more):
    own = {"type": "message", "user": f"UZQ{number}", "ts": f"{NOON}.00000{number}", "text": text}
    return own | {"reactions": [{"count": 5}]} | more


def lemmy(number, name, path, text):
    opening = {"id": 1, "name": "Buses", "body": OPENING, "creator_id": 90, "published": ISO}
    own = {"id": number, "path": path, "content": text, "published": ISO, "creator_id": 90 + number}
    creator = {
        "id": 90 + number,
        "name": name,
        "display_name": "Zqlee",
        "actor_id": f"https://a.example/u/{name}",
    }
    around = {"post": opening, "community": {"name": "town"}, "counts": {"score": 5}}
    return {"comment": own, "creator": creator} | around


def youtube(name, text, **more):
    snippet = {"authorDisplayName": f"@zq{name}", "textDisplay": text, "publishedAt": ISO, "likeCount": 5}
    return {"kind": "youtube#comment", "id": name, "snippet": snippet | more}


SKEETS = [skeet(1, "zqann", OPENING), skeet(2, "zqbo", f"{ANSWER} Ask Zqann or @zqcy.example.", ROOT)]
MENTION = '<a href="https://a.example/@zqcy" class="u-url mention">@<span>zqcy</span></a>'
TOOTS = [toot(1, "zqann", OPENING), toot(2, "zqbo", f"{ANSWER} Ask Zqlee or {MENTION}.", "1")]
TWEETS = [tweet(1, OPENING), tweet(2, f"@zqann {ANSWER} Ask Zqlee &amp; co.", "replied_to", "101")]
USERS = [
    {"id": "71", "username": "zqann", "name": "Ann Zqlee"},
    {"id": "72", "username": "zqbo", "name": "Bo"},
]
PIECES = [{"type": "blockquote", "text": CLAIM}, "\nOnly in ", {"type": "bold", "text": "small"}, ANSWER[13:]]
PIECES += [" Ask Zqlee or ", {"type": "mention_name", "text": "Zqcy Zqdee", "user_id": 9}]
CHAT = {"name": "Town", "type": "private_supergroup", "id": 77} | {
    "messages": [
        {"id": 1, "type": "service", "date": ISO, "actor": "Zqann", "action": "topic_created", "text": ""},
        telegram(2, "Zqann Zqlee", OPENING, reply_to_message_id=1),
        telegram(3, "Zqbo", PIECES, reply_to_message_id=2),
    ]
}
FIRST = discord(1, "zqann", OPENING, 0)
DISCORD = f"> {CLAIM}\nOnly in **small**{ANSWER[13:]} Ask <@800001>, Zqlee or <@!123456789> <:bus:12>"
SLACK = f"&gt; {CLAIM}\nOnly in *small*{ANSWER[13:]} Ask <@UZQ9> or Zqlee, <https://a.example|here>"

SOURCES = {
    "Bluesky, from a reply upwards": {
        "a.json": {
            "thread": {"post": SKEETS[1], "parent": {"post": SKEETS[0]}, "replies": [{"uri": "at://x"}]},
            "threadgate": {"uri": "at://y", "cid": "c", "record": {"post": ROOT}},
        }
    },
    "Bluesky, lines": {"a.jsonl": SKEETS},
    "Bluesky, flattened": {
        "a.jsonl": [
            {"uri": post["uri"], "author": post["author"], "like_count": 5, "created_at": ISO}
            | {"text": post["record"]["text"], "reply_to": parent}
            for post, parent in ((SKEETS[0], None), (SKEETS[1] | {"record": {"text": ANSWER}}, ROOT))
        ]
    },
    "Bluesky, a feed": {"a.json": {"feed": [{"post": SKEETS[1], "reply": {"parent": SKEETS[0]}}]}},
    "Mastodon, a status and its context": {
        "a.json": TOOTS[0],
        "b.json": {"ancestors": [], "descendants": [TOOTS[1]]},
    },
    "Mastodon, a timeline": {"a.json": [toot(3, "zqcy", "", reblog=TOOTS[0]), *TOOTS]},
    "X, pages": {
        "a.jsonl": [
            {
                "data": [TWEETS[1], tweet(3, "RT @zqann: Our town", "retweeted", "101")],
                "includes": {"users": USERS, "tweets": [TWEETS[0]]},
            },
            {"meta": {"result_count": 0}},
        ]
    },
    "X, flat": {
        "a.jsonl": [
            TWEETS[1]
            | {"author": USERS[1]}
            | {"referenced_tweets": [{"type": "replied_to", "author": USERS[0]} | TWEETS[0]]}
        ]
    },
    "Telegram, a chat": {"result.json": CHAT},
    "Telegram, an account": {
        "result.json": {"contacts": {"list": [{"first_name": "Zq", "date": ISO}]}, "chats": {"list": [CHAT]}}
    },
    "Discord, the API": {
        "a.json": [
            discord(3, "zqcy", "", 6, message_reference={"message_id": "501"}),
            discord(
                2, "zqbo", DISCORD, 19, message_reference={"message_id": "501"}, referenced_message=FIRST
            ),
        ]
    },
    "Discord, the exporter": {
        "a.json": {"guild": {"id": "1"}, "channel": {"id": "4", "name": "general"}}
        | {
            "messages": [
                FIRST | {"type": "Default"},
                discord(2, "zqbo", f"{DISCORD} @Zqcy Zqdee", "Reply", reference={"messageId": "501"})
                | {"mentions": [{"id": "6", "name": "zqx", "nickname": "Zqcy Zqdee"}]},
                discord(
                    3, "zqcy", "Pinned a message.", "ChannelPinnedMessage", reference={"messageId": "501"}
                ),
            ]
        }
    },
    "Slack, an export": {
        "users.json": [
            {"id": "UZQ5", "name": "zqann", "profile": {"real_name": "Ann Zqlee", "title": "Chair"}}
        ],
        "channels.json": [{"id": "C1", "name": "general", "topic": {"value": "Buses"}, "members": ["UZQ1"]}],
        "mpdm-zqann--zqbo-1/2024-06-01.json": [slack(1, OPENING), slack(3, "joined", subtype="channel_join")],
        "mpdm-zqann--zqbo-1/2024-06-02.json": [slack(2, SLACK, thread_ts=f"{NOON}.000001")],
    },
    "Slack, the API": {
        "a.json": {
            "ok": True,
            "messages": [
                slack(1, OPENING, thread_ts=f"{NOON}.000001", user_profile={"real_name": "Ann Zqlee"}),
                slack(2, SLACK, thread_ts=f"{NOON}.000001", subtype="thread_broadcast"),
            ],
        }
    },
    "Lemmy": {"a.json": {"comments": [lemmy(1, "zqbo", "0.1", f"{ANSWER} Ask Zqlee or @zqcy@a.example")]}},
    "YouTube, threads and replies": {
        "a.json": {"items": [{"id": "a", "snippet": {"topLevelComment": youtube("a", OPENING)}}]},
        "b.json": {"items": [youtube("a.b", f"@zqa {ANSWER}<br>It&#39;s so.", parentId="a")]},
    },
}
SAVED = {
    "as it is": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "on one line": lambda text: re.sub(r"\n +|\n(?=[\]}])", "", text),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("source", SOURCES)
def test_the_exchange_is_linked_and_no_name_is_left(tmp_path, source, saved):
    for path in write_files(tmp_path, SOURCES[source]).rglob("*.json*"):
        path.write_bytes(SAVED[saved](path.read_text()).encode())
    found = Read(tmp_path)
    top, answer = sorted(found.messages, key=lambda message: message.kind != "post")
    assert top.text.endswith(OPENING) and ANSWER in answer.text and found.pairs == [(top.id, answer.id)]
    assert top.thread_id == answer.thread_id and None is not top.author != answer.author is not None
    assert (answer.created.replace(microsecond=0), answer.score) == (datetime(2024, 6, 1, 12, tzinfo=UTC), 5)
    assert [quote.of for quote in answer.quotes] == [top.id] * source.startswith(("Tele", "Disc", "Slack"))
    assert not re.search(r"(?i)zq|123456789", repr(found.messages)) and not re.search(
        r"[<*]|&\S", answer.text
    )
    assert found.dropped.keys() <= {"service", "repost", "other_kind"} and not found.counts["warnings"]


def test_tweets_in_a_table(tmp_path):
    names = "id conversation_id referenced_tweets.replied_to.id text"
    write_files(
        tmp_path, {"a.csv": TWEETS, "b.csv": rows(names, (101, 101, "", "A\\n\\nB"), (102, 101, 101, "C"))}
    )
    assert Read(tmp_path / "a.csv").pairs == Read(tmp_path / "b.csv").pairs == [("101", "102")]
    assert Read(tmp_path / "b.csv").by_id["101"].text == "A\n\nB"


def test_a_mention_by_number_has_its_authors_pseudonym(tmp_path):
    top, answer = Read(write_files(tmp_path, SOURCES["Discord, the exporter"])).messages
    assert f"Ask @{top.author}," in answer.text


def test_in_a_chat_a_message_that_answers_nothing_opens_a_thread_and_names_are_masked_there_too(tmp_path):
    said = [telegram(1, "Ann", "I agree with Zqbo."), telegram(2, "Zqbo Lee", "Good.")]
    said += [telegram(3, "Cy", "Elsewhere.", reply_to_message_id=1, reply_to_peer_id="channel5")]
    chats = [
        CHAT | {"messages": said},
        {"name": "Zqbo", "type": "personal_chat", "id": 31337, "messages": said},
    ]
    found = Read(write_files(tmp_path, {"result.json": {"chats": {"list": chats}}}))
    assert len({message.thread_id for message in found.messages}) == 6 and not found.pairs
    assert found.by_id["77/1"].text == f"I agree with @{found.by_id['77/2'].author}."
    assert not re.search("Zq|31337", repr(found.messages))


@pytest.mark.parametrize("source", ["Slack, an export", "Mastodon, a status and its context"])
def test_a_reply_that_is_added_before_its_parent(tmp_path, source):
    folder = write_files(tmp_path / "in", SOURCES[source])
    files = [path for path in sorted(folder.rglob("*.json")) if path.stem not in ("users", "channels")]
    for inputs in (files[1:], files):
        argray.ingest(inputs, out=tmp_path / "out")
    assert_holds(tmp_path / "out", Read(*files))


@pytest.mark.parametrize(
    "link", ['<a href="#p2" class="quotelink">&gt;&gt;2</a><br>', "&gt;&gt;2 &gt;&gt;1 "]
)
def test_an_imageboards_links(tmp_path, link):
    posts = rows("no resto time name com", *((n, min(1, n - 1), NOON, "Anonymous", "") for n in (1, 2, 3)))
    posts = [post | {"com": text} for post, text in zip(posts, ["A", "B", f"{link}C"], strict=True)]
    found = Read(write_files(tmp_path, {"a.json": {"posts": posts}}))
    assert found.answers() == {"B": "A", "C": "B"} and {message.author for message in found.messages} == {
        None
    }
    table = write_files(tmp_path, {"b.csv": "id,thread_id,text\n1,t,A\n2,t,B\n3,t,>>2 C\n"}) / "b.csv"
    assert Read(table).answers() == found.answers()


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(json_files.read_document, "__defaults__", ("utf-8", 5000))
    monkeypatch.setattr(json_files, "_PIECE", 1000)
    monkeypatch.setattr(lines, "_CHUNK", 300)
    monkeypatch.setattr(lines, "LONGEST_LINE", 5000)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("source", ["Telegram", "table"])
def test_a_document_too_large_to_hold_gives_the_same_messages(tmp_path, request, indent, source):
    said = [telegram(n, "Ann", ["Số ", {"text": str(n)}], reply_to_message_id=n // 2) for n in range(1, 40)]
    chats = [CHAT | {"id": number, "messages": said} for number in (1, 2, 3)]
    table = rows("id parent_id text", *((n, n // 2, f"Message {n}") for n in range(1, 200)))
    document = (
        table if source == "table" else {"chats": {"list": chats[:2]}, "left_chats": {"list": chats[2:]}}
    )
    (path := tmp_path / "result.json").write_text(json.dumps(document, indent=indent))
    whole = Read(path)
    request.getfixturevalue("small_limits")
    found = Read(path)
    assert found.messages == whole.messages and len(found.pairs) > 100 and "duplicate" not in found.dropped
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(UserError, match="truncated"):
        Read(path)


FORUM = {"debates": [{"key": "d", "head": {"words": "A"}, "says": [{"key": "b", "head": {"words": "B"}}]}]}
DECLARED = {"name": "Town hall", "records": "debates", "replies": "says", "id": "key", "text": "head.words"}


def test_a_users_own_declaration(tmp_path):
    config = "source:\n- name: Hall\n  replies: says\n  id: key\n  text: head.words\n  parent: _outer.key\n"
    write_files(tmp_path, {"a.json": FORUM, "c.yaml": config + "  unique-ids: true\n"})
    found = Read(tmp_path / "a.json", source=json.dumps(DECLARED | {"parent": "_outer.key"}))
    assert found.answers() == {"B": "A"}
    summary = argray.ingest(tmp_path / "a.json", config=tmp_path / "c.yaml", out=tmp_path / "out")
    assert summary["inputs"][0]["format"] == "Hall"
    assert_holds(tmp_path / "out", found)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"text": "head..words"}, "is no JMESPath"),
        ({"text": "lower(words)"}, "no such function"),
        ({"txet": "words"}, "txet"),
        ({"id": "nr"}, "Town hall finds no message"),
    ],
)
def test_a_slip_in_a_declaration(tmp_path, slip, message):
    write_files(tmp_path, {"a.json": FORUM, "b.csv": "id,parent_id,text\n1,,A\n"})
    with pytest.raises(UserError, match=message):
        Read(tmp_path, source=DECLARED | slip)


def test_a_topic_whose_notice_is_in_another_export(tmp_path):
    notice = telegram(1, "Zqann", "", type="service", members=["Zqdora Zqkim"])
    first = telegram(2, "Zqbob", f"{OPENING} Ask Zqdora.", reply_to_message_id=1)
    later = [
        telegram(3, "Zqeve", CLAIM, reply_to_message_id=1),
        telegram(4, "Zqal", ANSWER, reply_to_message_id=3),
    ]
    exports = {"whole.json": [notice, first, *later], "a.json": [notice, first], "b.json": later}
    write_files(tmp_path, {name: {"id": 7, "messages": messages} for name, messages in exports.items()})
    whole, halves = Read(tmp_path / "whole.json"), [tmp_path / "b.json", tmp_path / "a.json"]
    assert whole.pairs == [("7/3", "7/4")] and "Zq" not in repr(whole.messages)
    assert Read(*halves).messages == whole.messages
    for count in (1, 2):
        argray.ingest(halves[:count], out=tmp_path / "out")
    assert_holds(tmp_path / "out", whole)


def test_a_silent_partner_a_signer_and_a_reacting_user_are_masked(tmp_path):
    signed = telegram(1, "Town", "Zqpal and Zqsig agree.", author="Zqsig")
    chat = {"id": 7, "type": "personal_chat", "name": "Zqpal", "messages": [signed]}
    reactions = [{"count": 1, "users": [{"id": "9", "name": "zqcarl", "nickname": "Zqcarlos"}]}]
    channel = [discord(1, "ann", "Zqcarlos agrees.", 0, reactions=reactions)]
    found = Read(write_files(tmp_path, {"result.json": chat, "channel.json": channel}))
    assert len(found.messages) == 2 and "Zq" not in repr(found.messages)


def test_an_invited_user_who_writes_has_one_pseudonym(tmp_path):
    invitation = telegram(1, "Zqann", "", type="service", members=["Zqbob"])
    messages = [invitation, telegram(2, "Zqbob", CLAIM), telegram(3, "Zqeve", "Ask Zqbob.")]
    found = Read(write_files(tmp_path, {"result.json": {"id": 7, "messages": messages}}))
    assert found.by_id["7/3"].text == f"Ask @{found.by_id['7/2'].author}."

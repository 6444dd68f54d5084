"""Every planted name starts with `Zq`. None may be left, and no other word may go."""

import json
import random
import re

import pytest
from pydantic import SecretStr

from argray.corpus.privacy import choose_pseudonyms
from argray.corpus.text.sentences import all_sentence_spans
from argray.tasks.pairs.data.mining import quoted_passages
from tests.corpus.forum import CLAIM, Read, comment, post, rows, write_csv, write_lines

SALT = "a-secret-of-ours"
PSEUDONYM = choose_pseudonyms(SecretStr(SALT), None, {}, True)
ANSWER = "Only in small towns."


def shown(text):
    return re.sub(r"[0-9a-f]{16}", "#", text)


def assert_no_name(found):
    assert (
        re.findall(r"(?i).{0,30}zq.{0,30}", repr(found.messages) + json.dumps(found.counts["warnings"])) == []
    )


def reply(tmp_path, text, author="someone", markup="markdown", **flags):
    """A post by `author`, and a reply to it."""
    table = rows("id parent_id author text", (1, "", author, CLAIM), (2, 1, "another", text))
    return Read(write_csv(tmp_path / "a.csv", table), markup=markup, salt=SALT, **flags)


@pytest.mark.parametrize("name", ["bb.csv", "disc.json", "disc_raw.csv", "list.mbox", "reddit.jsonl"])
def test_no_planted_name_is_left_and_no_quote_link_is_lost(real_data, name):
    def quote_links(found):
        return sum(len(quoted_passages(found.by_id[a], found.by_id[b])) for a, b in found.pairs)

    masked, clear = Read(real_data / "names" / name), Read(real_data / "names" / name, keep_authors=True)
    assert_no_name(masked)
    assert quote_links(masked) == quote_links(clear)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        *(
            ("markdown", text)
            for text in (
                r"/u/Zq\_a\_b, u/_Zqc_, U/zqd-e and reddit.com/r/u_Zqf/comments",
                "[Zqa](https://reddit.com/user/Zqa) and [Zqb Zqc](/u/zqd) said so. Zqc is right",
                "@Zqa@zqhost.social, @zqb.bsky.social, ＠Zqc, <@!Zq123>, @**Zqd Zqe** and @[Zqf Zqg](7)",
                "https://x.com/Zqa/status/1 https://github.com/Zqb https://news.ycombinator.com/user?id=Zqc",
                "https://f.example/members/zqa.12/ https://f.example/~zqb/ https://stackoverflow.com/users/1/zqc",
                "https://medium.com/@zqa/x https://www.linkedin.com/in/zq-b https://bsky.app/profile/zqc.example",
                "https://reddit.com/message/compose?to=Zqa and https://f.example/member.php?12-Zqb",
                "telegram.me/zqa https://www.patreon.com/zqb https://youtube.com/channel/UCzqc paypal.me/zqd",
                "https://de.wikipedia.org/wiki/Benutzer:Zqa https://w.example/wiki/Special:Contributions/Zqb",
                "See /home/zqa/src",
                r"See `C:\Users\zqa\Documents`",
                "[[User:Zqa|Zqb]], {{ping|Zqc}} and [~zqd]",
                "zqa@example.org, zq.o'b+c@mail.example.co.uk, mailto:zqd@example.org, zq...@gmail.com",
                "zqa [at] example [dot] org, zqb(at)example.org, zqc AT example DOT org, zqd at example.org",
                "zqa at example dot com, zqb @ example.org, zqc_at_example.org, zqd{at}example{dot}de",
                "zqa dot zqb at gmail dot com and https://f.example/?to=zqc%40example.org",
                "Ask Zqa Zqb <zqc@example.org> or zqd@example.org (Zqe Zqf)",
                "Hi Zqa,\n\nNot so, Zqa.",
                "Dear Dr. Zqa and Zqb,\nnot so",
                "Thanks Zqa, but no",
                "Not so.\n\nCheers,\nZqa",
                "Not so. Best regards, Zqa Zqb",
                "Not so.\n\nKind regards\n\nZqa van der Zqb",
                "Not so.\n\n-- Zqa",
                "Not so.\n\n~Zqa",
                "Not so.\n\n-- \nZqa Zqb\nExample Ltd",
                "Zqa wrote:\n> Trams are slow.\n\nNot so",
                "**Zqa said:**\n\n> Trams are slow.\n\nNot so",
                "> On 1 June 2024, Zqa Zqb wrote:\n> Trams are slow.\n\nNot so",
                '[quote="Zqa Zqb, post:1, topic:4, username:zqc"]\nTrams\n[/quote]\nZqb, or zqc, is wrong',
                "@Zqa is wrong, and ZQA's friend too",
            )
        ),
        ("chat", "Ask <mailto:zqa@example.org|Zqb Zqc>"),
        *(
            ("bbcode", text)
            for text in (
                "[USER=7]Zqa Zqb[/USER], [MENTION=9]Zqc[/MENTION], [member=Zqd] and [mention]zqe[/mention]",
                "[url=https://f.example/member.php?u=7]Zqa[/url] and [email=zqb@example.org]Zqc[/email]",
                '[quote="[TAG]Zqa"]Trams[/quote]No, [TAG]Zqa.',
                "[quote=Zqa;12]Trams[/quote]Zqa is wrong",
                '[quote:1a2b3c4d="Zqa"]Trams[/quote:1a2b3c4d]Zqa is wrong',
                "[quote=Zqa]Never closed",
                "[quote][i]Originally posted by Zqa [/i]\nTrams[/quote]No",
                "[quote]Quote from: Zqa on June 01, 2024, 10:00:00 AM\nTrams[/quote]No",
                "[quote][b]zqa wrote:[/b] Trams[/quote]No",
                "[quote=Zqa][quote=Zqb]Trams[/quote]No, Zqb[/quote]Yes",
            )
        ),
        *(
            ("html", text)
            for text in (
                '<p><a href="/u/zqa" class="mention">Zqb Zqc</a> and <a href="/users/7/zqd">Zqd</a></p>',
                '<span class="h-card"><a href="https://m.example/@zqa">@<span>zqa</span></a></span> no',
                '<a href="mailto:zqa@example.org">Zqb</a> and zqc&#64;example.org',
                '<blockquote data-username="Zqa"><p>Trams</p></blockquote><p>Zqa is wrong</p>',
                "<blockquote><strong>Zqa said:</strong><br>Trams</blockquote><p>No</p>",
                "<p>Hello Zqa,</p><p>No.</p><p>Regards,<br>Zqb</p>",
            )
        ),
        *(
            ("email", text)
            for text in (
                "Zqa,\n\nnot so.\n\nZqb",
                "Hej Zqa\n\nNej.\n\nMvh\nZqb Zqc\nExample A/S",
                "Not so.\n\n/Zqa",
                "Not so.\n\nthanks,\nzqa",
                "Not so.\n\nZqa Zqb\nProfessor of Transport\nzqc@example.org",
                "Dne 1. 1. 2024 v 10:00 Zqa Zqb napsal(a):\n> Trams\n\nNo",
                "2024-01-01 10:00 GMT+01:00 Zqa <zqb@example.org>:\n> Trams\n\nNo",
                "Op ma 1 jan. 2024 om 10:00 schreef Zqa van Zqb\n<zqc@example.org>:\n\nNo",
                "Thus spake Zqa:\n> Trams\n\nNo",
                '>>>>> "Zqa" == Zqa Zqb <zqc@example.org> writes:\n\n    Zqa> Trams\n\nNo',
                "No\n\n> Hi Zqa,\n>\n> Trams\n>\n> Best,\n> Zqb\n>\n> --\n> Zqc Zqd",
                "No\n\n> Fra: Zqa, Zqb\n> Til: Zqc Zqd; 'Zqe'\n> Cc: Zqf [mailto:zqg@example.org]\n> Trams",
                "No\n\nSigned-off-by: Zqa Zqb <zqc@example.org>",
            )
        ),
    ],
)
def test_a_name_in_any_form_is_masked(tmp_path, markup, text):
    found = reply(tmp_path, text, markup=markup)
    assert len(found.messages) == 2
    assert_no_name(found)


@pytest.mark.parametrize(
    ("author", "text", "expected"),
    [
        ("Zq_ann", "zq_ann, ZQ_ANN's and Zq ann", "@#, @#'s and @#"),
        ("Zqann1987", "Zqann is right", "@# is right"),
        ("__zqann__", "As __zqann__ says", "As @# says"),
        ("Zqann Müller", "Zqann Muller, Mr Mu\u0308ller and @Zqann Müller", "@#, Mr @# and @#"),
        ("王小明", "我同意王小明的看法", "我同意@#的看法"),
        ("purple-monkey", "No purple monkey, purple-monkey.", "No purple monkey, @#."),
        ("John", "John is wrong, as John McCain was.", "@# is wrong, as John McCain was."),
        ("Will", "Will it? I agree with Will, and will.", "Will it? I agree with @#, and will."),
        ("Will", "Will, no. Will's point is free will.", "@#, no. @#'s point is free will."),
        ("Will Brown", "Will Brown has a brown bus", "@# has a brown bus"),
        ("bus", "Hi bus, the bus is late, @bus.", "Hi @#, the bus is late, @#."),
        ("Old Man", "An old man told Old Man so", "An old man told @# so"),
    ],
)
def test_an_authors_bare_name_becomes_that_authors_pseudonym(tmp_path, author, text, expected):
    top, answer = reply(tmp_path, text, author).messages
    assert answer.text == expected.replace("#", top.author)


@pytest.mark.parametrize(
    ("author", "text"),
    [
        ("Will", "Will they pay? They will. Free Will Matters. It is the Will of God."),
        ("bus", "The bus is late. Bus fares rise. Take the Bus."),
        ("the", "The fares are the problem."),
        ("London", "Look at London, or at london."),
        ("God", "Thank God, I believe in God."),
        ("Nobody", "Nobody said so. Nobody, I think."),
        ("well-known", "It is a well-known fact"),
        ("free buses", "I like free buses"),
        ("1984", "It was 1984"),
        ("nicht", "Das ist nicht wahr"),
        ("Jan", "It opened on Jan 5"),
        ("ann", "Annual planning cannot help"),
        ("x", "Look at example.org, 5 @ 3, @5pm, you/me, 40 U/L, /usr/bin and the user/admin split"),
        ("x", "Hi everyone,\n\nI worked at Amazon.com in the dot com years.\n\nThanks,\nA Tired Driver"),
        ("x", "Hi CMV, see https://example.org/us/debate-at-ucla.html and tell u/OP"),
        ("x", '"Trams are slow."\n\n— Lewis Mumford'),
    ],
)
def test_an_ordinary_word_stays(tmp_path, author, text):
    assert reply(tmp_path, text, author).messages[1].text == text


def test_a_tag_masks_an_ordinary_name_there_and_nowhere_else(tmp_path):
    top, answer = reply(tmp_path, "[USER=7]bus[/USER] missed the bus", "bus", "bbcode").messages
    assert answer.text == f"@{top.author} missed the bus"


THREAD = [
    post("p", "Is Zqbob right?", "I have long agreed with Will that the fares are too high.", author="Zqann"),
    comment(
        "a",
        text="Zqann and Zqgone, no.\n\n> Will that the fares are too high\n\nNo. Zqann. errs",
        author="Will",
    ),
    comment("b", text="> Is Zqbob right?\n\nI am.\n\nCheers,\nZqrobert", author="Zqbob"),
    comment("c", text="[removed]", author="Zqgone"),
]


def test_titles_quotes_and_dropped_authors(tmp_path):
    found = Read(write_lines(tmp_path / "dump", THREAD), salt=SALT)
    a, b, top = found.messages
    assert_no_name(found)
    assert top.title == f"Is @{b.author} right?" == b.quotes[0].text
    assert b.text.endswith(f"@{b.author}")
    ((start, quoted),) = quoted_passages(top, a).items()
    assert a.text[:start] == f"@{top.author} and @{PSEUDONYM('Zqgone')}, no.\n\n"
    assert top.text[slice(*quoted.span)] == f"{a.author} that the fares are too high"


def test_only_the_pseudonyms_depend_on_the_key_and_nothing_on_the_order(tmp_path):
    def outline(messages):
        return [(shown(repr(message)), all_sentence_spans(message.text)) for message in messages]

    first = Read(write_lines(tmp_path / "dump", THREAD), salt=SALT).messages
    for seed in range(3):
        dump = write_lines(tmp_path / "dump", random.Random(seed).sample(THREAD, len(THREAD)))
        assert Read(dump, salt=SALT).messages == first
    assert outline(Read(dump, salt="another").messages) == outline(first)
    for name in ("0123456789abc0ca", "0123456789012345"):
        assert all_sentence_spans(f"@{name}. Ask @{name}. he knows") == [(0, 18), (19, 41), (42, 50)]


def test_keep_authors_changes_no_text(tmp_path):
    table = rows("id parent_id author text", (1, "", "Zqa", "Hi Zqb, [USER=1]Zqa[/USER] zqc@example.org"))
    (message,) = Read(write_csv(tmp_path / "a.csv", table), markup="bbcode", keep_authors=True).messages
    assert message.text == "Hi Zqb, Zqa zqc@example.org"


def test_display_names_and_real_names(tmp_path):
    said = "Zqann Zqlee, or Zqlee, is wrong"
    discourse = {"topic_id": 1, "post_number": 1, "username": "zqal", "name": "Zqann Zqlee", "raw": said}
    nested = {
        "id": 1,
        "parent_id": None,
        "author": {"login": "zqal", "displayName": "Zqann Zqlee"},
        "text": said,
    }
    mail = f"From x@y Mon Jan  1 00:00:00 2024\nFrom: =?utf-8?q?Zqlee=2C_Zqann?= <al@example.org>\n\n{said}\n"
    (tmp_path / "mbox").write_text(mail)
    for path in (
        write_csv(tmp_path / "a.csv", [discourse]),
        write_lines(tmp_path / "b", [nested]),
        tmp_path / "mbox",
    ):
        found = Read(path)
        assert found.messages[0].text == "@#, or @#, is wrong".replace("#", found.messages[0].author)


def test_a_profile_or_a_channel_as_the_community(tmp_path):
    (top,) = Read(write_lines(tmp_path / "dump", [post(author="Zqann", subreddit="u_Zqann")])).messages
    assert top.community == f"u_{top.author}"
    video = {"id": "v", "title": "Buses", "extractor": "x", "uploader_id": "@zqann", "channel": "Zqann Zqlee"}
    (top,) = Read(write_lines(tmp_path / "video", [video])).messages
    assert top.community == top.author


@pytest.mark.parametrize("masks", [True, False])
def test_kept_columns(tmp_path, masks):
    names = {"username": "bus", "approved_by": "Zqmod", "replyToUser": "Zqb", "email": "zqc@example.org"}
    names |= {"user_id": 7, "winner": "Zqann", "liked_by": ["Zqd"], "user": {"id": 7, "name": "Zqe"}}
    names |= {"permalink": "/r/u_Zqann/comments/p", "note": "Ask Zqann or zqf@example.org"}
    others = {
        "author_flair_text": "Driver",
        "category_name": "bus",
        "fullname": "t3_p",
        "is_op": True,
        "gilded": 2,
    }
    found = Read(
        write_lines(tmp_path / "dump", [post(author="Zqann", **names, **others)]),
        keep=[*names, *others],
        salt=SALT,
        mask_mentions=masks,
    )
    kept = dict(found.messages[0].kept)
    assert_no_name(found)
    assert [kept[name] for name in ("username", "user_id", "winner")] == list(
        map(PSEUDONYM, ("bus", "7", "Zqann"))
    )
    assert json.loads(kept["user"])["id"] == PSEUDONYM("7")
    assert [kept[name] for name in others] == ["Driver", "bus", "t3_p", "true", "2"]


def test_a_stored_warning_holds_no_key_of_an_object(tmp_path):
    found = Read(write_lines(tmp_path / "dump", [post(), comment("a", text={"Zqann": "Hi"})]))
    assert found.dropped == {"malformed": 1}
    assert_no_name(found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://f.example/u/123/file.png", "https://f.example/u/#/file.png"),
        ("https://f.example/users/12/ann.lee", "https://f.example/users/12/#"),
        ("Call +49 170 1234567 now", "Call @# now"),
        ("https://x.com/i/web/status/3 https://x.com/search?q=bus https://f.example/user/login", None),
        ("https://f.example/home/news and https://netflix.com/browse", None),
        ("It rose by +10 000 000, or +0.12345678", None),
    ],
)
def test_only_the_person_in_an_address_or_a_number_is_masked(tmp_path, text, expected):
    assert shown(reply(tmp_path, text, markup="plain").by_id["2"].text) == (expected or text)

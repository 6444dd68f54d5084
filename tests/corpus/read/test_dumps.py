"""Reddit's dumps, with the faults that real ones have."""

import bz2
import functools
import gzip
import io
import json
import lzma
import random
import threading
from datetime import UTC, datetime
from itertools import accumulate

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from argray.corpus.read import lines
from argray.corpus.read.zstd_stream import ZstdStream
from argray.corpus.text.quotes import match_quote
from argray.errors import UserError
from tests.corpus.forum import FORUM, Read, as_listing, comment, post, write_lines, write_tan


def wide_zstd(content):
    wide = zstandard.ZstdCompressionParameters(window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=wide).compressobj()
    return packer.compress(content) + packer.flush()  # streamed, so that the frame asks for the whole window


PACKERS = {"zst": wide_zstd, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
CLEAN = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in FORUM).encode()


@pytest.fixture
def read(tmp_path):
    def read(content, name="dump", **settings):
        path = tmp_path / name
        path.write_bytes(content) if isinstance(content, bytes) else write_lines(path, content)
        return Read(path, **settings)

    return read


def test_a_clean_dump(read):
    found = read(CLEAN)
    assert found.pairs == [("t1_a", "t1_b"), ("t3_p", "t1_a"), ("t3_q", "t1_f")]
    assert found.dropped == {"bot": 1, "deleted": 1}
    assert found.noted == {"missing_parents": 1}
    top = found.by_id["t3_p"]
    assert top.text == "Cats & dogs\n\nCats are better than dogs.\n\nThey don’t need walks; dogs do."
    start, end = match_quote(found.by_id["t1_a"].quotes[0].text, top.text)
    assert top.text[start:end] == "They don’t need walks"


@pytest.mark.parametrize("ending", PACKERS)
def test_every_compression_in_several_frames(read, ending):
    packed = PACKERS[ending](CLEAN[:301]) + PACKERS[ending](CLEAN[301:])
    assert read(packed, f"dump.{ending}").messages == read(CLEAN).messages


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_file_with_no_ending(read, ending):
    assert read(PACKERS[ending](CLEAN), "download").messages == read(CLEAN).messages


def test_the_window_is_one_that_a_default_decoder_refuses():
    with pytest.raises(zstandard.ZstdError, match="too much memory"):
        zstandard.ZstdDecompressor().decompressobj().decompress(wide_zstd(CLEAN))


@pytest.mark.parametrize("checksum", [False, True])
@pytest.mark.parametrize("size", [1, 60, 4096])
def test_zstd_cut_at_any_byte_is_truncated(checksum, size):
    def unpacked(packed):
        return b"".join(iter(functools.partial(ZstdStream(io.BytesIO(packed)).read, size), b""))

    parts = [CLEAN[:200], b"", b"end" * 20, random.Random(0).randbytes(90)]  # the last is stored raw
    frames = list(map(zstandard.ZstdCompressor(write_checksum=checksum).compress, parts))
    whole = dict(zip(accumulate(map(len, frames)), accumulate(parts), strict=True))
    for end in range(max(whole) + 1):
        if end in whole:
            assert unpacked(b"".join(frames)[:end]) == whole[end]
        else:
            with pytest.raises(EOFError):
                unpacked(b"".join(frames)[:end])


@pytest.mark.parametrize("ending", PACKERS)
@pytest.mark.parametrize("lost", [1, 200])
def test_a_download_cut_short(read, ending, lost):
    with pytest.raises(UserError, match=rf"dump\.{ending} is truncated"):
        read(PACKERS[ending](CLEAN)[:-lost], f"dump.{ending}")


@pytest.mark.parametrize("ending", PACKERS)
def test_an_error_page_saved_as_the_dump(read, ending):
    with pytest.raises(UserError, match=rf"not a \.{ending} file"):
        read(b"<html><body>404, no such file here</body></html>", f"dump.{ending}")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\n\n \n"),
        CLEAN.replace(b"\n", b"\n\0\0\0"),
        CLEAN.replace(b"\n", b"\0"),
        CLEAN.replace(b"\n", b"\n\xef\xbb\xbf"),
        CLEAN.replace(b"Not in", "Not\u2028in".encode()),
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b",\n"),
        json.dumps(FORUM, indent=1).encode(),
        json.dumps({"data": FORUM}).encode(),
    ],
    ids=range(11),
)
def test_the_same_messages_as_a_clean_file(read, content):
    found, clean = read(content), read(CLEAN)
    assert (found.messages, found.counts) == (clean.messages, clean.counts)


def test_a_character_across_two_chunks(read, monkeypatch):
    clean = read(CLEAN)
    monkeypatch.setattr(lines, "_CHUNK", 3)
    assert read(CLEAN).messages == clean.messages


@pytest.mark.parametrize("ending", PACKERS)
def test_a_thread_that_reads_ahead_changes_no_row_and_hides_no_damage(read, monkeypatch, ending):
    content, threads = CLEAN * 20 + b"oops", set(threading.enumerate())
    clean = read(packed := PACKERS[ending](content))
    monkeypatch.setattr(lines, "_CHUNK", 200)
    monkeypatch.setattr(lines, "_LARGEST_CHUNK", 300)
    found = read(packed)
    assert (found.messages, found.counts) == (clean.messages, clean.counts)
    with pytest.raises(UserError, match="dump is truncated"):
        read(packed[:-1])
    assert not [new for new in set(threading.enumerate()) - threads if "Executor" in new.name]


@pytest.mark.parametrize("bad", [b"{oops", b"oops", b'{"id": "z", "bo'])
@pytest.mark.parametrize("first", [True, False])
def test_a_line_that_is_not_json(read, bad, first):
    found = read(bad + b"\n" + CLEAN if first else CLEAN + bad)
    assert found.dropped["not_json"] == 1
    assert f"dump, line {1 if first else 9}: dropped" in found.counts["warnings"][0]


def test_a_line_in_another_encoding_is_never_dropped(read):
    with pytest.raises(UserError, match=r"dump, line 16001: not UTF-8 .*--encoding"):
        read(CLEAN * 2000 + b'{"id": "z", "body": "Caf\xe9"}')


@pytest.mark.parametrize(("good", "bad", "refused"), [(1, 10, False), (1, 11, True), (140, 11, False)])
def test_too_many_such_lines(read, good, bad, refused):
    content = CLEAN * good + b"oops\n" * bad
    if refused:
        with pytest.raises(UserError, match=r"11 of 19 lines .* line 9: not JSON"):
            read(content)
    else:
        assert read(content).dropped["not_json"] == bad


def test_json_that_is_no_message(read):
    found = read([post(), 7, None, {"id": "x"}, comment(None), comment("a", text={"a": 1})])
    assert found.dropped == {"malformed": 5}


def test_one_schema(read):
    times = [1700000000, "1700000000", 1700000000.0, "1700000000.0"]
    found = read([comment(f"a{n}", created_utc=time, edited=n and 5) for n, time in enumerate(times)])
    assert {message.created for message in found.messages} == {datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)}


@pytest.mark.parametrize("field", ["link_id", "parent_id", "author", "created_utc", "title", "selftext"])
def test_any_field_null(read, field):
    items = [{name: None if name == field else value for name, value in item.items()} for item in FORUM[:3]]
    found = read(items)
    assert {(message.id, message.thread_id) for message in found.messages} == {
        (name, "t3_p") for name in ("t3_p", "t1_a", "t1_b")
    }
    assert len(found.pairs) == (0 if field == "parent_id" else 2)


def test_parents_without_a_prefix(read):
    found = read([post(), comment("c9", "p"), comment("x", 441), comment("y", "c9")])
    assert found.pairs == [("t1_c9", "t1_x"), ("t1_c9", "t1_y"), ("t3_p", "t1_c9")]


def test_a_post_and_a_comment_with_one_bare_id(read):
    assert read([post("p"), comment("p")]).pairs == [("t3_p", "t1_p")]


def test_parents_that_lead_nowhere(read):
    parents = {"a": "t1_gone", "b": None, "c": "t1_c", "d": "t1_e", "e": "t1_d", "f": "t1_e"}
    found = read([post(), *(comment(name, parent) for name, parent in parents.items())])
    assert len(found.messages) == 7
    assert found.pairs == [("t1_e", "t1_f")]
    assert found.noted == {"cyclic_parents": 3, "missing_parents": 2}


@pytest.mark.parametrize("order", [1, -1])
def test_one_id_twice(read, order):
    twice = [
        post(text="[removed]"),
        post(),
        comment("a", text="[deleted]"),
        comment("a", text="Hi"),
        comment("a", text="Hi"),
    ]
    found = read(twice[::order])
    assert [message.text for message in found.messages] == ["Hi", "A title\n\nThe post's words."]
    assert found.dropped == {"deleted": 1, "duplicate": 2}


def test_what_was_deleted(read):
    gone = [comment("a", text="[deleted]"), comment("b", text="[removed]"), comment("c", text=None)]
    found = read([post(text="[removed]"), *gone, comment("d", author="[deleted]")])
    assert [(each.text, bool(each.author)) for each in found.messages] == [
        ("A reply.", False),
        ("A title", True),
    ]
    assert found.dropped == {"deleted": 1, "empty": 1, "removed": 1}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[ Removed by Reddit ]", "removed"),
        ("[ Removed by reddit in response to a copyright notice. ]", "removed"),
        (
            "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
            "removed",
        ),
        ("\\[deleted by user\\]", "deleted"),
        ("(post withdrawn by author, will be automatically deleted in 24 hours unless flagged)", "deleted"),
        (
            "kettle fares\n\n *This post was mass deleted and anonymized with [Redact](https://x.example)*",
            "overwritten",
        ),
        ("kettle fares ` this message was mass deleted/edited with redact.dev `", "overwritten"),
        ("Gone! -- mass edited with redact.dev", "overwritten"),
        (
            "This comment has been overwritten by an open source script.\n\nTo do the same, add it.",
            "overwritten",
        ),
        ("> This post was mass deleted and anonymized with Redact\n\nWhy do people do that?", None),
        ("Half the thread says that this post was mass deleted with Redact.", None),
        ("[Removed by Reddit] is all that I see, and [deleted]", None),
        ("Comment deleted by user", "deleted"),
        ("Comment removed by moderator", "removed"),
        ("This post was deleted with [Redact](https://x.example).\n\nkettle fares", "overwritten"),
        ("I use [Redact](https://x.example).\n\nIt works.", None),
    ],
    ids=range(16),
)
def test_notices_that_stand_for_a_message_that_is_gone(read, text, reason):
    found = read([post(text=text), comment("a", text=text)])
    assert found.dropped == ({reason: 1} if reason else {})
    assert (found.by_id["t3_p"].text == "A title") == bool(reason)


def test_a_moderators_removal_notice_is_a_bots(read):
    assert read([post(), comment("a", author="town-ModTeam")]).dropped == {"bot": 1}


def test_bots_are_a_setting(read):
    signed = comment(
        "d", text="Vote! *I am a bot, and this action was performed automatically.*", author=None
    )
    items = [comment("a", author="DeltaBot"), comment("b", author="AutoModerator"), comment("c"), signed]
    assert list(read(items).by_id) == ["t1_c"]
    assert list(read(items, bots="Someone").by_id) == ["t1_a", "t1_b", "t1_d"]
    assert len(read(items, bots=[""]).messages) == 4


def test_authors_are_hashed_unless_asked(read):
    hashed = read(FORUM).by_id
    assert hashed["t3_p"].author == hashed["t1_b"].author not in ("op", hashed["t1_a"].author)
    assert read(FORUM, keep_authors=True).by_id["t3_p"].author == "op"


@pytest.mark.parametrize(
    "footer",
    [
        "\n_____\n\n&gt; *Hello, users of CMV! This is a footnote from your moderators.*\n\n*Happy CMVing!*",
        "\n\n_____\n\n> *This is a footnote from the CMV moderators. Please* ***[read](http://a.b)***.",
        " Hello, users of CMV! Read the rules.",
    ],
)
def test_the_footer_is_cut_and_an_edit_below_it_is_not(read, footer):
    (message,) = read([post(text=f"My view.{footer}\n\nEdit: thanks.")]).messages
    assert (message.text, message.quotes) == ("A title\n\nMy view.\n\nEdit: thanks.", ())


def test_more_stubs(read, tmp_path):
    stub = {"id": "m", "parent_id": "t3_p", "count": 4, "children": ["x"]}
    thread = as_listing(FORUM[:2], FORUM[0])
    thread[1]["data"]["children"].append({"kind": "more", "data": stub})
    tan = write_tan(tmp_path / "a.jsonlist", [*FORUM[:2], stub | {"link_id": "t3_p"}])
    for found in read([thread]), Read(tan):
        assert (found.counts["read"], found.noted) == (2, {"more_stubs": 1})


def test_bodies_with_little_in_them(read):
    texts = ["http://a.b/c", "😀", "> only a quote", "word " * 8000, "x" * 40_000, "\ud83d", "x" * 200_001]
    found = read([comment(f"c{n}", text=text) for n, text in enumerate(texts)])
    assert [message.text for message in found.messages] == [*texts[:2], texts[3].strip(), texts[4], "\ufffd"]
    assert found.dropped == {"empty": 1, "too_long": 1}


@pytest.mark.parametrize(
    "content", [b"", b"\n\n", b"Dear diary", b'{"a": 1}', b"[]", b"\x89PNG\0\xff", b"[1, 2"]
)
def test_a_file_of_another_kind(read, content):
    with pytest.raises(UserError, match=r"dump.* Expected a Reddit dump"):
        read(content)


def test_no_message_left(read):
    with pytest.raises(UserError, match=r"no messages in .*dropped 1 deleted"):
        read([comment("a", text="[deleted]")])


NAMES = st.sampled_from("abcdef")
ITEMS = st.one_of(
    st.builds(post, st.sampled_from("pq"), text=st.sampled_from(["One.", "Two.", "[removed]"])),
    st.builds(
        comment,
        NAMES,
        st.one_of(NAMES.map("t1_{}".format), st.sampled_from(["t3_p", None])),
        st.sampled_from(["One.", "Two.", "> One.\n\nNo.", "[deleted]", ""]),
        st.sampled_from(["t3_p", "t3_p", None]),
        author=st.sampled_from(["x", "y", None, "DeltaBot"]),
    ),
)


@given(st.lists(ITEMS, max_size=15), st.randoms(), st.integers(1, 3))
def test_order_and_split_change_nothing_and_every_row_is_counted(tmp_path_factory, items, chance, files):
    folder, items = tmp_path_factory.mktemp("split"), [post(), post("q"), post("r"), *items]
    whole = Read(write_lines(folder / "whole", items))
    chance.shuffle(items)
    split = Read(*(write_lines(folder / f"part{n}", items[n::files]) for n in range(files)))
    assert (split.messages, split.pairs, split.counts) == (whole.messages, whole.pairs, whole.counts)
    assert whole.counts["read"] == len(items)

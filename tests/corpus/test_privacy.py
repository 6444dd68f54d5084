import gzip
import hashlib
import json
import pickle
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

import argray
from argray.cli import main
from argray.corpus.masking.thread import hide_names
from argray.corpus.messages import Message
from argray.corpus.privacy import choose_pseudonyms, key_file
from argray.corpus.settings import CorpusSettings
from argray.corpus.store import ingestion
from argray.corpus.text.markups import own_words
from argray.tasks.pairs.data.mining import quoted_passages
from tests.corpus.forum import Read, assert_holds, comment, post, rows, write_csv, write_lines

SALT = "a-secret-of-ours"
BOTH = {"salt": SALT, "mask_mentions": True}
PSEUDONYMS = choose_pseudonyms(SecretStr(SALT), None, {}, True)
THREAD = [
    post(
        "p", "Is u/Ann_Lee right?", r"I think /u/ann\_lee is wrong about cats. Dogs are fine.", author="bob-9"
    ),
    comment(
        "a", text="u/bob-9, hello.\n\n> /u/Ann_Lee is wrong about cats\n\nI never was.", author="Ann_Lee"
    ),
]


@pytest.fixture
def dump(tmp_path):
    return write_lines(tmp_path / "dump", THREAD)


def everything_in(folder):
    def content(path):
        if path.suffix == ".parquet":
            return pd.read_parquet(path).to_json(date_format="iso").encode() + path.read_bytes()
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    return b"".join(content(path) for path in folder.rglob("*") if path.is_file()).lower()


def unsalted(name):
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def test_a_mention_becomes_its_users_pseudonym_and_the_quote_still_matches(dump):
    reply, top = Read(dump, **BOTH).messages
    assert top.title == f"Is u/{reply.author} right?"
    assert top.text == f"{top.title}\n\nI think /u/{reply.author} is wrong about cats. Dogs are fine."
    ((start, quoted),) = quoted_passages(top, reply).items()
    assert (reply.text[:start], reply.text[start:]) == (f"u/{top.author}, hello.\n\n", "I never was.")
    assert top.text[slice(*quoted.span)] == f"u/{reply.author} is wrong about cats"


def test_pseudonyms_follow_the_salt_alone(dump, monkeypatch):
    def author(**settings):
        return Read(dump, **settings).by_id["t1_a"].author

    assert author() == author(mask_mentions=True) == author(mask_mentions=False) != unsalted("Ann_Lee")
    assert author(salt=SALT) == author(**BOTH) == "376bd3ea2252b1b8"  # stored results rely on it
    assert PSEUDONYMS("Zo\xeb") == PSEUDONYMS("zoe\u0308")
    other = author(salt="another")
    monkeypatch.setenv("ARGRAY_SALT", SALT)
    assert author() == author(salt=SALT) != other == author(salt="another")
    assert author(keep_authors="true") == "Ann_Lee"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("U/ann, (/u/ann) and **u/ann**'s", "U/#, (/u/#) and u/#'s"),
        ("[u/ann](https://reddit.com/u/ann)", "u/#"),
        ("https://reddit.com/user/ann/comments r/u_ann", "https://reddit.com/user/#/comments r/u_#"),
        ("Thanks @ann. 谢谢u/ann你好", "Thanks @#. 谢谢u/#你好"),
        ("you/me, the menu/card, reçu/vu, 5 @ 3", None),
    ],
)
def test_what_is_a_mention(tmp_path, text, expected):
    (message,) = Read(write_lines(tmp_path / "dump", [comment("a", text=text)]), salt=SALT).messages
    assert message.text == (expected or text).replace("#", PSEUDONYMS("ann"))


@given(st.lists(st.sampled_from(["u/ann", "@b", "word", " ", "\n\n", "\n\n> ", "u/"]), max_size=14))
def test_each_quote_still_stands_before_its_paragraph(parts):
    plain = Message("a", "t", None, "comment", None, None, "", *own_words("".join(parts), "markdown"))
    (masked,) = hide_names([plain], [], PSEUDONYMS)
    assert len(masked.quotes) == len(plain.quotes)
    for old, new in zip(plain.quotes, masked.quotes, strict=True):
        assert masked.text[: new.before].count("\n\n") == plain.text[: old.before].count("\n\n")
        assert new.before in (0, len(masked.text)) or masked.text[: new.before].endswith("\n\n")


def test_nothing_stored_holds_a_name_or_the_salt_and_only_an_addition_needs_that_salt(dump, tmp_path):
    out = tmp_path / "out"
    summary = argray.ingest(dump, out=out, **BOTH)
    assert summary["privacy"].items() >= {"salt": summary["config"]["salt"], "mask_mentions": True}.items()
    for secret in (SALT, "ann_lee", "bob-9", unsalted("Ann_Lee")):
        assert secret.encode() not in everything_in(out)
    more = [dump, write_lines(tmp_path / "more", [comment("b")])]
    for inputs, salt in ((dump, "another"), (more, "another"), (more, None)):
        with pytest.raises(argray.UserError, match="--salt") as refusal:
            argray.ingest(inputs, out=out, salt=salt)
        assert SALT not in str(refusal.value)
    assert argray.ingest(dump, out=out)["privacy"] == summary["privacy"]
    with pytest.raises(argray.UserError, match="the check value"):
        argray.ingest(dump, out=out, salt=summary["config"]["salt"])
    assert argray.ingest(dump, out=out, **BOTH)["kept"] == 2


def test_a_worker_gets_the_salt_and_a_log_does_not():
    settings = CorpusSettings(inputs=["x"], salt=SALT)
    assert pickle.loads(pickle.dumps(settings)).salt.get_secret_value() == SALT
    assert SALT not in f"{settings} {settings!r} {settings.model_dump()} {settings.model_dump_json()}"


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        (f"ingest dump --salt {SALT} --keep-authors", ""),
        (f"ingest dump --sallt={SALT}", ""),
        (f"train --salt {SALT}", ""),
        (f"--salt {SALT} ingest dump", ""),
        ("ingest dump --salt=", ""),
        *(
            ("ingest dump --config my.yaml", f"salt: {text}")
            for text in (f"[{SALT}]", f"'{SALT}", f"*{SALT}", f"!{SALT}", f"!{SALT}!x y", f"{SALT}: x")
        ),
    ],
)
def test_no_refusal_shows_the_salt(dump, tmp_path, monkeypatch, capsys, arguments, config):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.yaml").write_text(config)
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert SALT not in capsys.readouterr().err


def test_an_ingested_folder_keeps_its_privacy_and_is_not_passed_off_as_another(dump, tmp_path):
    hidden = argray.ingest(dump, out=tmp_path / "hidden", **BOTH)["privacy"]
    assert not argray.ingest(dump, out=tmp_path / "plain", mask_mentions=False)["privacy"]["mask_mentions"]
    assert argray.ingest(tmp_path / "hidden", out=tmp_path / "again")["privacy"] == hidden
    copied = shutil.copytree(tmp_path / "again" / "messages", tmp_path / "copied")
    assert Read(copied).messages == Read(copied, dump, **BOTH).messages == Read(dump, **BOTH).messages
    for source, asked in (
        ("plain", {"salt": SALT}),
        ("plain", {}),
        ("copied", {"salt": "x"}),
    ):
        with pytest.raises(argray.UserError, match=r"was ingested with .* and this run asks for"):
            Read(tmp_path / source, **asked)
    with pytest.raises(argray.UserError, match="from another key"):
        Read(copied, dump)
    with pytest.raises(argray.UserError, match="must hide names in one way"):
        Read(copied, tmp_path / "plain")
    with pytest.raises(argray.UserError, match="must hide names in one way"):
        Read(copied, dump, keep_authors=True)


def test_a_corpus_with_clear_names_is_hidden_like_any_input(dump, tmp_path):
    argray.ingest(dump, out=tmp_path / "clear", keep_authors=True)
    assert Read(tmp_path / "clear").messages == Read(dump).messages
    assert Read(tmp_path / "clear", keep_authors=True).by_id["t1_a"].author == "Ann_Lee"


def test_a_key_is_made_at_first_use_and_kept_from_others(dump, tmp_path, monkeypatch):
    authors = []
    for home in ("one", "two", "one"):
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / home))
        authors.append(Read(dump).by_id["t1_a"].author)
    assert authors[0] == authors[2] != authors[1]
    assert key_file() == tmp_path / "one/argray/key" and key_file().stat().st_mode & 0o077 == 0
    argray.ingest(dump, out=tmp_path / "out")
    assert key_file().read_bytes().strip() not in everything_in(tmp_path / "out")
    key_file().write_bytes(bytes(64))
    with pytest.raises(argray.UserError, match="key is damaged"):
        Read(dump)
    monkeypatch.setenv("ARGRAY_SALT", "")
    with pytest.raises(argray.UserError, match="ARGRAY_SALT is empty"):
        argray.ingest(dump, out=tmp_path / "empty")


def test_a_killed_run_leaves_no_name_and_ends_on_a_machine_with_another_key(dump, tmp_path, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ingestion.Addition, "catalogue", die)
        argray.ingest(dump, out=(out := tmp_path / "out"))
    (batch,) = out.rglob("*.records")
    with pytest.raises(OSError, match="encrypted"):
        pd.read_parquet(batch)
    assert b"ann_lee" not in everything_in(out)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "new"))
    argray.ingest(dump, out=out)
    assert_holds(out, Read(dump))


def test_ids_that_could_tell_an_author_are_replaced(tmp_path):
    ids = ["<1.ann@example.org>", "<2.bob@example.org>"]
    mail = write_csv(tmp_path / "mail.csv", rows("id parent_id text", (ids[0], "", "A"), (*ids[::-1], "B")))
    assert Read(mail).answers() == {"B": "A"} and "example" not in str(Read(mail).messages)
    assert sorted(Read(mail, keep_authors=True).by_id) == ids
    made = write_csv(
        tmp_path / "made.csv", rows("thread_id author text", ("t", "ann", "A"), ("t", "bob", "B"))
    )
    assert not Read(made).by_id.keys() & Read(made, keep_authors=True).by_id.keys()


def test_links_exports_and_the_report_hold_no_name(dump, tmp_path):
    out = tmp_path / "out"
    argray.score(dump, out=out, export=["csv", "jsonl", "convokit"], **BOTH)
    assert "quote" in set(pd.read_parquet(out / "links")["source"])
    for secret in (SALT, "ann_lee", "bob-9"):
        assert secret.encode() not in everything_in(out)
    assert "pseudonyms" in (out / "report.html").read_text()
    assert json.loads((out / "summary.json").read_text())["privacy"]["mask_mentions"]

"""Mailing lists: their parts and charsets, their authors, their threads, and what is nobody's words."""

import base64
import json
import re
from itertools import permutations

import pytest

from argray.corpus.read.inputs import find_inputs, pseudonyms_for
from argray.corpus.read.reading import read_records, with_threads
from argray.corpus.records import KEYS
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.regroup import place_loose, read_range, write_batches
from argray.corpus.tally import Tally
from argray.files import locate
from argray.tasks.pairs.data.mining import quoted_passages
from tests.corpus.forum import ANSWER, CLAIM, REJOINDER, Read, write_files

REPORTED = (
    "pipermail-scrubbed listserv-footer gmail-wrapped-attribution german-attribution outlook-danish "
    "supercite-quotes no-in-reply-to parent-off-list"
)


def mail(number, body, headers="", sender=None, subject="Re: Buses"):
    return (
        f"From x Mon Jan  1 00:00:00 2024\nFrom: {sender or f'u{number}@x.org'}\nSubject: {subject}\n"
        f"Date: {number} Jan 2024 00:00 +0000\nMessage-ID: <m{number}@x>\n"
        f"{headers and headers + chr(10)}\n{body}\n\n"
    )


def read(folder, *mails, **settings):
    return Read(write_files(folder, {"a.mbox": "".join(mails)}), **settings)


def multipart(kind, *parts):
    inside = "".join(f"--{kind}\nContent-Type: {headers}\n\n{body}\n" for headers, body in parts)
    return f"multipart/{kind}; boundary={kind}", f"{inside}--{kind}--"


@pytest.mark.parametrize("name", REPORTED.split())
def test_a_reported_file(real_data, name):
    rows = map(json.loads, (real_data / "reported/expected.jsonl").read_text("utf-8").splitlines())
    right = next(row for row in rows if row["file"] == f"{name}.mbox")
    for keep_authors in (False, True):
        found = Read(real_data / "reported" / right["file"], keep_authors=keep_authors)
        quotes = sum(len(quoted_passages(found.by_id[a], found.by_id[b])) for a, b in found.pairs)
        assert (len(found.messages), len(found.pairs), quotes) == (
            right["messages"],
            right["replies"],
            right["quotes"],
        )
        texts = "\n\n".join(message.text for message in found.messages)
        assert [text for text in right["present"] if text not in texts] == []
        assert [text for text in right["absent"] if text in texts] == []


@pytest.mark.parametrize(
    "content",
    [
        multipart("mixed", ("text/plain", "One."), ("image/png", "PNG"), ("text/plain", "Two.")),
        multipart("mixed", ("text/html", "<p>One.<p>Two."), ("text/plain", f"{'_' * 40}\nTown mailing list")),
        multipart("alternative", ("text/html", "<p>Other."), ("text/plain", "One.\n\nTwo.")),
        multipart("alternative", ("text/plain", " "), multipart("related", ("text/html", "<p>One.<p>Two."))),
        multipart("mixed", ("text/plain", "One.\n\nTwo."), ("message/rfc822", "From: a@x.org\n\nOther.")),
        multipart("mixed", ("text/plain", "One.\n\nTwo."), ("text/plain; name=log.txt", "Other.")),
        ("text/html", "<div>Hi Bo,</div><p>One.<p>Two.<p>Cheers,<br>Ann<blockquote>Other.</blockquote>"),
    ],
    ids=range(7),
)
def test_all_of_the_writers_parts_are_read(tmp_path, content):
    (message,) = read(tmp_path, mail(1, content[1], f"Content-Type: {content[0]}", subject="")).messages
    assert message.text == "One.\n\nTwo."


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "รถเมล์ฟรี"),
        ("ISO-8859-8-I", "iso8859-8", "אוטובוס חינם"),
        ("ks_c_5601-1987", "cp949", "무료 버스"),
        ("iso-8859-1", "cp1252", "It’s 2 €"),
        ("utf-7", "utf-7", "Bus für alle"),
        ("unknown-8bit", "utf-8", "Bus für alle"),
        ("base64", "utf-8", "Bus für alle"),
    ],
)
def test_a_charset_label_in_the_subject_and_the_body(tmp_path, label, codec, text):
    encoded = base64.b64encode(text.encode(codec)).decode()
    headers = f"Content-Type: text/plain; charset={label}\nContent-Transfer-Encoding: base64"
    (message,) = read(tmp_path, mail(1, encoded, headers, subject=f"=?{label}?B?{encoded}?=")).messages
    assert message.text == f"{text}\n\n{text}"


@pytest.mark.parametrize(
    ("sender", "headers", "author"),
    [
        ("=?utf-8?q?M=C3=BCller=2C_Hans?= <hans@x.org>", "", "hans@x.org"),
        ('"Lee, Ann"    Ann.Lee@X.ORG', "", "ann.lee@x.org"),
        ("ann at x.org (Ann (Town Hall))", "", "ann@x.org"),
        ("ann en x.org (Ann)", "", "ann@x.org"),
        ("Ann <ann [at] x [dot] org>", "", "ann@x.org"),
        ("ann(at)x.org (Ann)", "", "ann@x.org"),
        ("||@@ @end|ng |rom x@org (Lisa)", "", "lisa@x.org"),
        ("li@@ @ending from x@org (Lisa)", "", "lisa@x.org"),
        ("Bob via Dev <dev@x.org>", "Reply-To: Bob <bob@x.org>", "bob@x.org"),
        ("\"'Bob' via Dev\" <dev@x.org>", "Reply-To: Dev <dev@x.org>", "bob"),
        ("Bob <dev@x.org>", "List-Post: <mailto:dev@x.org>", "bob"),
        ("dev at x.org (Lisa Ray via Dev)", "", "lisa@x.org"),
    ],
)
def test_one_author_for_each_person(tmp_path, sender, headers, author):
    mails = mail(1, CLAIM, headers, sender), mail(2, ANSWER, sender="Lisa Ray <lisa@x.org>")
    assert read(tmp_path, *mails, keep_authors=True).by_id["<m1@x>"].author == author


@pytest.mark.parametrize(
    ("headers", "subject", "quoted", "parent"),
    [
        ('In-Reply-To: Message from Ann <u1@x.org> of "Monday" <m1@x>', "Other", "", "Buses"),
        ("In-Reply-To: Ann's message of Monday\nReferences: <m1@x>", "Other", "", "Buses"),
        ("In-Reply-To: <off@x>\nReferences: <m1@x> <m2@x> <off@x>", "Other", "", "Only"),
        ("In-Reply-To: <off@x>", "Buses", f"> {CLAIM}", "Buses"),
        ("", "AW: [town] Re[2]: buses", f">> {CLAIM}\n> {ANSWER}", "Only"),
        ("", "Buses", f"> {CLAIM[11:40]}", "Buses"),
        ("In-Reply-To: <off@x>", "Re: Trams", f"> {CLAIM}", None),
        ("In-Reply-To: <off@x>", "Re: Buses", "> Nobody on the list has written these words.", None),
    ],
)
def test_a_parent_that_the_headers_do_not_name_plainly(tmp_path, headers, subject, quoted, parent):
    found = read(
        tmp_path,
        mail(1, CLAIM, subject="Buses"),
        mail(2, ANSWER, "In-Reply-To: <m1@x>"),
        mail(3, f"{quoted}\n\n{REJOINDER}", headers, subject=subject),
        mail(4, CLAIM, subject="[town] Buses"),
    )
    assert found.answers()["Ours"] == parent


def test_stored_batches_give_the_same_threads_in_any_order(tmp_path):
    files = {
        "a.mbox": mail(1, CLAIM, sender="Ann Lee <ann@x.org>", subject="Buses"),
        "b.mbox": mail(2, f"> {CLAIM}\n\n{ANSWER}"),
        "c.mbox": mail(3, REJOINDER, "References: <m2@x> <off@x>", "Ann Lee via Town <town@x.org>"),
    }
    settings = CorpusSettings(inputs=[str(write_files(tmp_path / "in", files))], keep_authors=True)
    inputs = find_inputs(settings).files
    pseudonyms, records, loose = pseudonyms_for(settings, inputs), [], []
    for file in inputs:
        records += (found := list(read_records(file.path, settings, pseudonyms, Tally())))
        folder = locate(tmp_path / file.path.stem)
        loose += (folder / name for name in write_batches(found, folder, pseudonyms.file_key)[1])
    expected = with_threads(records)
    assert [
        (record.thread_id, record.parent_id, record.parent_source, record.author) for record in expected
    ] == [
        ("<m1@x>", None, None, "ann@x.org"),
        ("<m1@x>", "<m1@x>", "quote", "u2@x.org"),
        ("<m1@x>", "<m2@x>", None, "ann@x.org"),
    ]
    for order in permutations(loose):
        placed = place_loose(order, [], locate(tmp_path / "placed"), pseudonyms.file_key)
        assert (
            sorted(read_range([(path, 0) for path in placed], 0, KEYS - 1, pseudonyms.file_key)) == expected
        )


def test_a_footer_in_any_language_is_known_by_being_on_most_mails(tmp_path):
    footer = "\n\nTämä viesti tuli listalta, jolta voit poistua\ntäällä: https://x.org/pois/{0} (viesti {0})"
    texts = (CLAIM, ANSWER, f"{REJOINDER}\n\nSee the figures for it at https://x.org/figures")
    found = read(tmp_path, *(mail(n, text + footer.format(n), subject="") for n, text in enumerate(texts, 1)))
    assert sorted(message.text for message in found.messages) == sorted(texts)


def test_a_last_sentence_that_most_mails_share_is_no_footer(tmp_path):
    texts = [f"{text}\n\nI support the proposal as it is written." for text in (CLAIM, ANSWER, REJOINDER)]
    found = read(tmp_path, *(mail(n, text, subject="") for n, text in enumerate(texts, 1)))
    assert sorted(message.text for message in found.messages) == sorted(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("As Zqann Zqlee showed, and Zqlee knows.", "As @ANN showed, and @ANN knows."),
        ("Ask Mark Stone or Zqann, and mark the stone.", "Ask @# or @ANN, and mark the stone."),
        ("Call (555) 010-0199, or fax: 030/123 4567.", "Call @#, or fax: @#."),
        ("Write to <bus using x.org> about it.", "Write to <@#> about it."),
        ("Dear Q-devel,\n\nQ-devel and our Prof agree.", "Q-devel and our Prof agree."),
        ("Use @echo and x[1]@zqslot, @zqc.", "Use @echo and x[1]@zqslot, @#."),
    ],
)
def test_masking_knows_the_lists_other_authors_and_its_own_terms(tmp_path, text, expected):
    found = read(
        tmp_path,
        mail(1, CLAIM, sender='"Zqlee, Zqann" <a@x.org>', subject=""),
        mail(2, ANSWER, sender="Mark Stone <m@x.org>", subject=""),
        mail(3, text, sender="Prof Zqb <b@x.org>", subject=""),
    )
    ann, _, masked = sorted(found.messages, key=lambda message: message.created)
    assert re.sub("[0-9a-f]{16}", "#", masked.text.replace(ann.author, "ANN")) == expected


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
@pytest.mark.parametrize("separator", ["From x Mon Jan  1 00:00:00 2024", "From ", "From - "])
def test_an_mbox_with_other_line_ends_and_separators(tmp_path, line_end, separator):
    text = mail(1, CLAIM) + mail(2, f"> {CLAIM}\n\n{ANSWER}", "In-Reply-To: <m1@x>")
    saved = re.sub(r"(?m)^From x.*", separator, text).replace("\n", line_end)
    found = read(tmp_path / "saved", saved)
    assert len(found.pairs) == 1 and found.messages == read(tmp_path / "clean", text).messages


@pytest.mark.parametrize(
    ("headers", "body", "expected"),
    [
        (
            "",
            "Town\n\nFares\n\nBath Spa\n\n120\n\nSo it varies.",
            "Town\nFares\nBath Spa\n120\n\nSo it varies.",
        ),
        ("", "No.\n\nNever.\n\nWhy?\n\nIt costs.", "No.\n\nNever.\n\nWhy?\n\nIt costs."),
        (
            "",
            "https://a.org/1\n\nhttps://a.org/2\n\nRead them.",
            "https://a.org/1\nhttps://a.org/2\n\nRead them.",
        ),
        ("", f"{ANSWER}\n\nGet Outlook for iOS<https://aka.ms/o0ukef>", ANSWER),
        (
            "Content-Type: text/html",
            "<table><tr><td>\n<p>Town</p>\n</td><td><p>Fares</p></td><tr><td><p>Bath</p><td><p>120</table>",
            "Town; Fares\nBath; 120",
        ),
    ],
)
def test_a_pasted_table_or_list_is_one_paragraph(tmp_path, headers, body, expected):
    assert read(tmp_path, mail(1, body, headers, subject="Buses")).messages[0].text == f"Buses\n\n{expected}"


@pytest.mark.parametrize(
    "body",
    [
        f"{ANSWER}\n\n---- On Mon, 01 Jan 2024 10:01:00 +0000 Ann Lee <u1@x.org> wrote ----\n\n{CLAIM}",
        f"{ANSWER}\n\nSent with Proton Mail secure email.\n\n------- Original Message -------\n"
        f"On Monday, January 1st, 2024 at 10:01, Ann Lee <u1@x.org> wrote:\n\n> {CLAIM}",
        f"{ANSWER}\n\nAnn Lee <u1@x.org>\nSent by: town@x.org\n01/01/2024 10:01 AM\n\n"
        f"To\ntown@x.org\ncc\n\nSubject\n[town] Buses\n\n{CLAIM}",
        f"CAUTION: This email originated from outside of the\nuniversity.\n{ANSWER}\n\n> {CLAIM}",
        f"> {CLAIM}\n\n{ANSWER}\n\nよろしくお願いします。",
    ],
    ids=["Zoho", "Proton", "Lotus Notes", "a gateway's warning", "a Japanese closing"],
)
def test_what_a_client_adds_is_cut(tmp_path, body):
    found = read(tmp_path, mail(1, CLAIM), mail(2, body, "In-Reply-To: <m1@x>"))
    (reply,) = (message for message in found.messages if message.parent_id)
    assert (reply.text, [quote.text for quote in reply.quotes]) == (ANSWER, [CLAIM])

import json

import pytest

from argray.codebook import Code, Codebook
from argray.errors import UserError

BOOK = """\
concession:
  question: Does the paragraph grant a point?
  answers:
    yes: It accepts part of it, naïvely or not.
    no: It accepts none.
heat:
  question: >
    How heated
    is it?
  answers: [-1, 0, 1, 010, null, true]
"""


@pytest.fixture
def read(tmp_path):
    def read(content, *more):
        (tmp_path / "book.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return Codebook.read(tmp_path / "book.yaml", *more)

    return read


def test_every_value_stays_text_in_the_files_order(read):
    book = read(BOOK)
    assert list(book) == ["concession", "heat"]
    assert book["concession"].answers == {
        "yes": "It accepts part of it, naïvely or not.",
        "no": "It accepts none.",
    }
    assert book["heat"].question == "How heated is it?"
    assert list(book["heat"].answers) == ["-1", "0", "1", "010", "null", "true"]
    assert Codebook.from_dict(json.loads(json.dumps(book.as_dict()))) == book


def test_the_digest_follows_the_wording_and_not_how_the_file_was_saved(read):
    first, second = BOOK.split("heat:")
    digest = read(BOOK).digest
    assert read(f"# Mine\nheat:{second}\n{first}").digest == digest
    assert read(BOOK.replace("    yes:", "  - yes:").replace("    no:", "  - no:")).digest == digest
    for encoding in ("utf-8-sig", "utf-16", "cp1252", "utf-8"):
        assert read(BOOK.replace("\n", "\r\n").encode(encoding), "cp1252").digest == digest
    assert read(BOOK.replace("ï", "i\u0308")).digest == digest
    assert read(BOOK.replace("accepts none", "rejects all")).digest != digest


def test_a_typed_answer_is_found_as_a_spreadsheet_saved_it():
    code = Code("?", dict.fromkeys(["true", "+1", "-1", "0.5", "10", "Not sure"], ""))
    typed = ["TRUE", "1", "'−1", "0,50", "10.0", " not  sure.", "2", ""]
    assert list(map(code.answer_for, typed)) == [*code.answers, None, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: the codebook has no code"),
        ("- a\n- b", "line 1: expected codes"),
        ("question: Why?\nanswers: [a, b]", "line 1: question needs a question and answers"),
        (BOOK.replace("heat", "Concession"), "line 6: Concession is given twice as a code"),
        (BOOK.replace("heat", "Stance"), "line 6: a code cannot be called Stance"),
        (BOOK.replace("heat", "=heat"), "line 6: a code cannot be called =heat"),
        (BOOK.replace("    no:", "    Yes:"), "line 5: Yes is given twice as an answer of concession"),
        (BOOK.replace("010", "01"), "line 10: 01 is given twice"),
        (BOOK.replace("    no: It accepts none.\n", ""), "line 4: concession needs at least two answers"),
        (BOOK.replace("question: Does", "qestion: Does"), "line 2: concession has a field qestion"),
        (BOOK.replace("Does the paragraph grant a point?", ""), "line 1: concession has no question"),
        (BOOK.partition("  answers: [")[0], "line 6: heat has no answers"),
        (BOOK.replace("[-1", "a, -1"), "line 10: the answers of heat must be lines"),
        (BOOK.replace("It accepts none.", "[none]"), "line 5: the meaning of no must be one text"),
        (BOOK.replace("It accepts none.", "Say: none"), "line 5: mapping values .* quotation marks"),
        (BOOK.replace("    no:", '    "":'), "line 5: an answer of concession needs a name"),
        (BOOK.encode("cp1252"), "line 4: not UTF-8"),
        ("a_b: {question: q, answers: [c, d]}\na: {question: q, answers: [b_c, d]}", "line 2: .*share_a_b_c"),
    ],
)
def test_a_bad_codebook_gets_its_line_and_cause(read, content, message):
    with pytest.raises(UserError, match=f"book.yaml, {message}"):
        read(content)


def test_a_missing_codebook_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.yaml"):
        Codebook.read(tmp_path / "absent.yaml")

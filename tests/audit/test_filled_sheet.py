import pytest

from argray import UserError
from argray.audit.exchange import Comment, LinkToLabel, Parent
from argray.audit.filled_sheet import read_labels, sentence_numbers
from argray.audit.labels import Label
from argray.audit.scored import ScoredLinks
from argray.audit.sheet import own_cells, sheet
from argray.files import locate
from tests.audit.corpus import filled, read_sheet, write_sheet


@pytest.fixture(scope="module")
def corpus(scored):
    return ScoredLinks.at(scored)


@pytest.fixture
def rows(corpus, tmp_path):
    (tmp_path / "sample.csv").write_bytes(sheet(corpus.exchanges(corpus.links.index[:6])))
    return filled(read_sheet(tmp_path / "sample.csv"))


@pytest.fixture
def read(corpus, tmp_path):
    def labels(rows, **saved):
        path = locate(write_sheet(tmp_path / "f.csv", rows, **saved))
        found = read_labels(path, corpus, saved.get("encoding", "utf-8"), print, {}).labels
        return {link: label._replace(exchange=label.exchange.check) for link, label in found.items()}

    return labels


@pytest.mark.parametrize(
    ("typed", "numbers"),
    {
        "2": (2,),
        "2.0": (2,),
        "2,00": (2,),
        "3 1": (3, 1),
        "1,2": (1, 2),
        "1.2": (1, 2),
        "1.20": (1, 2),
        "1.1": (1, 10),
        "1,1": (1, 10),
        "3.10": (3, 10),
        "1, 2; 12": (1, 2, 12),
        "[4] and [5]": (4, 5),
        "2-4": (2, 3, 4),
    }.items(),
)
def test_sentence_numbers_are_read_as_they_were_meant(typed, numbers):
    assert sentence_numbers(typed, 12, print) == numbers


def test_a_number_that_may_have_lost_a_zero_is_warned_of():
    said = []
    assert sentence_numbers("1.2", 19, said.append) == (1, 2) and not said
    assert sentence_numbers("1.2", 20, said.append) == (1, 2) and "1,20" in said[0]


@pytest.mark.parametrize(
    "saved",
    [
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"encoding": "utf-8-sig"},
    ],
)
def test_any_spreadsheets_file_gives_the_same_labels(rows, read, saved):
    def resaved(row):
        target = f"{row['target']}.0" if row["target"].isdigit() else " WHOLE"
        row = row | {"id": row["id"].lstrip("'"), "target": target, "stance": row["stance"].title() + " "}
        return {name.upper(): cell for name, cell in reversed(row.items())} | {"Notes": "hm"}

    assert len(clean := read(rows)) == 6
    assert read(list(map(resaved, reversed(rows))), **saved) == clean
    assert read([{name: row[name] for name in ("id", "target", "stance")} for row in rows], **saved) == clean


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"target": "13"}, "no sentence 13: it has 12"),
        ({"target": "02-Jan"}, "date"),
        ({"target": "01.02.2026"}, "date"),
        ({"target": "yes"}, "whole or none"),
        ({"main": "0"}, "no sentence 0"),
        ({"stance": "maybe"}, "agree, disagree, neutral"),
        ({"id": "t9/c9@0"}, "no link 't9/c9@0'"),
        ({"reply": "The words of some other row."}, "sorted without"),
        ({"target": "2", "parent": "[2] Once a different sentence stood here."}, "has changed"),
    ],
)
def test_a_bad_cell_is_named_with_its_line(rows, read, change, cause):
    with pytest.raises(UserError, match=f"f.csv, line 2: .*{cause}"):
        read([rows[0] | change])


def test_what_is_no_filled_sheet_is_refused(rows, read, corpus, tmp_path):
    with pytest.raises(UserError, match="no row has a target"):
        read([rows[0] | {"target": "", "stance": ""}])
    with pytest.raises(UserError, match="another label"):
        read([rows[0] | {"target": "1"}, rows[0] | {"target": "3"}])
    (tmp_path / "f.xlsx").write_bytes(b"PK\x03\x04...")
    with pytest.raises(UserError, match="Save its sheet as CSV"):
        read_labels(locate(tmp_path / "f.xlsx"), corpus, "utf-8", print, {})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_sheet_in_another_encoding_needs_its_flag(rows, corpus, tmp_path, encoding):
    path = locate(write_sheet(tmp_path / "f.csv", [row | {"notes": "déjà"} for row in rows], encoding))
    with pytest.raises(UserError, match=r"not UTF-8 .*--encoding"):
        read_labels(path, corpus, "utf-8", print, {})


def test_none_is_neutral_only_where_stances_were_given(rows, read):
    nothing = rows[0] | {"target": "none", "stance": ""}
    assert next(iter(read([nothing, *rows[1:]]).values())).stance == "neutral"
    assert not any(each.stance for each in read([nothing, rows[1] | {"stance": ""}]).values())


@pytest.mark.parametrize(
    ("label", "right"),
    [
        (("sentence", (2, 3), None), {2, 3}),
        (("sentence", (2,), 2), {2, "message"}),
        (("message", (), None), {1, "message"}),
        (("message", (), 2), {2, "message"}),
        (("sentence", (1,), None), {1, "message"}),
        (("sentence", (1,), 2), {1}),
        (("message", (), 1), {1, "message"}),
        (("none", (), 1), {"none"}),
    ],
)
def test_the_mark(corpus, label, right):
    (exchange,) = corpus.exchanges(corpus.links.index[:1])
    accepts = Label(exchange, *label, None).accepts
    accepted = {n for n, span in enumerate(exchange.parent.spans, 1) if accepts("sentence", [span])}
    assert accepted | {scope for scope in ("message", "none") if accepts(scope, [(0, 5)])} == right


def test_a_cell_fits_a_spreadsheet():
    text = "🚗" * 20_000
    parent = own_cells(
        LinkToLabel("a", "t", Parent("post", text, [(0, len(text))]), Comment("No.", []), (0, 3))
    )[1]
    assert 30_000 < len(parent.encode("utf-16-le")) // 2 < 32_767

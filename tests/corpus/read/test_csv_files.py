import pytest
from upath import UPath

from argray.corpus.read.csv_files import read_rows
from argray.errors import UserError

ROWS = [{"id": "007", "the_text": 'One, "two";\nthree'}, {"id": "2", "the_text": "N/A"}]
CLEAN = 'id,the_text\n007,"One, ""two"";\nthree"\n2,N/A\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return list(read_rows(UPath(tmp_path / "a.csv"), ["id", "the_text"], ["absent"]))

    return read


def test_a_row_has_the_line_where_it_starts(read):
    assert read(CLEAN) == [(2, ROWS[0]), (4, ROWS[1])]


@pytest.mark.parametrize(
    "text",
    [
        'id;the_text\n007;"One, ""two"";\nthree"\n2;N/A',
        'id\tthe_text\n007\t"One, ""two"";\nthree"\n2\tN/A\n',
        'id, the_text\n007, "One, ""two"";\nthree"\n2, N/A\n',
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("id,the_text", '" ID ","The Text"'),
        CLEAN.replace("2,", "\n,\n , \n2,") + ",\n",
        CLEAN.replace("2,", "id,the_text\n2,"),
        CLEAN.replace("N/A", "N/A,,"),
        "Export of the forum, by id\n,\n" + CLEAN,
        "sep=,\n" + CLEAN,
    ],
    ids=range(12),
)
def test_the_same_rows_as_a_clean_file(read, text):
    assert [row for _, row in read(text)] == ROWS


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_lone_carriage_return_in_a_cell_ends_no_row(read, end, delimiter):
    text = "id,the_text\n1,One.\rTwo.\n2,Three.\n".replace("\n", end).replace(",", delimiter)
    assert [(line, row["the_text"]) for line, row in read(text)] == [(2, "One.\nTwo."), (3, "Three.")]


@pytest.mark.parametrize("cell", ['"No" is my answer', '"Unclosed'])
def test_tsv_in_which_nothing_is_quoted(read, cell):
    assert [row["the_text"] for _, row in read(f'id\tthe_text\n1\t{cell}\n2\tsix feet 2"\n')] == [
        cell,
        'six feet 2"',
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,body\n1,A\n", "line 1: no column called the_text.*'id, body'"),
        ("id,the_text,ID\n1,A,2\n", "line 1: two columns are called id"),
        (CLEAN + "3,one, two\n", "line 5: 3 cell"),
        (CLEAN + "3\n", "line 5: 1 cell"),
        (CLEAN + '3,"never closed\n4,x\n', "line 5: a cell that opens with a quotation mark"),
    ],
)
def test_cells_are_never_shifted(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)

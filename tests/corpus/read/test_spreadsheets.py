"""Tables as R writes them, and workbooks."""

import zipfile

import pytest

from argray.errors import UserError
from tests.corpus.forum import Read, write_files

CLEAN = 'id,parent_id,text\n100000,,"A ""bus"" is late"\n15000000,100000,NA\n7,15000000,C\n8,7,\n'
FROM_R = {
    "write.csv": '"","id","parent_id","text"\n"1",1e+05,NA,"A ""bus"" is late"\n"2",1.5e+07,1e+05,"NA"\n'
    '"3",7,1.5e+07,"C"\n"4",8,7,NA\n',
    "write.csv2": '"";"id";"parent_id";"text"\n"1";1e+05;NA;"A ""bus"" is late"\n"2";1,5e+07;1e+05;"NA"\n'
    '"3";7;1,5e+07;"C"\n"4";8;7;NA\n',
    "write.table": '"id" "parent_id" "text"\n"1" 1e+05 NA "A \\"bus\\" is late"\n"2" 1.5e+07 1e+05 "NA"\n'
    '"3" 7 1.5e+07 "C"\n"4" 8 7 NA\n',
    "write.table with tabs": '"id"\t"parent_id"\t"text"\n1e+05\tNA\t"A \\"bus\\" is late"\n'
    '1.5e+07\t1e+05\t"NA"\n7\t1.5e+07\t"C"\n8\t7\tNA\n',
}
CELLS = [
    ["id", "parent_id", "text"],
    [100000, None, 'A "bus" is late'],
    [15000000, 100000, "NA"],
    [7, 15000000, "C"],
    [8, 7, None],
]


def write_workbook(path, sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets
    )
    top = f'<Relationship Id="w" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{top}</Relationships>")
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, table in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in table)
            book.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
    return path


@pytest.fixture
def clean(tmp_path):
    return Read(write_files(tmp_path, {"clean.csv": CLEAN}))


@pytest.mark.parametrize("writer", FROM_R)
def test_a_table_from_r(tmp_path, clean, writer):
    found = Read(write_files(tmp_path, {"a.txt": FROM_R[writer]}) / "a.txt")
    assert (found.messages, found.dropped) == (clean.messages, {"empty": 1})


def test_a_workbook_gives_what_its_csv_does(tmp_path, clean):
    sheets = {"Notes": [["Saved in June"]], "Data": [["Our forum"], *CELLS]}
    found = Read(write_workbook(tmp_path / "a.xlsx", sheets))
    assert (found.messages, found.counts) == (clean.messages, clean.counts)


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"Posts": [["id", "title"], [1, "A"]], "Replies": CELLS}, "tables on the sheets Posts, Replies"),
        ({"Data": [*CELLS, [1234567890123450000, 7, "D"]]}, "line 6: id .* lost its last digits"),
    ],
)
def test_nothing_in_a_workbook_is_lost_in_silence(tmp_path, sheets, message):
    with pytest.raises(UserError, match=message):
        Read(write_workbook(tmp_path / "a.xlsx", sheets))


def test_a_workbook_cut_short(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", {"Data": CELLS})
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match="damaged workbook"):
        Read(path)

import pytest

from argray.files import PAGE_FILES, locate, names_in, write_bytes
from argray.report.pieces import store
from argray.report.pieces.sorting import SortedRows
from argray.report.score import write_score_report


@pytest.fixture(params=["disk", "object store"])
def folder(request, scored, tmp_path, monkeypatch):
    """A scored folder whose page is too large for one file, and its summary."""
    monkeypatch.setattr(store, "INLINE_BYTES", 0)
    source, summary = scored
    if request.param == "disk":
        return scored
    out = locate(f"memory://{tmp_path.name}")
    for file in source.glob("*/*.parquet"):
        write_bytes(out / file.parent.name / file.name, file.read_bytes())
    return out, summary


def stored(out):
    return {name: (out / PAGE_FILES / name).read_bytes() for name in names_in(out / PAGE_FILES)}


def test_a_rerun_writes_only_the_pieces_that_are_missing_or_cut(folder, monkeypatch):
    out, written = folder[0], []
    write_score_report(*folder)
    whole = stored(out)
    missing, cut, *others = sorted(whole)
    (out / PAGE_FILES / missing).unlink()
    (out / PAGE_FILES / cut).write_bytes(b"piece(")
    monkeypatch.setattr(
        store, "write_bytes", lambda *given: (written.append(given[0].name), write_bytes(*given))
    )
    write_score_report(*folder)
    assert sorted(written) == [missing, cut] and stored(out) == whole and others


def test_a_text_that_left_the_tables_leaves_the_pieces_and_the_users_files_stay(folder, monkeypatch):
    out = folder[0]
    write_score_report(*folder)
    assert b"homework" in b"".join(stored(out).values())
    write_bytes(out / PAGE_FILES / "notes.js", b"mine")
    write_bytes(out / PAGE_FILES / f".{'a' * 16}.js.{'b' * 32}", b"Homework, in a killed run's draft")
    (out / "messages" / "r000-00001.parquet").unlink()
    write_score_report(*folder)
    assert b"homework" not in b"".join(stored(out).values()).lower()
    monkeypatch.setattr(store, "INLINE_BYTES", 10**6)
    write_score_report(*folder)
    assert stored(out) == {"notes.js": b"mine"} and "Ghent" in (out / "report.html").read_text("utf-8")


def test_rows_come_back_sorted_and_equal_keys_keep_their_order(tmp_path):
    rows, added = SortedRows(tmp_path / "rows"), [(n * 7919 % 101, {"at": n}) for n in range(1500)]
    for start in range(0, 2100, 700):
        rows.add(added[start : start + 700])
    assert list(rows) == sorted(added, key=lambda row: row[0])

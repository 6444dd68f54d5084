import json
import shutil

import pandas as pd
import pytest

import argray
from argray.config import COMMANDS
from argray.files import locate, remove, write_bytes
from argray.runtime.out_folder import open_folder
from argray.runtime.run_record import NAMES
from argray.settings import RunSettings
from tests.corpus.forum import FORUM, as_rows, write_csv, write_lines


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def enter(out, command="score", **settings):
    with open_folder(command, RunSettings(out=out, **settings), {}) as folder:
        put(folder.path / "_work" / "result")


def test_every_command_lists_its_names():
    assert set(NAMES) == {command.split()[0] for command in COMMANDS} - {"demo"}


@pytest.mark.parametrize("command", NAMES)
def test_no_command_takes_a_name_that_is_in_use(command, tmp_path):
    for number, name in enumerate([*NAMES[command], "_work/scratch/notes", "_work/notes"]):
        out = tmp_path / str(number)
        put(out / name if "." in name else out / name / "notes.txt")
        before = snapshot(out)
        with pytest.raises(argray.UserError, match=f"already holds {name.split('/')[0]}"):
            enter(out, command)
        assert snapshot(out) == before


@pytest.mark.parametrize("text", ['{"name": "another tool"}', "[1]", "", "{", '{"format_version": "x"}'])
def test_another_programs_run_json_is_left_alone(text, tmp_path):
    put(tmp_path / "run.json", text)
    with pytest.raises(argray.UserError, match=r"already holds run\.json"):
        enter(tmp_path)
    assert snapshot(tmp_path) == {tmp_path / "run.json": text.encode()}


def test_a_setting_that_was_not_recorded_is_not_taken_for_todays_default(tmp_path):
    enter(tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    del record["settings"]["seed"]
    (tmp_path / "run.json").write_text(json.dumps(record))
    with pytest.raises(argray.UserError, match="--seed was 'not recorded' and is now 0"):
        enter(tmp_path)


def test_an_input_called_like_an_export_is_never_overwritten(tmp_path):
    source = write_csv(put(tmp_path / "export" / "messages.csv"), as_rows(FORUM))
    mine = snapshot(tmp_path / "export")
    argray.score(source, out=tmp_path)
    with pytest.raises(argray.UserError, match=r"already holds export/messages\.csv"):
        argray.score(source, out=tmp_path, export="csv")
    assert snapshot(tmp_path / "export") == mine
    argray.score(source, out=tmp_path, export="jsonl")
    assert mine.items() < snapshot(tmp_path / "export").items()


def test_an_export_is_renewed_and_is_no_input_of_its_own_folder(tmp_path):
    files, out = [write_lines(tmp_path / f"part{n}", FORUM[n::2]) for n in range(2)], tmp_path / "out"
    argray.score(files[:1], out=out, export="csv")
    summary = argray.score(files, out=out)
    assert len(pd.read_csv(out / "export" / "messages.csv")) == summary["kept"] == 6
    with pytest.raises(argray.UserError, match="both an input and a result"):
        argray.score([*files, out / "export" / "messages.csv"], out=out)


def test_a_corpus_that_lost_a_part_is_not_called_done(tmp_path):
    dump, out = write_lines(tmp_path / "dump", FORUM), tmp_path / "out"
    argray.ingest(dump, out=out)
    shutil.rmtree(out / "messages")
    assert argray.ingest(dump, out=out)["kept"] == len(pd.read_parquet(out / "messages")) == 6
    shutil.rmtree(out / "_work")
    with pytest.raises(argray.UserError, match="_work has lost its record"):
        argray.ingest(dump, out=out)


def test_links_that_outlive_their_corpus_are_not_taken_for_anothers(tmp_path):
    files, out = [write_lines(tmp_path / f"part{n}", FORUM[n::2]) for n in range(2)], tmp_path / "out"
    argray.score(files[0], out=out)
    for lost in ("messages", "_work"):
        shutil.rmtree(out / lost)
    with pytest.raises(argray.UserError, match="_work has lost its record"):
        argray.score(files[1], out=out)


def test_a_redo_and_an_export_pass_over_the_users_own_files(tmp_path):
    dump, out = write_lines(tmp_path / "dump", FORUM), tmp_path / "out"
    argray.score(dump, out=out)
    mine = [put(out / name) for name in ("links/notes.txt", "arguments/mine.parquet")]
    summary = argray.score(dump, out=out, pooling="cls", redo=True, export="convokit")
    assert "links" in summary["stage_seconds"]
    assert [path.read_text() for path in mine] == ["mine", "mine"]


def test_a_pattern_finds_inputs_that_lie_in_the_folder(tmp_path):
    write_lines(tmp_path / "dump.jsonl", FORUM)
    for _ in range(2):
        assert argray.ingest(tmp_path / "*.jsonl", out=tmp_path)["kept"] == 6


def test_inputs_hidden_among_results_are_not_passed_over_in_silence(tmp_path, capsys):
    (tmp_path / "may").mkdir()
    argray.ingest(write_lines(tmp_path / "may" / "dump", FORUM[::2]), out=tmp_path / "may")
    write_lines(tmp_path / "dump", FORUM[1::2])
    for _ in range(2):
        assert argray.ingest(tmp_path, out=tmp_path / "out")["noted"]["skipped_files"] == 1
    assert f"Passed over {tmp_path / 'may'} holds a run's results" in capsys.readouterr().err


def test_an_address_with_brackets_never_deletes_its_neighbours(tmp_path):
    store = locate(f"memory://{tmp_path.name}")
    files = [store / name / "links" / "rows" for name in ("run1", "run[1]")]
    for file in files:
        write_bytes(file, b"")
    remove(files[1].parent)
    assert [file.exists() for file in files] == [True, False]


def test_the_demo_keeps_off_the_users_index_page(tmp_path):
    put(tmp_path / "index.html")
    with pytest.raises(argray.UserError, match=r"index\.html"):
        argray.demo(out=tmp_path)
    assert snapshot(tmp_path) == {tmp_path / "index.html": b"mine"}

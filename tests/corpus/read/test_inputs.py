import json

import pytest

from argray.errors import UserError
from tests.corpus.forum import FORUM, Read, write_lines

OURS = {"format_version": 1, "command": "ingest", "settings": {}, "contents": {}}


@pytest.mark.parametrize("name", ["run.json", "summary.json"])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{cut",
        b"\xff\xfe",
        b"3",
        b"[1]",
        b'{"id": 1, "text": "a"}',
        b'{"format_version": 7}',
        b"[" * 9999,
    ],
    ids=lambda content: repr(content[:20]),
)
def test_another_programs_record_hides_and_breaks_nothing(tmp_path, name, content):
    for folder, items in ((tmp_path, FORUM[:4]), (tmp_path / "below", FORUM[4:])):
        write_lines(folder / "messages" / "dump", items)
        (folder / name).write_bytes(content)
    assert Read(tmp_path).counts["read"] == len(FORUM)


def test_a_forum_file_or_a_folder_may_be_called_run_json(tmp_path):
    write_lines(tmp_path / "run.json" / "run.json", FORUM)
    assert Read(tmp_path).counts["read"] == len(FORUM)


def test_our_own_results_are_no_input_unless_named_and_a_later_version_is_refused(tmp_path):
    write_lines(tmp_path / "dump", FORUM[:4])
    write_lines(tmp_path / "result" / "export" / "dump", FORUM[4:])
    (tmp_path / "result" / "run.json").write_text(json.dumps(OURS | {"format_version": 99}))
    assert Read(tmp_path).counts["read"] == 4
    with pytest.raises(UserError, match="format version 99"):
        Read(tmp_path / "result")

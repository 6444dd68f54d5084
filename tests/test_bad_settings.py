"""Whatever the flags and the config hold, `ingest` gives a result or one line and status 2."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import argray
from argray.cli import main
from argray.commands import ingest
from argray.config import COMMANDS, IngestConfig
from argray.config_file import read_config
from argray.settings import flag
from tests.corpus.forum import FORUM, as_rows, write_csv

# No colon, dot or leading slash: a drawn path stays in the test's own folder.
PATHS = st.text("~x9/*[]\0é -", max_size=5).filter(lambda path: not path.startswith("/")) | st.just("x" * 300)
_ODD = """0 -1 0.5 1e999 nan 99999999999999999999999 true ~ null [] [~] [[a]] {a:} [a &a *a ! !!int %d %%
%Q days none 2024-13-45 2023-01-01 0001-01-01 0001-01-01T00:00+05:00 9999-12-31T23:59-05:00 utf-16
utf-7 idna punycode hex undefined unicode_escape id text author r/ "\\ud83d" "\\Uffffffff" \ud83d \0"""
ODD = ["", *_ODD.split()]
VALUES = st.sampled_from(ODD) | st.text(max_size=6)
NAMES = sorted(IngestConfig.model_fields.keys() - {"inputs", "out"})
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(ingest, "has_cluster", lambda: False)
    write_csv(tmp_path / "forum.csv", as_rows(FORUM))


def ends_well(*arguments):
    shutil.rmtree("out", ignore_errors=True)
    with pytest.raises(SystemExit) as leaving:
        main(["ingest", *arguments])
    assert leaving.value.code in (0, 2)


def configured(text, **more):
    Path("my.yaml").write_text(text)
    return argray.ingest("forum.csv", config="my.yaml", out="out", **more)


@pytest.mark.parametrize("name", ["encoding", "date_format", "subreddit", "id_column", "until"])
def test_odd_values_of_the_settings_that_readers_act_on(name):
    write_csv(Path("forum.csv"), [row | {"subreddit": "r"} for row in as_rows(FORUM[:2])])
    for value in ODD:
        ends_well("forum.csv", "--out=out", f"{flag(name)}={value}")


@in_one_folder
@given(st.dictionaries(st.sampled_from(NAMES), VALUES, min_size=1, max_size=2))
@example({"since": "0001-01-01T00:00+05:00"})
def test_any_flags(values):
    ends_well("forum.csv", "--out=out", *(f"{flag(name)}={value}" for name, value in values.items()))


@in_one_folder
@given(st.lists(st.tuples(st.sampled_from(NAMES) | VALUES, VALUES), max_size=2))
@example([("since", "2024-13-45")])
@example([("seed", '"\\Uffffffff"')])
def test_any_config(lines):
    Path("my.yaml").write_bytes("".join(f"{key}: {value}\n" for key, value in lines).encode(errors="replace"))
    ends_well("forum.csv", "--out=out", "--config=my.yaml")


@in_one_folder
@given(st.sampled_from(["{}", "--out={}", "--config={}"]), PATHS)
@example("--out={}", "~nobody9/x")
@example("{}", "9**")
def test_any_path(place, path):
    ends_well("forum.csv", "--out=out", place.format(path))


@pytest.mark.parametrize("command", COMMANDS)
def test_any_value_of_any_setting_is_taken_or_refused(command):
    config = COMMANDS[command]
    required = {name: "x" for name, field in config.model_fields.items() if field.is_required()}
    for name in config.model_fields:
        for value in [*ODD, None, [None], [[]], {"a": None}, b"x"]:
            try:
                json.dumps(config.parse(required | {name: value}).affecting_results())
            except argray.UserError as error:
                assert "\n" not in str(error)


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    Path("forum.csv").rename("~x.csv")
    assert argray.ingest("~x.csv", out="~nobody9/x")["kept"] == 6
    assert Path("~nobody9/x/summary.json").exists()
    assert argray.ingest("~/~x.csv", out="~/out")["out"] == str(Path("out").resolve())


def test_an_empty_input_is_not_the_current_folder():
    with pytest.raises(argray.UserError, match="'' names no file"):
        argray.ingest("", out="out")


def test_a_key_left_empty_names_nothing():
    summary = configured("bots:\nsubreddit:\nsince:\n")
    assert (summary["config"]["bots"], summary["config"]["subreddit"], summary["kept"]) == ([], [], 7)


def test_values_are_read_as_a_flag_would_be():
    Path("my.yaml").write_text(
        "bots: [no, 010, 1_0, 'null']\nkeep-authors: yes\nseed: 010\ninputs: 2024-01-01"
    )
    config = IngestConfig.parse(read_config("my.yaml"))
    assert (config.bots, config.keep_authors, config.seed) == (["010", "1_0", "no", "null"], True, 10)
    assert config.inputs == ["2024-01-01"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "my.yaml, line 2: seed is given twice"),
        ("keep-authors: true\n\nkeep_authors: false", "my.yaml, line 3: keep_authors is given twice"),
        ("since: 2024-13-45", "--since '2024-13-45': expected a date"),
        ("bots: {a: b}", "--bots .*expected a name"),
        ("seed: 1\n  sample: 2", "my.yaml, line 2: mapping values are not allowed"),
    ],
)
def test_a_mistake_in_a_config_is_named(text, message):
    with pytest.raises(argray.UserError, match=message):
        configured(text)


@pytest.mark.parametrize("name", ["x" * 300, "~nobody9/x", "a\0b"])
def test_an_embedder_whose_name_no_folder_can_have_is_refused(name):
    with pytest.raises(argray.UserError, match="is no folder"):
        argray.load(embedder=name)

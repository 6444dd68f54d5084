import multiprocessing
import os
import time
from pathlib import Path

import pytest

from argray.errors import UserError
from argray.files import cache_folder
from argray.models import cache
from argray.models.cache import BOUND, cached, cached_values
from argray.models.conversions import derived
from tests.damage import each_harm

TINY = Path(__file__).parents[1] / "releases" / "v1" / "encoder"


@pytest.fixture(autouse=True)
def small_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(BOUND, "0.0000025")  # two and a half conversions


def leave(entry, days_ago):
    """Make the entry look as if the last process that used it ended so long ago."""
    cache._pins.pop(entry).close()
    os.utime(entry, (time.time() - days_ago * 86400,) * 2)


def convert(name, days_ago=0):
    folder = derived(TINY, name, lambda draft: (draft / "model").write_bytes(bytes(1000)))
    if days_ago:
        leave(folder, days_ago)
    return folder


def test_the_conversion_that_was_used_longest_ago_goes_and_is_made_again():
    oldest, old = convert("int8-1.0", days_ago=3), convert("int8-1.1", days_ago=2)
    cache._pins.pop(convert(oldest.name)).close()
    os.utime(oldest, (oldest.stat().st_mtime - 86400,) * 2)
    newest = convert("int8-1.2")
    assert set(filter(Path.is_dir, newest.parent.iterdir())) == {oldest, newest}
    assert (convert(old.name) / "model").stat().st_size == 1000


def test_what_is_in_use_stays_whatever_the_bound_and_however_long_the_run(monkeypatch):
    monkeypatch.setenv(BOUND, "0")
    os.utime(held := convert("held"), (0, 0))
    recent, old = convert("recent", days_ago=0.01), convert("old", days_ago=1)
    convert("new")
    assert (held.is_dir(), recent.is_dir(), old.is_dir()) == (True, True, False)


def doubled(texts):
    return [{text: text * 20_000 for text in texts}]


def test_every_kind_of_entry_counts_towards_one_bound():
    cached(cache_folder() / "pairs" / "prepared", "key", lambda: bytes(5000))
    cached_values(cache_folder() / "pairs" / "vectors" / "model", ["a"], doubled)
    entries = [path for path in cache_folder().glob("pairs/*/*") if path.is_dir()]
    for entry in entries:
        leave(entry, days_ago=1)
    convert("new")
    assert [entry.exists() for entry in entries] == [False, False]


@each_harm
def test_only_a_damaged_value_is_computed_again(harm, tmp_path):
    entry, asked = tmp_path / "table", []
    expected = cached_values(entry, ["a", "\ud83d!", "a"], doubled)
    harm(next(entry.rglob("*.val")))
    assert cached_values(entry, expected, lambda texts: asked.extend(texts) or doubled(texts)) == expected
    assert asked == ["\ud83d!"]


def test_several_processes_fill_one_table(tmp_path):
    def fill(name):
        cached_values(tmp_path / "table", [name], lambda _: ({f"{name}{n}": n} for n in range(5)))

    processes = [multiprocessing.get_context("fork").Process(target=fill, args=[name]) for name in "abc"]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    expected = {f"{name}{n}": n for name in "abc" for n in range(5)}
    assert cached_values(tmp_path / "table", expected, lambda _: []) == expected


@pytest.mark.parametrize("bound", ["5 GB", "-1", "nan"])
def test_a_bound_that_is_no_size_is_refused(bound, monkeypatch):
    monkeypatch.setenv(BOUND, bound)
    with pytest.raises(UserError, match=f"{BOUND} is '{bound}'"):
        convert("one")

import os
import time
from pathlib import Path

import pytest

from argray.errors import UserError
from argray.models.conversions import BOUND, derived

TINY = Path(__file__).parents[1] / "releases" / "v1" / "encoder"


@pytest.fixture(autouse=True)
def small_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(BOUND, "0.0000025")  # two and a half conversions


def convert(name, days_ago=0):
    folder = derived(TINY, name, lambda draft: (draft / "model").write_bytes(bytes(1000)))
    if days_ago:
        os.utime(folder, (time.time() - days_ago * 86400,) * 2)
    return folder


def test_the_conversion_that_was_used_longest_ago_goes_and_is_made_again():
    oldest, old = convert("int8-1.0", days_ago=3), convert("int8-1.1", days_ago=2)
    convert(oldest.name)
    os.utime(oldest, (oldest.stat().st_mtime - 86400,) * 2)
    newest = convert("int8-1.2")
    assert {each for each in newest.parent.iterdir() if each.is_dir()} == {oldest, newest}
    assert (convert(old.name) / "model").stat().st_size == 1000


def test_what_is_in_use_stays_whatever_the_bound(monkeypatch):
    monkeypatch.setenv(BOUND, "0")
    assert all(each.is_dir() for each in [convert("one"), convert("two")])


def test_a_copy_of_a_remote_model_is_no_conversion(monkeypatch):
    monkeypatch.setenv(BOUND, "0")
    old = convert("one", days_ago=2)
    (copy := old.parents[1] / "remote" / "encoder").mkdir(parents=True)
    (copy / "model.safetensors").write_bytes(bytes(1000))
    os.utime(copy, (0, 0))
    convert("two")
    assert copy.is_dir() and not old.exists()


@pytest.mark.parametrize("bound", ["5 GB", "-1", "nan"])
def test_a_bound_that_is_no_size_is_refused(bound, monkeypatch):
    monkeypatch.setenv(BOUND, bound)
    with pytest.raises(UserError, match=f"{BOUND} is '{bound}'"):
        convert("one")

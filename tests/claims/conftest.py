import pytest

import argray
from argray.commands import index, score
from argray.files import SAMPLE


@pytest.fixture(scope="session")
def debates(tmp_path_factory):
    """A scored folder with its vectors and an exact index."""
    out = tmp_path_factory.mktemp("debates")
    with pytest.MonkeyPatch.context() as patch:
        for command in (score, index):
            patch.setattr(command, "has_cluster", lambda: False)
        argray.score(SAMPLE / "debates.jsonl", pairs="builtin-fast", index=True, out=out)
    return out


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch, reading_once):
    monkeypatch.setattr(index, "has_cluster", lambda: False)


@pytest.fixture(params=["exact", "compressed"])
def kind(request, monkeypatch):
    if request.param == "compressed":
        monkeypatch.setattr("argray.claims.index.nearest.EXACT_MOST", 30)
    return request.param

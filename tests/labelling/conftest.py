import pytest

from argray.files import locate, read_json, write_json
from tests.audit.corpus import CODEBOOK, write_scored


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = write_scored(tmp_path_factory.mktemp("scored"))
    summary = locate(folder / "summary.json")
    write_json(summary, read_json(summary) | {"privacy": {"mask_mentions": True}})
    return folder


@pytest.fixture
def book(tmp_path):
    (tmp_path / "codebook.yaml").write_text(CODEBOOK)
    return tmp_path / "codebook.yaml"

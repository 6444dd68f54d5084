import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import argray
from tests.audit.corpus import write_scored

RELEASE = Path(__file__).parents[1] / "releases" / "v1"


@pytest.fixture(params=["index", "audit"])
def refused(request, tmp_path):
    def check(folder, cause):
        with pytest.raises(argray.UserError, match=cause):
            getattr(argray, request.param)(folder, out=tmp_path / "out")
        assert not (tmp_path / "out").exists()

    return check


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return write_scored(tmp_path_factory.mktemp("scored"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("killed", "is unfinished"),
        ("ingested", "not a folder that `argray score` wrote"),
        ("config.yaml", "not a folder that `argray score` wrote"),
        ("nothing", "no such folder"),
    ],
)
def test_a_folder_of_the_first_release_is_told_what_it_needs(refused, name, cause):
    refused(RELEASE / name, cause)


@pytest.mark.parametrize(("table", "half"), [("messages", 330), ("sentences", 360), ("links", 300)])
def test_a_cut_or_lost_file_is_named(refused, whole, tmp_path, table, half):
    file = shutil.copytree(whole, copy := tmp_path / "copy") / table / "1.parquet"
    file.write_bytes(file.read_bytes()[:-9])
    refused(copy, f"{table}/1.parquet is damaged")
    file.unlink()
    refused(copy, f"has {half} {table}, and its summary counts {2 * half}")


def test_links_that_still_wait_for_their_stance_are_refused(refused, whole, tmp_path):
    file = shutil.copytree(whole, copy := tmp_path / "copy") / "links" / "1.parquet"
    pq.write_table(pq.read_table(file).drop_columns("stance"), file)
    refused(copy, "links with no stance")

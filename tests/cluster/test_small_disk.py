"""On a real file system that is too small, and is then made larger."""

import subprocess

import pandas as pd
import pytest

from argray.cli import main
from argray.models.folder import read_manifest


@pytest.fixture
def small_then_large(ray_cluster, tmp_path, capfd):
    (disk := tmp_path / "disk").mkdir()

    def run(size, *arguments):
        statuses = []
        for options in (f"size={size}", "remount,size=1g"):
            subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", disk], check=True)
            with pytest.raises(SystemExit) as leaving:
                main([*map(str, arguments), f"--out={disk}/out"])
            statuses.append(leaving.value.code)
        said = capfd.readouterr().err
        assert statuses == [1, 0], said
        assert "No space left on device" in said and "Traceback" not in said, said
        return disk / "out", said

    yield run
    subprocess.run(["umount", disk], check=True)


def test_scoring(small_then_large, forum, tiny_bert):
    out, said = small_then_large("300k", "score", forum, "--embedder", tiny_bert, "--workers=1")
    assert said.index("Scoring") < said.index("No space")
    links, messages = (pd.read_parquet(out / name) for name in ("links", "messages"))
    assert set(links.comment_id) == set(messages.id[messages.kind == "comment"])
    assert not links.duplicated(["comment_id", "reply_start"]).any()


def test_training(small_then_large):
    out, said = small_then_large("2m", "train", "valnov", "--preset=tiny", "--workers=1")
    assert said.index("Epoch 4") < said.index("No space")
    assert len(read_manifest(out / "model")["training"]["history"]) == 4

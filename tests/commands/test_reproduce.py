import shutil

import pandas as pd
import pytest

import argray
from argray.files import SAMPLE, locate, read_json, write_json
from argray.tasks.pairs.data.noise import json_lines
from argray.tasks.pairs.data.reading import rows_of_each_thread
from tests.tasks.valnov.conftest import nli_checkpoints  # noqa: F401

pytestmark = pytest.mark.slow


def test_both_papers_and_a_resume(ray_cluster, tmp_path, sample_rows, tiny_bert, nli_checkpoints):  # noqa: F811
    threads = rows_of_each_thread(sample_rows[1])
    for split, rows in {"train": threads[0][:3], "dev": threads[1][:2], "test": threads[2][:4]}.items():
        (tmp_path / f"{split}.jsonl").write_bytes(json_lines(rows))
        shutil.copy(SAMPLE / f"valnov-{split.replace('test', 'dev')}.csv", tmp_path / f"TaskA_{split}.csv")
    shared = {"preset": "tiny", "seeds": 1, "precision": "fp32"}

    out = tmp_path / "pairs"
    pairs = shared | {"embedder": tiny_bert, "out": out}
    first = argray.reproduce("pairs", tmp_path, rows="all", **pairs)
    assert "The data is not the paper" in (out / "report.html").read_text()
    assert {"ablation", "heat-map-1", "tsne-with"} <= {file.stem for file in out.glob("plots/*.pdf")}

    # A kill just after the model is written leaves its trial open. The rerun also asks for another row.
    (record,) = out.glob("trials/*/trial.json")
    write_json(locate(record), read_json(locate(record)) | {"status": "unfinished"})
    (out / "_work" / "checksums.json").unlink()
    written = (record.parent / "model" / "argray.json").stat().st_mtime_ns
    again = argray.reproduce("pairs", tmp_path, rows=["all", "all-keyboard-errors"], **pairs)
    assert (record.parent / "model" / "argray.json").stat().st_mtime_ns == written
    assert pd.read_csv(out / "trials.csv")["status"].tolist() == ["finished"]
    assert again["results"][:4] == [pytest.approx(line) for line in first["results"]]
    table = pd.read_csv(out / "results.csv").query("metric == 'p_at_1'").set_index("row")
    assert table["paper"].to_dict() == pytest.approx(
        {"Random": 0.2, "All": 0.8217, "All, keyboard errors": 0.7853}
    )
    assert table["value"]["Random"] == pytest.approx(0.2)
    with pytest.raises(argray.UserError, match="--epochs was 1 and is now 2"):
        argray.reproduce("pairs", tmp_path, epochs=2, **pairs)

    out = tmp_path / "valnov"
    argray.reproduce(
        "valnov", tmp_path, rows="nli-multitask", encoder=nli_checkpoints["ours"], out=out, **shared
    )
    table, trials = pd.read_csv(out / "results.csv"), pd.read_csv(out / "trials.csv")
    assert list(table) == ["table", "row", "metric", "value", "low", "high", "paper"]
    assert table["paper"].tolist() == pytest.approx([0.42, 0.71, 0.60])
    assert table["value"][0] == pytest.approx(
        trials["valnov_f1"][0], abs=0.1
    )  # its test rows are its dev rows

"""Folders of the commands that read labelled data are mended by a rerun."""

import pandas as pd
import pytest

import argray
from argray.files import locate, read_json
from argray.tasks.pairs.data.noise import FiveWayNoiser

pytestmark = pytest.mark.slow

DAMAGE = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "deleted": lambda file: file.unlink(),
}


def results(out):
    if (out / "contexts").exists():
        return pd.read_parquet(out / "contexts").to_dict(), read_json(locate(out / "summary.json"))[
            "contexts"
        ]
    metrics = read_json(locate(out / "metrics.json"))
    files = [*out.glob("predictions.*"), *out.glob("tables/*")]
    assert (out / "report.html").read_text().rstrip().endswith("</html>")
    return metrics["metrics"], {file: file.read_bytes() for file in files}


@pytest.mark.parametrize("command", ["evaluate", "extract"])
def test_damaged_files_are_made_again(command, ray_cluster, sample_rows, tmp_path):
    (data := tmp_path / "rows.jsonl").write_bytes(FiveWayNoiser().file(sample_rows[1][:2]))
    settings = {"out": (out := tmp_path / "out"), "workers": 1}

    def run():
        getattr(argray, command)(*["builtin-fast"] * (command != "extract"), data, **settings)
        return results(out)

    expected = run()
    for how, damage in DAMAGE.items():
        spared = {out / "_work" / "run.json", out / "_work" / "checksums.json" if how == "cut" else None}
        for file in [file for file in out.rglob("[!.]*.*") if file.is_file() and file not in spared]:
            damage(file)
        assert run() == expected, how

"""The tutorial and the audit's pages, run as they stand on a small dump."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import zstandard

from argray import cli
from argray.files import cache_folder, locate
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.pairs.task import PairTask
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from tests.audit.corpus import read_sheet, write_sheet

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"


def write_dump(sample_threads):
    """Every third comment wins votes, and every fourth is edited. Returns the ids of the winners."""
    rows = [
        json.loads(line) | {"subreddit": "changemyview"} for line in sample_threads.read_text().splitlines()
    ]
    posts, comments = [row for row in rows if "title" in row], [row for row in rows if "body" in row]
    for number, row in enumerate(comments):
        row |= {"score": 1 if number % 3 else 7, "edited": not number % 4}
    for kind, some in (("RS", posts), ("RC", comments)):
        with zstandard.open(f"{kind}_2024-01.zst", "wt") as file:
            file.writelines(json.dumps(row) + "\n" for row in some)
    return {f"t1_{row['id']}" for row in comments[::3]}


def fitted(labels):
    """The dev scores of the page's `train` command, here with no Ray."""
    task = PairTask(TrainPairsConfig.parse({"train": labels, "cross_encoder": False}))
    prepared = task.prepare(map_here, cache_folder())
    (trainer := Trainer(task, prepared)).fit()
    return export_model(trainer, task.inventory(), locate("model"))["dev"]


def test_a_reader_can_follow_the_study_and_it_finds_what_was_planted(sample_threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voted = write_dump(sample_threads)

    def label(number, row):
        won = re.search("/(.*)@", row["id"])[1] in voted
        stance = "agree" if won == bool(number % 6) else "disagree"
        return row | {"target": "1" if won else "whole", "stance": stance}

    for page in ("tutorial.md", "audit.md", "regression.md"):
        manual = (DOCS / page).read_text().partition("\n## Results\n")[0]
        for language, block in re.findall(r"```(sh|python)\n(.*?)```", manual, re.DOTALL):
            if language == "python":
                assert page != "tutorial.md"
                exec(block, {})
            for line in re.findall(r"^argray ((?:score|audit) .*)", block.replace("\\\n", ""), re.MULTILINE):
                words = shlex.split(line)
                with pytest.raises(SystemExit, match=r"^0$"):
                    cli.main(words + ["--pairs=builtin-fast"] * (words[0] == "score"))
                if "--sample" in words:
                    rows = read_sheet(Path(words[-1], "sample.csv"))
                    write_sheet(Path("labels.csv"), [label(*row) for row in enumerate(rows)])
            for script in re.findall(r"^python (\S+)", block, re.MULTILINE):
                subprocess.run([sys.executable, script], check=True, capture_output=True)

    table, again = (
        pd.read_csv(f"runs/audit/{folder}tables/regression.csv", index_col=0)
        for folder in ("", "export/deposit/")
    )
    assert table.Corrected["disagree"] < -2 and table.High["disagree"] < 0
    assert table.Corrected.to_dict() == pytest.approx(again["corrected.value"].to_dict(), abs=1e-3)
    assert 0 < fitted("runs/checked/labels.jsonl.gz")["link_accuracy"] <= 1

"""The tutorial and the audit's page, run as they stand on a small dump with votes and deltas."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from argray import cli
from argray.corpus.read.lines import zstd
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
    """Every third comment wins votes, and every fifth a delta. Returns the ids of each."""
    rows = [
        json.loads(line) | {"subreddit": "changemyview"} for line in sample_threads.read_text().splitlines()
    ]
    comments = [row | {"score": 1} for row in rows if "body" in row and "deltabot" not in str(row).lower()]
    for row in comments[::3]:
        row["score"] = 7
    awards = []
    for row in comments[::5]:
        thanks = {
            "id": f"{row['id']}a",
            "parent_id": f"t1_{row['id']}",
            "body": "That changed my view. !delta",
        }
        bot = {"id": f"{row['id']}b", "parent_id": f"t1_{thanks['id']}", "author": "DeltaBot"}
        awards += [
            row | thanks | {"score": 1},
            row | bot | {"body": "Confirmed: 1 delta awarded to /u/someone."},
        ]
    for kind, some in (("RS", [row for row in rows if "title" in row]), ("RC", comments + awards)):
        with zstd.open(f"{kind}_2024-01.zst", "wt") as file:
            file.writelines(json.dumps(row) + "\n" for row in some)
    return ({f"t1_{row['id']}" for row in comments[::step]} for step in (3, 5))


def fitted(labels):
    """The dev scores of the page's `train` command, here with no Ray."""
    task = PairTask(TrainPairsConfig.parse({"train": labels, "cross_encoder": False}))
    prepared = task.prepare(map_here, cache_folder())
    (trainer := Trainer(task, prepared)).fit()
    return export_model(trainer, task.inventory(), locate("model"))["dev"]


def test_a_reader_can_follow_the_study_and_it_finds_what_was_planted(sample_threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voted, awarded = write_dump(sample_threads)

    def label(row):
        comment = re.search("/(.*)@", row["id"])[1]
        return row | {
            "target": "1" if comment in voted else "whole",
            "stance": "agree" if comment in awarded else "disagree",
        }

    for page in ("tutorial.md", "audit.md"):
        manual = (DOCS / page).read_text().partition("\n## Results\n")[0]
        for language, block in re.findall(r"```(sh|python)\n(.*?)```", manual, re.DOTALL):
            if language == "python":
                exec(block, {})
            for line in re.findall(r"^argray ((?:score|audit) .*)", block, re.MULTILINE):
                with pytest.raises(SystemExit, match=r"^0$"):
                    cli.main(words := shlex.split(line))
                if "--sample" in words:
                    write_sheet(
                        Path("labels.csv"), list(map(label, read_sheet(Path(words[-1], "sample.csv"))))
                    )

    study = pd.read_csv("study.csv", index_col=0)
    planted = study.loc[["Answers a sentence, won votes", "Agrees, won a delta"]]
    assert planted.difference.tolist() == [100, 100] and (planted.low > 0).all()
    rest = study.drop(planted.index)
    assert len(rest) == 2 and (rest.low < 0).all() and (rest.high > 0).all()
    assert Path("study.svg").read_text().count("Agrees") == 2
    assert 0 < fitted("runs/checked/labels.jsonl.gz")["link_accuracy"] <= 1

import html
import json
import re
import shlex
from pathlib import Path

import pytest
from upath import UPath

from argray import cli
from argray.commands.demo import tour
from argray.config import COMMANDS, DemoConfig
from argray.files import SAMPLE
from argray.report.demo import is_own_page, write_index

RELEASES = Path(__file__).parents[1] / "releases"


def test_each_command_that_the_index_shows_is_the_step_that_ran(tmp_path, monkeypatch):
    out, ran = UPath(tmp_path / "a b"), []
    steps = tour(DemoConfig(seed=2), out)
    write_index(out, steps, {})
    page = (out / "index.html").read_text(encoding="utf-8")
    monkeypatch.setattr(cli, "run_command", lambda name, **given: ran.append(COMMANDS[name].parse(given)))
    monkeypatch.chdir(out)
    for line in re.findall("<pre><code>argray (.*)</code>", page):
        with pytest.raises(SystemExit):
            cli.main(shlex.split(html.unescape(line).replace("$SAMPLE", str(SAMPLE))))
    meant = [COMMANDS[step.command].parse(step.settings) for step in steps]
    shown, meant = (
        [config.model_dump_json().replace(f"{out}/", "") for config in some] for some in (ran, meant)
    )
    assert shown == meant and len(shown) == page.count("has not finished") == 9
    assert str(tmp_path) not in page and str(SAMPLE) not in page and is_own_page(out / "index.html")


def test_the_index_says_how_each_step_came_out(tmp_path):
    stored = {"mine": "v1/mined", "score": "v2/scored", "index": "v2/scored/index"}
    results = {name: json.loads((RELEASES / at / "summary.json").read_text()) for name, at in stored.items()}
    gap, score = (
        {"p_at_1": {"value": -0.05, "low": -0.2, "high": 0.1}},
        {"value": 0.5, "low": 0.4, "high": 0.6},
    )
    results |= {
        "pairs": {"task": "pairs", "examples": {"train": 90}, "dev": {"p_at_1": 0.6}},
        "evaluate-pairs": {"n": 20, "metrics": {"p_at_1": score}, "against": {"difference": gap}},
        "evaluate-valnov": {"n": 20, "metrics": {"valnov_f1": score}},
        "robustness": {
            "conditions": {"clean": {"metrics": gap}, "keyboard@0.1": {"drop": {"p_at_1": score}}}
        },
    }
    (tmp_path / "score").mkdir()
    (tmp_path / "score/report.html").touch()
    write_index(UPath(tmp_path), tour(DemoConfig(), UPath(tmp_path)), results)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    for said in (
        f"{results['mine']['rows']['train.jsonl.gz']} to train on",
        "After training on 90 examples, P@1 on dev is 60.0%.",
        "5.0 points below the built-in model, which could be chance.",
        "Joint F1 is 50.0% on 20 rows (95% interval 40.0 to 60.0).",
        "keyboard@0.1, P@1 is 50.0 points lower.",
        f"{results['score']['stance']['disagree']} disagree",
        f"gave {results['index']['claims']} recurring claim",
    ):
        assert said in page
    assert re.findall('href="(.*)">Open the report', page) == ["score/report.html"]

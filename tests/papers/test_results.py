import re
from types import SimpleNamespace

import numpy as np
import pytest

from argray.config import COMMANDS
from argray.evaluation.intervals import compare, over_runs
from argray.evaluation.pictures import HeatMap, PairVectors
from argray.files import locate
from argray.papers.pairs import PAPER
from argray.papers.results import cautions, results, verdict, verdicts
from argray.report.reproduce import write_reproduce_report
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark

TEST = FiveWayBenchmark([SimpleNamespace(group=str(row % 20)) for row in range(200)])
ROWS = PAPER.rows(COMMANDS["reproduce pairs"].parse({"data": "data"}))


def marks_of(right):
    """The first `right` rows are right, and the others have the true reply second."""
    hits = np.arange(200) < right
    return np.stack([hits, 0.5 + hits / 2], 1)


@pytest.mark.parametrize(
    ("low", "high", "groups", "expected"),
    [
        (0.01, 0.03, 20, "holds"),
        (-0.02, 0.02, 20, "fails"),
        (-0.09, -0.01, 20, "fails"),
        (0.0, 0.0, 20, "fails"),
        (-0.02, 0.13, 20, "undecided"),
        (0.01, 0.03, 3, "undecided"),
    ],
)
def test_a_verdict_follows_the_paired_interval(low, high, groups, expected):
    assert verdict({"low": low, "high": high}, 0.12, groups) == expected


def test_one_seed_gives_the_evaluators_paired_interval():
    ours = over_runs(TEST.statistic, [marks_of(130)], [marks_of(105)], TEST.groups())["p_at_1"]
    theirs = compare(TEST.statistic, marks_of(130), marks_of(105), TEST.groups())["p_at_1"]
    assert ours == pytest.approx({name: theirs[name] for name in ours})


def test_seeds_that_disagree_widen_the_interval():
    figure = over_runs(TEST.statistic, [marks_of(80), marks_of(120)], (), TEST.groups())["p_at_1"]
    assert figure == pytest.approx({"value": 0.5, "low": 0.4, "high": 0.6})  # every thread scores alike


def test_only_other_data_is_said_not_to_be_the_papers():
    papers = FiveWayBenchmark([SimpleNamespace(group=str(row)) for row in range(1481)])
    assert cautions(PAPER, {"train": 11_565, "test": 1481}, papers, 3) == []
    (caution,) = cautions(PAPER, {"train": 900, "dev": 100, "test": 200}, TEST, 3)
    assert "not the paper's: it has 1,000 rows" in caution


def test_the_report_sets_our_figures_beside_the_papers(tmp_path):
    marks = {"No context": [marks_of(100)], "ACE": [marks_of(140)], "All": [marks_of(120)]}
    marks["Temperature 0.1"] = [marks_of(60)]
    lines, claims = results(PAPER, ROWS, marks, TEST, 0), verdicts(PAPER, ROWS, marks, TEST, 0)
    figures = {"value": 0.7, "low": 0.7, "high": 0.7, "paper": 0.7535}
    assert lines[2] == pytest.approx({"table": "ablation", "row": "ACE", "metric": "p_at_1"} | figures)
    assert lines[-1]["paper"] is None
    decided = {claim["text"]: claim["verdict"] for claim in claims if claim["verdict"] != "not run"}
    assert decided == {"Context helps": "holds", "Both together help": "fails"}

    summary = {
        "paper": PAPER.citation,
        "data": "five-way",
        "n": 200,
        "sizes": {"train": 9},
        "resampled": "thread",
    }
    summary |= {"results": lines, "claims": claims, "departures": ["<b>Less</b>"], "config": {"seeds": 1}}
    vectors = PairVectors(np.random.default_rng(0).normal(size=(10, 4)), np.arange(10) < 2)
    heat = HeatMap("An argument", ["A block"], [0.5], [True])
    (tmp_path / "plots").mkdir()
    for name in ("noise.pdf", "mine.pdf"):
        (tmp_path / "plots" / name).write_text("%PDF of an earlier day")
    drawn = {"without the loss": ([heat], vectors), "with the loss": ([], vectors)}
    write_reproduce_report(locate(tmp_path), summary, PAPER, ROWS, drawn)

    plots = {file.stem for file in tmp_path.glob("plots/*.pdf") if file.read_bytes().startswith(b"%PDF")}
    assert plots == {"ablation", "temperature", "heat-map-1", "tsne-with", "tsne-without", "mine"}
    latex = (tmp_path / "tables" / "ablation.tex").read_text()
    assert re.search(r"No context .*50\.0.* & 63\.5 & .*75\.0.* & 77\.8", latex)
    assert "Random blocks (not run)" in (tmp_path / "tables" / "ablation.csv").read_text()
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;Less" in page and 'href="plots/ablation.pdf"' in page

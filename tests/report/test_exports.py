"""The files beside the reports of evaluate, tune and robustness."""

import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from upath import UPath

from argray.evaluation.pictures import HeatMap, PairVectors
from argray.report.elements.tables import ReportTable
from argray.report.evaluate import write_evaluate_report
from argray.report.pictures import heat_map, tsne


def test_every_plot_is_saved_as_well_formed_svg(reports):
    roots = {path.stem: ElementTree.fromstring(path.read_bytes()) for path in reports.glob("*/plots/*.svg")}
    assert set(roots) == {
        *("metrics", "calibration", "heat-map-1", "tsne", "settings", "learning-curves"),
        *("robustness-recall-at-1", "robustness-recall-at-3"),
    }
    assert "It costs $5 or $\\frac{6" in "".join(roots["heat-map-1"].itertext())


def test_tables_hold_the_figures(reports):
    metrics = pd.read_csv(reports / "evaluate/tables/metrics.csv", index_col=0)
    assert metrics.loc["This model", ["R@1", "R@1 low", "R@1 high"]].tolist() == [60, 56, 65]
    assert pd.read_csv(reports / "evaluate/tables/difference.csv")["Difference"][0] == -2
    gains = pd.read_csv(reports / "evaluate/tables/over-baselines.csv", index_col=["Baseline", "Metric"])
    assert gains.loc["random", "R@1"].tolist() == [45, 41, 50, 0.013, "unlikely"]
    assert pd.read_csv(reports / "tune/tables/trials.csv")["Trial"].tolist() == [2, 4, 1, 3]
    noise = pd.read_csv(reports / "robustness/tables/robustness-recall-at-1.csv", index_col=0)
    assert noise.loc["no-context@1", ["R@1", "Drop (points)", "Other model"]].tolist() == [47.5, 12.5, 62]


def test_the_page_gives_its_caveats_and_the_most_confident_mistakes(reports):
    page = (reports / "evaluate/report.html").read_text(encoding="utf-8")
    assert "only paragraphs that followed a quote" in page and "no benchmark" in page
    assert "Recall at 1: how often" in page
    assert "R@1 is <b>15.0 points above</b> the best baseline (=1+1 &amp; $x^$) on" in page
    assert "R@1 is 2.0 points below the other model on the same rows. <b>That could be chance" in page
    assert 'title="right">This.</mark> <mark class="chosen" title="chosen">That &lt;b&gt;.</mark>' in page
    assert page.index("row-29") < page.index("row-10") and "row-9" not in page


def test_noise_is_shown_beside_the_clean_text_and_a_drop_has_its_unit(reports):
    page = (reports / "robustness/report.html").read_text(encoding="utf-8")
    assert "Free <mark>trams</mark> would" in page and "Free <mark>tdams</mark> would" in page
    assert page.count("changed no word") == 1 and "<b>12.5 points</b><span>largest drop" in page
    assert "R@1 drops by 1.2 points, which could be chance" in page


def test_a_tied_sweep_names_no_winner_and_gives_the_command_that_trains(reports):
    page = (reports / "tune/report.html").read_text(encoding="utf-8")
    assert "Trial 2 tied with trial 4 (dev P@1 70.0%)" in page and "interval 66.0 to 75.0" in page
    assert "argray train pairs --config best.yaml" in page and "scored highest" not in page


@pytest.mark.parametrize("name", ["settings", "learning-curves"])
def test_whole_numbers_get_whole_ticks(reports, name):
    texts = ElementTree.parse(reports / f"tune/plots/{name}.svg").getroot().itertext()
    ticks = [float(text) for text in texts if re.fullmatch(r"[\d.]+", text)]
    assert 2 in ticks and all(tick.is_integer() for tick in ticks if tick > 1)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", " =1"])
def test_text_is_no_formula_and_a_number_stays_a_number(text):
    assert (
        ReportTable("t", "", [text, "n"], [[text, -1]]).csv().decode("utf-8-sig")
        == f"'{text},n\r\n'{text},-1\r\n"
    )


def test_a_long_heat_map_keeps_the_blocks_that_were_read():
    heat = HeatMap("Why?", [f"<{at}>" for at in range(50)], np.linspace(0, 1, 50), np.arange(50) == 0)
    text = "".join(ElementTree.fromstring(heat_map(1, heat).svg).itertext())
    assert "<0>" in text and "<49>" in text and "<1>" not in text


def test_vectors_with_nothing_to_show_give_no_plot():
    assert tsne(PairVectors(np.eye(3), np.ones(3))) is None
    assert tsne(PairVectors(np.ones((9, 3)), np.ones(9))) is None


def test_a_run_with_no_figures_still_gets_a_page(tmp_path):
    out = UPath(tmp_path)
    write_evaluate_report(out, {"data": "valnov", "n": 3, "metrics": {}}, [])
    assert "has no labels" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_plotting_leaves_the_home_folder_alone(tmp_path):
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MPL", "XDG"))}
    code = "from argray.report.elements.canvas import draw; draw('a', 'b', lambda figure: figure.subplots())"
    subprocess.run([sys.executable, "-c", code], env=environment | {"HOME": str(home)}, check=True)
    assert {entry.name for entry in home.iterdir()} <= {".cache", "Library"}

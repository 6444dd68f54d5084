"""Each kind of table, as pdflatex takes it."""

import os
import re
import shutil
import subprocess

import pytest

import argray
from argray.report.elements.latex import SAFE
from argray.report.elements.tables import Estimate, ReportTable
from argray.report.score import write_score_report
from tests.audit.corpus import filled, read_sheet, write_scored, write_sheet

WIDE = Estimate(-0.104, -0.208, 1)
AWKWARD = [
    ReportTable("empty", "", ["No rows"], []),
    ReportTable(
        "characters",
        "😀 50% of $x^$ in [Łódź]",
        ["*", "汉字"],
        [["".join(map(chr, range(start, start + 40))), SAFE] for start in range(0, 640, 40)]
        + [["[Привет] e\u0301 \u200d\u2028\ud83d €", "*"], ["https://example.org/" + "long" * 90, None]],
    ),
    ReportTable("wide", "Wide.", ["Condition", *["Other model"] * 5], [["least-similar@0.25", *[WIDE] * 5]]),
    ReportTable(
        "long",
        "Long.",
        ["Trial", *["warm_up_share_of_steps"] * 7],
        [[str(n), *[1.25e-5] * 7] for n in range(120)],
    ),
]


def test_special_characters_are_escaped():
    table = ReportTable("t", "5% a_b", ["x", "y"], [["[a]\n\n\\input{b} & $", Estimate(-0.1, -0.2, 0)]])
    latex = table.latex().decode()
    assert r"{[}a] \textbackslash{}input\{b\} \& \$ & $-$10.0 {[}$-$20.0, 0.0] \\" in latex
    assert r"\caption{5\% a\_b}" in latex


def test_a_long_table_goes_on_in_further_floats_and_loses_no_row():
    latex = AWKWARD[-1].latex().decode()
    assert re.findall(r"^(\d+) &", latex, re.MULTILINE) == [str(n) for n in range(120)]
    assert latex.count(r"\begin{table}") > 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_every_table_compiles_with_booktabs_alone_and_fits_the_page(reports, scored, tmp_path):
    write_score_report(*scored)
    audit, corpus = tmp_path / "audit", write_scored(tmp_path / "corpus")
    argray.audit(corpus, sample=60, out=audit)
    rows = filled(read_sheet(audit / "sample.csv"))
    sheets = [
        write_sheet(tmp_path / f"{name}.csv", [row | {"labeller": name} for row in rows])
        for name in ("first_reader", "second_reader")
    ]
    argray.audit(corpus, labels=sheets, by="created:year", out=audit)
    files = [
        file for folder in (*reports.iterdir(), scored[0], audit) for file in folder.glob("tables/*.tex")
    ]
    assert {file.stem for file in files} >= {
        *("records", "links", "stances", "confidence", "inputs", "most-answered"),
        *("metrics", "over-baselines", "parts", "difference", "class-f1", "confusion-validity"),
        *("calibration", "trials", "robustness-recall-at-1"),
        *("shares", "accuracy", "agreement", "by-created-year"),
    }
    tables = {file.stem: file.read_bytes() for file in files} | {each.name: each.latex() for each in AWKWARD}
    for name, latex in tables.items():
        (tmp_path / f"{name}.tex").write_bytes(latex)
    body = "".join(rf"\input{{{name}}}\clearpage" + "\n" for name in tables)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "paper.tex"]
    environment = os.environ | {"TEXMFVAR": str(tmp_path)}  # for the fonts that it makes
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log), done.stdout

import json
import os
import shutil
from datetime import UTC, datetime
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from selenium import webdriver
from upath import UPath

from argray.corpus.messages import Message, to_table
from argray.evaluation.benchmark import Mistake
from argray.evaluation.noise_settings import conditions
from argray.evaluation.pictures import HeatMap, Vectors
from argray.files import write_table
from argray.report.demo import Entry, write_index
from argray.report.evaluate import write_evaluate_report
from argray.report.robustness import write_robustness_report
from argray.report.tune import write_tune_report

MARKUP = "</script><script>document.title='run'</script><img src=x onerror=alert(1)> {{7*7}} $x^$ <!--"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


def _message(id, parent, text, thread="t3_a"):
    title = "" if parent else text.split("\n")[0]
    kind = "comment" if parent else "post"
    return Message(id, thread, parent, kind, f"by-{id}", datetime(2020, 1, 2, tzinfo=UTC), title, text)


def _link(comment, parent, reply, sentence, source):
    start, parent_start = comment.text.index(reply), parent.text.index(sentence)
    return {
        "thread_id": comment.thread_id,
        "comment_id": comment.id,
        "parent_id": parent.id,
        "reply_start": start,
        "reply_end": start + len(reply),
        "reply": reply,
        "parent_start": parent_start,
        "parent_end": parent_start + len(sentence),
        "quotation": sentence,
        "probability": 1.0 if source == "quote" else 0.4,
        "source": source,
        "scope": "message" if source == "none" else "sentence",
        "confidence": 1.0 if source == "quote" else 0.6,
    }


@pytest.fixture
def scored(tmp_path):
    """A folder as `score` leaves it, and its summary. The second round answers the first."""
    post = _message(
        "t3_a", None, "Cars 🚗🚗 should go\n\nStreets 🌳 get quiet. =Shops gain trade. Air clears."
    )
    first = _message("t1_b", "t3_a", f"Mine 😀 lost trade.\n\nSo did others.\n\n{MARKUP}")
    late = _message("t1_c", "t3_a", "Trade rose in Ghent.\n\nNice weather.")
    other = _message(
        "t3_z", None, "Homework is useless\n\n" + "Nobody answered this. " * 30 + "The end.", "t3_z"
    )
    shops, air = "=Shops gain trade.", "Air clears."
    early_links = [
        _link(first, post, "Mine 😀 lost trade.", shops, "quote"),
        _link(first, post, "So did others.", shops, "model"),
        _link(first, post, MARKUP, air, "model"),
    ]
    late_links = [
        _link(late, post, "Trade rose in Ghent.", f"{shops} {air}", "quote"),
        _link(late, post, "Nice weather.", air, "none"),
    ]
    out = UPath(tmp_path / "score")
    shards = {
        "r000-00000": ([post, first], pa.Table.from_pylist(early_links)),
        "r000-00001": ([other], pa.Table.from_pylist(early_links).slice(0, 0)),
        "r001-00000": ([late], pa.Table.from_pylist(late_links)),
    }
    for name, (messages, links) in shards.items():
        write_table(out / "messages" / f"{name}.parquet", to_table(messages))
        write_table(out / "links" / f"{name}.parquet", links)
    argument = {
        "thread_id": "t3_a",
        "message_id": "t1_b",
        "topic": "",
        "conclusion": MARKUP,
        "premise": "So.",
    }
    arguments = pa.Table.from_pylist([argument | {"validity": 0.25, "novelty": 0.75}])
    write_table(out / "arguments" / "r000-00000.parquet", arguments)
    return out, {
        "read": 6,
        "kept": 4,
        "dropped": {"deleted": 2},
        "noted": {"missing_parent": 0},
        "links": {"quote": 2, "model": 2, "none": 1},
        "scopes": {"sentence": 4, "message": 1, "none": 0},
        "comments_per_second": 12.5,
        "config": {"inputs": [MARKUP]},
        "hashes": {"embedder": "0123"},
        "timings": {"ingest": 0.5},
    }


def _figure(value, **more):
    return {"value": value, "low": value - 0.04, "high": value + 0.05, **more}


def _figures(value):
    return {"recall_at_1": _figure(value), "recall_at_3": _figure(value + 0.2)}


def _gaps(value):
    return {name: _figure(value, p=0.0125) for name in _figures(0)}


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """A folder with one report of each kind that has plots, from made-up figures."""
    out = UPath(tmp_path_factory.mktemp("reports"))
    run = {"data": "links", "n": 120, "config": {"model": "runs/train/model", "data": MARKUP}, "sample": True}
    figures = {
        "n": 120,
        "groups": 9,
        "metrics": _figures(0.6),
        "baselines": {"random": _figures(0.15), "=1+1 & $x^$": _figures(0.45)},
        "against": {"metrics": _figures(0.62), "difference": _gaps(-0.02)},
    }
    bins = [{"probability": at / 5, "accuracy": at / 6, "n": 12 * at} for at in range(5)]
    details = {
        "parts": {"post": figures},
        "calibration": {"error": 0.07, "bins": bins},
        "confusion": {"validity": {"labels": [-1, 1], "counts": [[40, 20], [10, 50]]}},
        "class_f1": {"validity": {"invalid": 0.727, "valid": 0.769}},
    }
    mistakes = [Mistake(f"row-{at}", at / 30, {"Reply": MARKUP, "Parent": "Yes. " * 90}) for at in range(30)]
    blocks = ["It costs $5 or $\\frac{6", "汉字 😀 \x00\x0b\ud83d", MARKUP, "A long block of text. " * 14]
    heat = HeatMap(MARKUP, blocks, [0.9, -0.1, 0.3, 0.55], [True, False, False, True])
    related = np.arange(20) % 4 == 0
    vectors = Vectors(np.random.default_rng(0).normal(size=(20, 8)) + 2 * related[:, None], related)
    write_evaluate_report(out / "evaluate", run | figures | details, mistakes, [heat], vectors)

    trials = pd.DataFrame(
        {
            "trial": ["a", "b", "c", "d"],
            "status": ["stopped", "done", "failed", "done"],
            "p_at_1": [0.5, 0.7, None, 0.65],
            "learning_rate": [1e-5, 1e-4, 1e-2, 1e-3],
            "blocks": [4, 6, 8, 6],
            "encoder": ["$x^$", "small", "small", MARKUP],
        }
    )
    curves = {"a": [(10, 0.5)], "b": [(10, 0.6), (20, 0.7)], "c": [], "d": [(10, 0.55), (20, 0.65)]}
    write_tune_report(out / "tune", trials, curves, "p_at_1", ["learning_rate", "blocks", "encoder"], run)

    noisy = {
        str(each): figures
        | each._asdict()
        | {"changed": each.strength, "metrics": _figures(0.6 - each.strength / 8)}
        | {"drop": _gaps(each.strength / 8), "against": figures["against"] | {"drop": _gaps(0)}}
        for each in conditions(["keyboard", "no-context"])
    }
    results = {
        "conditions": {"clean": figures | {"changed": 0.0}} | noisy,
        "skipped": {"least-similar": "No blocks."},
    }
    write_robustness_report(out / "robustness", run | results)
    names = ("evaluate", "tune", "robustness")
    write_index(out, [Entry(name.title(), MARKUP, f"{name}/report.html") for name in names])
    return out


FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Open a page. After the test, it must have logged nothing and asked for nothing but itself."""
    opened = set()

    def open_page(path, width=1200):
        chromium.set_window_size(width, 900)
        opened.add(path.as_uri())
        chromium.get(path.as_uri())
        return chromium

    chromium.get("about:blank")
    for log in ("browser", "performance"):
        chromium.get_log(log)
    yield open_page
    assert chromium.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in chromium.get_log("performance")]
    asked = {
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in asked if urlsplit(url).scheme not in ("data", "chrome")} == opened

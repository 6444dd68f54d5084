import functools
import json
import os
import re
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
from argray.corpus.text.sentences import all_sentence_spans
from argray.evaluation.benchmark import Mistake
from argray.evaluation.noise_settings import conditions
from argray.evaluation.pictures import HeatMap, PairVectors
from argray.files import write_table
from argray.report.evaluate import write_evaluate_report
from argray.report.robustness import write_robustness_report
from argray.report.tune import write_tune_report
from tests.report.reader import settled

MARKUP = "</script><script>document.title='run'</script><img src=x onerror=alert(1)> {{7*7}} $x^$ <!--"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


def _message(id, parent, text, thread="t3_a", **more):
    title = "" if parent else text.split("\n")[0]
    kind = "comment" if parent else "post"
    created = datetime(2020, 1, 2, tzinfo=UTC)
    return Message(id, thread, parent, kind, f"by-{id}", created, title, text, **more)


def _sentences(messages):
    rows = [
        {"id": f"{each.thread_id}/{each.id}:{start}", "thread_id": each.thread_id, "start": start, "end": end}
        for each in messages
        for start, end in all_sentence_spans(each.text)
    ]
    return pa.Table.from_pylist(rows)


def _link(comment, parent, reply, passage, kind, stance, confidence=0.7):
    start, parent_start = comment.text.index(reply), parent.text.index(passage)
    sentence = max(start for start, _ in all_sentence_spans(parent.text) if start <= parent_start)
    return {
        "id": f"{comment.thread_id}/{comment.id}:{start}",
        "thread_id": comment.thread_id,
        "comment_id": comment.id,
        "parent_id": parent.id,
        "reply_start": start,
        "reply_end": start + len(reply),
        "parent_start": parent_start,
        "parent_end": parent_start + len(passage),
        "sentence_id": f"{parent.thread_id}/{parent.id}:{sentence}",
        "probability": 1.0 if kind == "quote" else confidence,
        "confidence": 1.0 if kind == "quote" else confidence,
        "source": {"quote": "quote", "sentence": "model"}.get(kind, "none"),
        "scope": "sentence" if kind == "quote" else kind,
        "stance": stance,
        "p_agree": 0.8 if stance == "agree" else 0.1,
        "p_disagree": 0.8 if stance == "disagree" else 0.1,
    }


@pytest.fixture
def scored(tmp_path):
    """A folder as `score` leaves it, and its summary. The second round answers the first."""
    shops, air, ask = "=Shops gain trade.", "Air clears.", "Would buses carry the commuters?"
    post = _message(
        "t3_a", None, f"Cars 🚗🚗 should go\n\nContext\n\nStreets 🌳 get quiet. {shops} {air} {ask}"
    )
    first = _message("t1_b", "t3_a", f"Mine 😀 lost trade.\n\nSo did others.\n\n{MARKUP}\n\nWhat context?")
    late = _message(
        "t1_c",
        "t3_a",
        "Trade rose in Ghent.\n\nNice weather.\n\nI like it all.\n\nMore context.",
        score=12,
        deltas=1,
    )
    deep = _message("t1_d", "t1_b", "A café wouldn’t, of its own free\nwill.\n\nTrams would.")
    # This thread numbers its messages anew.
    other = _message("t3_z", None, "Homework is useless\n\n" + "Nobody answered this. " * 300, "t3_z")
    orphan = _message("t1_b", "t1_gone", "Freedom will come, free of charge. 汽车很吵。", "t3_z")
    early_links = [
        _link(first, post, "Mine 😀 lost trade.", "gain trade.", "quote", "disagree"),
        _link(first, post, "So did others.", shops, "sentence", "disagree"),
        _link(first, post, MARKUP, air, "sentence", "agree", 0.44),
        _link(first, post, "What context?", "Context", "sentence", "neutral"),
    ]
    late_links = [
        _link(late, post, "Trade rose in Ghent.", f"{shops} {air}", "quote", "agree"),
        _link(late, post, "Nice weather.", air, "none", "neutral"),
        _link(late, post, "I like it all.", air, "message", "agree"),
        _link(late, post, "More context.", "Context", "quote", "neutral"),
        _link(
            deep,
            first,
            "A café wouldn’t, of its own free\nwill.",
            "Mine 😀 lost trade.",
            "sentence",
            "disagree",
        ),
        _link(deep, post, "Trams would.", ask, "quote", "disagree"),
    ]
    out = UPath(tmp_path / "score")
    shards = {
        "r000-00000": ([post, first], pa.Table.from_pylist(early_links)),
        "r000-00001": ([other, orphan], pa.Table.from_pylist(early_links).slice(0, 0)),
        "r001-00000": ([late, deep], pa.Table.from_pylist(late_links)),
    }
    for name, (messages, links) in shards.items():
        write_table(out / "messages" / f"{name}.parquet", to_table(messages))
        write_table(out / "sentences" / f"{name}-000.parquet", _sentences(messages))
        write_table(out / "links" / f"{name}-000.parquet", links)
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
        "read": 8,
        "kept": 6,
        "arguments": 1,
        "dropped": {"deleted": 2},
        "noted": {"missing_parents": 1},
        "warnings": ["most of the text is not English"],
        "inputs": [
            {"path": "/data/łódź_1.csv", "format": "table", "markup": "bbcode", "read": 8, "hash": "ab"}
        ],
        "links": {"quote": 4, "model": 4, "none": 2},
        "scopes": {"sentence": 8, "message": 1, "none": 1},
        "provenance": {"argray": "9.9", "date": "2020-01-03"},
        "config": {"inputs": [MARKUP]},
        "hashes": {"embedder": "0123"},
        "timings": {"ingest": 0.5},
    }


def _write_corpus(out, threads, comments, text):
    posts = [_message(f"p{n}", None, f"Cars block streets.\n\n{text}", f"p{n}") for n in range(threads)]
    pairs = [
        (post, _message(f"c{n}", post.id, text, post.id))
        for at, post in enumerate(posts)
        for n in range(comments(at))
    ]
    link = _link(pairs[0][1], pairs[0][0], text[0], "Cars block streets.", "sentence", "agree")
    links = [
        link
        | {
            "id": f"{post.id}/{each.id}:0",
            "thread_id": post.id,
            "comment_id": each.id,
            "parent_id": post.id,
            "sentence_id": f"{post.id}/{post.id}:0",
        }
        for post, each in pairs
    ]
    write_table(out / "messages" / "r000-00000.parquet", to_table([each for _, each in pairs] + posts))
    write_table(out / "sentences" / "r000-00000-000.parquet", _sentences(posts))
    write_table(out / "links" / "r000-00000-000.parquet", pa.Table.from_pylist(links))
    size = threads + len(pairs)
    counts = {"links": {"model": len(links)}, "scopes": {"sentence": len(links)}}
    return out, {"read": size, "kept": size, "dropped": {}, "noted": {}} | counts


@pytest.fixture
def corpus(tmp_path):
    """Writes a scored folder in which each of a thread's `comments(n)` comments answers its title."""
    return functools.partial(_write_corpus, UPath(tmp_path / "corpus"))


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
        "over_baselines": {"random": _gaps(0.45), "=1+1 & $x^$": _gaps(0.15)},
        "calibration": {"error": 0.07, "bins": bins},
        "confusion": {"validity": {"labels": [-1, 1], "counts": [[40, 20], [10, 50]]}},
        "class_f1": {"validity": {"invalid": 0.727, "valid": 0.769}},
    }
    texts = {"Reply": MARKUP, "Parent": "😀 This. That <b>. " + "Yes. " * 90}
    mistakes = [Mistake(f"row-{at}", at / 30, texts, [(2, 7)], [(8, 17)]) for at in range(30)]
    blocks = ["It costs $5 or $\\frac{6", "汉字 😀 \x00\x0b\ud83d", MARKUP, "A long block of text. " * 14]
    heat = HeatMap(MARKUP, blocks, [0.9, -0.1, 0.3, 0.55], [True, False, False, True])
    related = np.arange(20) % 4 == 0
    vectors = PairVectors(np.random.default_rng(0).normal(size=(20, 8)) + 2 * related[:, None], related)
    write_evaluate_report(out / "evaluate", run | figures | details, mistakes, [heat], vectors)

    trials = pd.DataFrame(
        {
            "trial": [1, 2, 3, 4],
            "status": ["stopped", "finished", "failed", "finished"],
            "p_at_1": [0.5, 0.7, None, 0.7],
            "learning_rate": [1e-5, 1e-4, 1e-2, 1e-3],
            "blocks": [2, 3, 8, 3],
            "encoder": ["$x^$", "small", "small", MARKUP],
        }
    )
    curves = {1: [(2, 0.5)], 2: [(2, 0.6), (3, 0.7)], 3: [], 4: [(2, 0.55), (3, 0.7)]}
    standing = {"metric": "p_at_1", "score": _figure(0.7), "dev_rows": 400, "runner_up": 4, "margin": 0.0}
    sweep = {"task": "pairs", "best_trial": 2, "trials": trials["status"].value_counts().to_dict()}
    sweep["standing"] = standing | {"tied": [4], "within_interval": [4]}
    write_tune_report(out / "tune", trials, curves, ["learning_rate", "blocks", "encoder"], run | sweep)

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
    texts = (f"Free trams would bankrupt the city. {MARKUP}", f"Free tdams would bankrupt the city. {MARKUP}")
    examples = dict.fromkeys(noisy, texts) | {"no-context@0.5": None}
    write_robustness_report(out / "robustness", run | results, examples)
    return out


FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-ipc-flooding-protection",  # else all but 200 changes of address in ten seconds are dropped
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
    """Open a page. After the test, it must have logged nothing and asked for nothing but its own files."""
    opened = set()

    def open_page(path, width=1200, place=""):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        chromium.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", screen
        )  # no window is as narrow as a phone
        opened.add(path.as_uri())
        chromium.get(path.as_uri() + place)
        return settled(chromium)

    chromium.get("about:blank")
    for log in ("browser", "performance"):
        chromium.get_log(log)
    yield open_page
    assert chromium.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in chromium.get_log("performance")]
    asked = {
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    }
    asked = {re.sub(r"report_files/\w+\.js$", "report.html", url) for url in asked}
    assert {url for url in asked if urlsplit(url).scheme not in ("data", "chrome")} == opened

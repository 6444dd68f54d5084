import json
from pathlib import Path

import yaml

from argray.report.methods import methods_paragraph
from argray.tasks.stance.benchmark import StanceBenchmark
from argray.tasks.stance.data.rows import StanceRow
from argray.version import VERSION

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = json.loads((ROOT / "tests/releases/v1/scored/summary.json").read_text())
MADE = {
    "command": "score",
    "argray": "9.9",
    "date": "2031-05-06T07:08:09+00:00",
    "models": {"pairs": {"name": "builtin", "checkpoint": "some/embedder", "revision": "abcdef012345"}},
    "device": "cpu",
    "precision": "int8",
    "thresholds": {},
}


def test_the_paragraph_is_filled_from_the_run_and_each_citation_is_listed():
    summary = FIRST_RELEASE | {"provenance": MADE}
    text = methods_paragraph(summary)
    for part in (
        "9.9",
        "2031-05-06",
        "63 records",
        "1 bot",
        "16 comments",
        "41 by",
        "19 by",
        "abcdef0",
        "int8",
    ):
        assert part in text
    cited = text.partition("\n")[2]
    assert "Habernal" in cited and "Walker" in cited
    assert "Alshomary" not in cited and "Angelopoulos" not in cited


def test_a_trained_model_is_named_by_its_data_and_not_by_its_folder():
    model = {"name": "/home/someone/model", "hash": "0123", "trained_on": ["own.jsonl"]}
    made = MADE | {"models": {"pairs": model}, "thresholds": {"pairs": {"doubt": 0.25}}}
    summary = FIRST_RELEASE | {"provenance": made}
    text = methods_paragraph(summary)
    assert "own.jsonl" in text and "doubt 0.25" in text and "someone" not in text
    assert "\nShi et al. (2022)" in text


def test_a_summary_with_no_provenance_claims_no_version_or_model():
    text = methods_paragraph(FIRST_RELEASE)
    assert text.startswith("We used argray. Of 63 records") and "built" not in text


def test_the_citation_file_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == VERSION


def test_an_index_says_how_its_corpus_was_scored_too():
    summary = {"sentences": 1200, "members": 30, "claims": 1, "provenance": MADE | {"command": "index"}}
    text = methods_paragraph(summary | {"scoring": FIRST_RELEASE | {"provenance": MADE}})
    assert "1,200 sentences indexed with FAISS, 30 were grouped into 1 recurring claim," in text
    assert "63 records" in text and text.count("some/embedder") == 1


def test_both_link_models_are_named_only_where_both_were_used():
    second = {"name": "builtin-multilingual", "checkpoint": "some/other", "revision": "0123456789"}
    summary = FIRST_RELEASE | {
        "provenance": MADE | {"models": MADE["models"] | {"pairs_multilingual": second}}
    }
    both = methods_paragraph(summary | {"pair_models": {"builtin": 30, "builtin-multilingual": 1}})
    assert "“builtin” model (30 comments) and argray's “builtin-multilingual” model (1 comment)" in both
    assert "“builtin” model" not in methods_paragraph(summary | {"pair_models": {"builtin-multilingual": 1}})


def test_the_paragraph_names_what_the_bootstrap_drew():
    made = MADE | {"command": "evaluate", "models": {"model": {"name": "builtin"}}}
    made["inputs"] = [{"path": "a.jsonl", "hash": "0123"}]
    for threads, drawn in {"aaaa": "single rows", "abcd": "single rows", "aabb": "whole threads"}.items():
        rows = [StanceRow(id="1", thread=thread, quotation="a", reply="b") for thread in threads]
        result = {"n": 4, "data": "stance", "resampled": StanceBenchmark(rows).resampled()}
        assert f"resample {drawn}." in methods_paragraph(result | {"provenance": made})

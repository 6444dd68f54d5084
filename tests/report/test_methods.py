import json
from pathlib import Path

import yaml

from argray.config import COMMANDS
from argray.evaluation.noise_settings import conditions
from argray.report.methods import methods_paragraph
from argray.tasks.pairs.data.stances import StanceRow
from argray.tasks.stance.benchmark import StanceBenchmark
from argray.training.tuning.space import Range, SearchSpace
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
    assert "1,200 sentences indexed with FAISS, 30 were grouped into 1 claim by key point" in text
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


def test_a_robustness_test_says_what_its_noise_was():
    made = MADE | {"command": "robustness", "models": {"model": {"name": "builtin"}}}
    made["inputs"] = [{"path": "a.jsonl", "hash": "0123"}]
    noisy = {str(each): each._asdict() for each in conditions(["delete", "lowercase@1"])}
    result = {"n": 4, "data": "stance", "config": {"seed": 3}, "conditions": {"clean": {}} | noisy}
    text = methods_paragraph(result | {"provenance": made})
    assert "4 noisy copies of those rows (seed 3)" in text and "\nMa, E. (2019)" in text
    assert "10%, 30% or 50% of the words were deleted; 100% of the rows lost their capitals" in text


def test_a_sweep_says_what_was_searched_and_how_the_winner_was_chosen():
    config = COMMANDS["tune pairs"].parse({"train": "/home/someone/own.jsonl"})
    space = {"learning_rate": Range(low=1e-5, high=1e-3, log=True), "blocks,block_tokens": [[2, 24], [1, 48]]}
    standing = {"metric": "p_at_1", "score": {"value": 0.8}, "dev_rows": 75, "runner_up": 1, "margin": 0.04}
    summary = {"task": "pairs", "trials": {"finished": 2, "stopped": 1}, "best_trial": 3}
    summary |= {"standing": standing | {"tied": [], "within_interval": [1]}, "best": {"blocks": 2}}
    summary |= {"space": SearchSpace(config.training(), space).as_dict(), "config": config.model_dump()}
    text = methods_paragraph(summary | {"provenance": MADE | {"command": "tune"}})
    assert "from 1e-05 to 0.001 on a log scale; blocks,block_tokens among (2, 24) and (1, 48)." in text
    assert "3 trials (2 finished, 1 stopped)" in text and "75 dev rows" in text and "4.0 points above" in text
    assert "own.jsonl" in text and "someone" not in text and "\nAkiba" in text and "\nLi, L." in text
    summary["config"]["search"] = "grid"
    assert "ASHA" not in methods_paragraph(summary | {"provenance": MADE | {"command": "tune"}})

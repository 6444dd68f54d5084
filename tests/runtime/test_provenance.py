import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import argray
from argray.config import EvaluateConfig, ScoreConfig
from argray.files import locate, read_json
from argray.report.methods import methods_paragraph
from argray.runtime.provenance import provenance
from argray.tasks.pairs.model import PairModel
from argray.version import VERSION

V1 = Path(__file__).parents[1] / "releases" / "v1"


def described(path):
    content = path.read_bytes()
    return {"path": str(path), "size": len(content), "hash": hashlib.sha256(content).hexdigest()[:16]}


def test_a_summary_names_the_version_the_day_and_each_input(sample_threads, tmp_path):
    made = argray.ingest(sample_threads, out=tmp_path)["provenance"]
    assert (made["argray"], made["libraries"]["numpy"]) == (VERSION, np.__version__)
    assert abs(datetime.now(UTC) - datetime.fromisoformat(made["date"])).days < 1
    assert made["inputs"] == [described(sample_threads)]
    assert (made["models"], made["precision"]) == ({}, None)


@pytest.mark.parametrize(
    ("asked", "gpus", "used"), [("auto", 0, "int8"), ("auto", 1, "fp16"), ("fp32", None, "fp32")]
)
def test_auto_is_recorded_as_what_it_came_to(asked, gpus, used, tmp_path):
    config = ScoreConfig.parse({"inputs": ["x"], "precision": asked})
    made = provenance("score", config, PairModel.at(None).hashes(), locate(tmp_path), gpus)
    assert made["precision"] == used
    assert re.fullmatch("[0-9a-f]{40}", made["models"]["pairs"]["revision"])


def test_a_folder_that_goes_on_with_the_first_ranker_says_so(tmp_path):
    config = ScoreConfig.parse({"inputs": ["x"], "valnov": V1 / "valnov"})
    made = provenance("score", config, {"built-in ranker": "10a68c3868fa323c"}, locate(tmp_path), 0)
    assert made["models"]["pairs"]["name"] == "builtin-1"
    assert made["thresholds"]["valnov"] == read_json(locate(V1 / "valnov" / "argray.json"))["decisions"]


def test_an_evaluation_names_its_model_and_its_data(tmp_path):
    data = V1 / "mined" / "links-dev.jsonl.gz"
    config = EvaluateConfig.parse({"model": V1 / "pairs", "data": data, "doubt": 0.3})
    hashes = PairModel.at(config.model).hashes()
    made = provenance("evaluate", config, hashes, locate(tmp_path), 0)
    assert made["inputs"] == [described(data)] and made["thresholds"]["model"]["doubt"] == 0.3
    assert 0 < made["thresholds"]["model"]["link"] < 1
    assert list(made["models"]) == ["model"]  # links data asks for no stance
    text = methods_paragraph({"n": 5, "data": "links", "provenance": made})
    assert hashes["pair model"] in text and "5 rows of links data (links-dev.jsonl.gz" in text

import csv
import io

import numpy as np
import pandas as pd
import pytest

from argray.errors import UserError
from argray.evaluation.benchmark import measure
from argray.files import SAMPLE, locate
from argray.models.checkpoint import find_checkpoint
from argray.models.folder import read_manifest
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.benchmark import TaskB, read_benchmark
from argray.tasks.valnov.classifier import ValnovClassifier
from argray.tasks.valnov.data.reading import Argument, Row, read_file
from argray.tasks.valnov.networks.nli_features import NliFeatures
from argray.tasks.valnov.settings import Architecture

DEV = locate(SAMPLE / "valnov-dev.csv")
ARGUMENTS = [row.arguments[0] for row in read_file(DEV)]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"preset": "paper", "batch_size": 32},
        {"preset": "paper", "batch_size": 32, "lora_rank": 2},
        {"preset": "paper-small"},
        {"preset": "paper-small", "nli": False},
    ],
)
def test_a_saved_model_scores_as_it_did_in_training(trained, settings):
    trainer, folder = trained(**settings, learning_rate=0.004)
    assert {path.suffix for path in folder.rglob("*.*")} <= {".json", ".md", ".safetensors", ".txt"}
    model, benchmark = ValnovClassifier(folder, InferenceSettings(threads=1)), read_benchmark(DEV)
    np.testing.assert_allclose(model.scores(ARGUMENTS), trainer.state.best_outputs["scores"], atol=1e-4)
    assert (
        benchmark.statistic(benchmark.marks(benchmark.predict(model))) == read_manifest(folder)["dev_scores"]
    )


def test_the_tiny_model_learns_that_a_copy_is_not_novel(predictor):
    premise = "Buses in our town are always late. Drivers wait in the same jams as cars."
    copied = predictor.assess(premise, "Buses in our town are always late.")
    assert (
        copied.novelty
        < 0.5
        < predictor.assess(premise, "Bicycle lanes would make children healthier.").novelty
    )


def test_no_score_depends_on_the_other_rows(classifier):
    alone = np.concatenate([classifier.scores([argument]) for argument in ARGUMENTS])
    np.testing.assert_allclose(classifier.scores(ARGUMENTS), alone, atol=1e-4)


def test_bf16_features_are_close_to_fp32_and_are_cached_apart(tiny_bert, tmp_path):
    def reader(precision):
        runtime = InferenceSettings(precision=precision, threads=1)
        return NliFeatures(find_checkpoint(tiny_bert), "weights", Architecture(nli=False), runtime)

    rough, exact = (np.stack(reader(each).inputs(ARGUMENTS[:6], tmp_path)) for each in ("bf16", "fp32"))
    assert 0 < np.linalg.norm(rough - exact) < 0.03 * np.linalg.norm(exact)
    again = reader("bf16")
    assert np.array_equal(again.inputs(ARGUMENTS[:6], tmp_path), rough)
    assert "encoder" not in vars(again)


@pytest.mark.parametrize("text", ["", "word", "\ud83d [SEP] </s>", "x" * 40_000, "so long " * 5000], ids=len)
def test_any_text_gets_probabilities(classifier, text):
    scores = classifier.scores([Argument(text, text, text), Argument("", "A premise.", text)], remember=True)
    assert np.isfinite(scores).all()


def test_swapping_two_conclusions_flips_the_answer(classifier):
    rows = [
        Row("1", *one[:2], (one.conclusion, other.conclusion))
        for one in ARGUMENTS[:4]
        for other in ARGUMENTS[:4]
    ]
    swapped = [Row("1", row.topic, row.premise, row.conclusions[::-1]) for row in rows]
    one, other = (
        np.array([each["labels"] for each in TaskB(some).predict(classifier)]) for some in (rows, swapped)
    )
    assert set(one.ravel()) == {-1, 0, 1}
    assert (one == -other).all()


def test_a_table_gives_what_its_rows_give(predictor):
    topic, premise, conclusion = ARGUMENTS[0]
    table = pd.DataFrame({"Premise": premise, "conclusion": [conclusion, None]}, index=["a", "b"])
    assert predictor.assess_table(table).loc["a"].tolist() == pytest.approx(
        predictor.assess(premise, conclusion), abs=1e-5
    )
    others = [argument.conclusion for argument in ARGUMENTS[:8]]
    pairs = pd.DataFrame(
        {"topic": topic, "premise": premise, "conclusion_1": conclusion, "Conclusion 2": others}
    )
    answers = [list(predictor.compare(premise, conclusion, other, topic)) for other in others]
    assert predictor.compare_table(pairs).to_numpy().tolist() == answers
    assert np.any(answers)
    assert predictor.assess_table(table[:0]).shape == (0, 2)
    with pytest.raises(UserError, match="no column called Conclusion"):
        predictor.assess_table(table[["Premise"]])


def test_the_prediction_file_repeats_its_input_exactly(classifier, tmp_path):
    (tmp_path / "a.csv").write_text('topic,Premise,Conclusion\n=1+1," Say ""no"",\nnow ",-None\n')
    benchmark = read_benchmark(locate(tmp_path / "a.csv"))
    predictions = benchmark.predict(classifier)
    name, content = benchmark.prediction_file(predictions)
    header, row = csv.reader(io.StringIO(content.decode(), newline=""))
    assert (name, header[3:]) == ("predictions.csv", ["predicted validity", "predicted novelty"])
    assert row[:3] == ["=1+1", ' Say "no",\nnow ', "-None"]
    assert set(row[3:]) <= {"-1", "1"}
    assert measure(benchmark, predictions)["metrics"] == {}


def test_details_and_mistakes_follow_the_predictions():
    benchmark = read_benchmark(DEV)
    predictions = [{"labels": [1, -1], "confidences": [0.9, 0.6]}] * len(benchmark.rows)
    details, right = benchmark.details(predictions), [row.labels for row in benchmark.rows].count((1, -1))
    counts = np.array(details["confusion"]["valnov"]["counts"])
    assert (counts[:, 2].sum(), counts[2, 2]) == (len(predictions), right)
    assert details["class_f1"]["valnov"]["valid, not novel"] == 2 * right / (right + len(predictions))
    assert len(benchmark.mistakes(predictions)) == len(predictions) - right

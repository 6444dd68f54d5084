import json
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax
from sklearn.metrics import f1_score

import argray
from argray.codebook import Code, Codebook
from argray.config import COMMANDS, EvaluateConfig
from argray.errors import UserError
from argray.evaluation.data_files import read_benchmark
from argray.files import SAMPLE, locate
from argray.models.folder import read_manifest
from argray.models.settings import InferenceSettings
from argray.runtime.predictions import models_and_data
from argray.tasks.codes.features import surface_features
from argray.tasks.codes.heads import BLANK, Calibration
from argray.tasks.codes.metrics import codes_scores
from argray.tasks.codes.model import CodesModel
from argray.tasks.codes.settings import WORKED_CODEBOOK, TrainCodesConfig
from argray.tasks.codes.task import CodesTask
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here

CODEBOOK = """
asks: {question: "Does it ask?", answers: [yes, no, unclear]}
trams: {question: "Is it about trams?", answers: [1, 0]}
unused: {question: "Is it left blank?", answers: [a, b]}
"""
TEXTS = ["Why is the {} late?", "The {} is late.", "I like the {} a lot.", "Nobody takes the {} now."]
VEHICLES = ["tram", "bus", "ferry", "taxi", "old bus"]


def labelled(count, threads="t"):
    """Rows of `label`'s file. A third leave `trams` blank, and answers are typed loosely."""
    rows = []
    for n in range(count):
        reply = TEXTS[n % 4].format(VEHICLES[n % 5])
        codes = {"asks": "Yes" if "?" in reply else "no", "trams": int("tram" in reply) if n % 3 else None}
        row = {"id": f"c{n}@7", "thread": f"{threads}{n // 6}", "parent": "Hello. Fares are high."}
        row |= {"comment": f"Well.\n\n{reply}", "reply_span": [7, 7 + len(reply)], "quotation_span": [7, 22]}
        rows.append(row | {"codes": codes, "labeller": "model:big"})
    return rows


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def codebook(tmp_path_factory):
    (path := tmp_path_factory.mktemp("codebook") / "codebook.yaml").write_text(CODEBOOK)
    return path


def task_of(codebook, *train, **settings):
    return CodesTask(
        TrainCodesConfig.parse({"preset": "tiny", "codebook": codebook, "train": train} | settings)
    )


def trained(task, folder):
    trainer = Trainer(task, task.prepare(map_here, folder))
    trainer.fit()
    export_model(trainer, task.inventory(), locate(folder / "model"))
    return trainer


@pytest.fixture(scope="module")
def model(codebook, tmp_path_factory):
    folder = tmp_path_factory.mktemp("codes")
    trained(task_of(codebook, write(folder / "labels.jsonl", labelled(60))), folder)
    return folder / "model"


def test_it_learns_from_few_labels_with_blanks_and_remembers_its_codebook(model, codebook):
    replies = pd.Series(["Why is the tram late?", "I like the ferry a lot."], ["x", "y"])
    loaded = pickle.loads(pickle.dumps(argray.load(model)))
    said = loaded.code("Fares are high.", replies)
    assert list(said[["code", "answer"]].itertuples(name=None)) == [
        *[("x", "asks", "yes"), ("x", "trams", "1"), ("y", "asks", "no"), ("y", "trams", "0")]
    ]
    assert said.probability.between(0.7, 1).all() and list(loaded.codebook) == ["asks", "trams"]
    assert loaded.code("Fares are high.", replies["y"]).probability.tolist() == pytest.approx(
        said.probability["y"].tolist(), abs=1e-4
    )
    assert loaded.code("", []).empty and loaded.code(None, ["", "word " * 2000]).probability.notna().all()
    manifest = read_manifest(model)
    assert manifest["codebook"]["digest"] == Codebook.read(codebook).digest
    assert manifest["labellers"] == {"model:big": 60} and manifest["dev_scores"]["codes_f1"] > 0.9


def test_the_user_is_warned_of_blank_codes_and_rare_answers(codebook, tmp_path):
    notes = task_of(codebook, write(tmp_path / "labels.jsonl", labelled(60))).inventory().notes
    assert len(notes) == 3 and "has unused" in notes[0] and "unclear (0)" in notes[1] and "1 (8)" in notes[2]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"codebook": "0123"}, "these labels were made for another codebook"),
        ({"codes": {"asks": "maybe"}}, "'maybe' is none of the answers of asks: yes, no, unclear"),
        ({"codes": {"tone": "yes"}}, "tone is none of the codebook's codes"),
        ({"codes": ["yes"]}, "codes: Input should be a valid dictionary"),
        ({"reply_span": [7, 700]}, "reply_span .7, 700. is no passage"),
        ({"quotation_span": None}, "quotation_span: Field required"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_in_training_and_testing(change, cause, codebook, model, tmp_path):
    rows = labelled(8, "other")
    file = write(tmp_path / "labels.jsonl", [*rows[:2], rows[2] | change, *rows[3:]])
    with pytest.raises(UserError, match=f"labels.jsonl, line 3: {cause}"):
        task_of(codebook, file).inventory()
    with pytest.raises(UserError, match=f"labels.jsonl, line 3: {cause}"):
        models_and_data(EvaluateConfig.parse({"model": model, "data": file}))


def test_the_codebook_is_found_beside_the_labels_or_asked_for(codebook, tmp_path):
    file = write(tmp_path / "labels.jsonl", labelled(8))
    with pytest.raises(UserError, match="give the --codebook"):
        task_of(None, file).inventory()
    (tmp_path / "summary.json").write_text(json.dumps(Codebook.read(codebook).record()))
    assert list(task_of(None, file).codes) == ["asks", "trams"]
    assert task_of(None).codes == Codebook.read(WORKED_CODEBOOK)


def test_a_persons_answer_comes_before_a_models(codebook, tmp_path):
    rows = labelled(8)
    own = rows[1] | {"codes": {"asks": "unclear"}, "labeller": None}
    train = task_of(codebook, write(tmp_path / "a", rows), write(tmp_path / "b", [own])).split.train
    assert len(train) == 8 and train[0].codes == {"asks": "unclear", "trams": "0"}


def test_a_file_with_targets_and_codes_tests_either_model(tmp_path):
    both = write(tmp_path / "both", [row | {"scope": "message", "stance": "agree"} for row in labelled(4)])
    assert [read_benchmark(str(both), tested=task).task for task in ("pairs", "codes")] == ["stance", "codes"]
    mixed = write(tmp_path / "mixed", [*labelled(2), labelled(3)[2] | {"scope": "none", "stance": "agree"}])
    assert [len(read_benchmark(str(mixed), tested=task).rows) for task in ("pairs", "codes")] == [1, 3]
    assert read_benchmark(str(SAMPLE / "codes.jsonl")).task == "codes"


def test_no_head_learns_from_the_rows_that_calibrate_it(codebook, tmp_path):
    task = task_of(codebook, write(tmp_path / "labels.jsonl", labelled(30)))
    prepared = task.prepare(map_here, tmp_path)
    assert len({(row.thread, e.fold) for row, e in zip(task.split.train, prepared.train, strict=True)}) == 5
    network, held = task.build(prepared), [example for example in prepared.train if example.fold == 2]
    task.loss(network, network(held), held)["loss"].backward()
    assert network.all_weights.grad.any(2).any(0).tolist() == [True, True, False, True, True]


def test_adapters_read_the_features_that_scoring_does_and_are_saved(codebook, tmp_path):
    files = [write(tmp_path / name, labelled(count, name)) for name, count in (("train", 20), ("dev", 8))]
    task = task_of(codebook, files[0], dev=files[1], lora_rank=2, learning_rate=0.01, precision="fp32")
    trainer = trained(task, tmp_path)
    dev, opened = (
        trainer.prepared.dev,
        CodesModel.at(tmp_path / "model").open(InferenceSettings(precision="fp32")),
    )
    scored = opened.encoder.features([(row.quotation, row.reply) for row in task.split.dev])
    with torch.no_grad():
        assert trainer.model.features(dev).numpy() == pytest.approx(scored, abs=1e-3)
    assert np.abs(scored - [example.features for example in dev]).max() > 0.05


def test_adapters_are_refused_the_heads_learning_rate():
    assert TrainCodesConfig.parse({"lora_rank": "8"}).learning_rate == 3e-4
    with pytest.raises(UserError, match="is for the heads alone"):
        TrainCodesConfig.parse(TrainCodesConfig.parse({}).to_repeat() | {"lora_rank": 8})


def test_calibration_mends_overconfidence_and_keeps_a_rare_answers_share():
    random, codes = np.random.default_rng(0), Codebook({"c": Code("?", dict.fromkeys("abcd", ""))})
    true = random.normal(size=(8000, 4)) + np.array([2, 0, -2, -50])
    labels = (true + random.gumbel(size=true.shape)).argmax(1)
    shares, given = np.bincount(labels, minlength=4) / 8000, np.where(np.arange(8000) % 4, labels, BLANK)
    logits = 3 * true.clip(-6)
    fitted = Calibration.fitted(codes, logits[:4000], given[:4000, None], shares)
    ((chosen, sure),) = fitted(codes, logits[4000:])
    assert np.abs(sure - softmax(true[4000:], 1)[np.arange(4000), chosen]).mean() < 0.02
    assert np.bincount(chosen, minlength=4) / 4000 == pytest.approx(shares, rel=0.25)
    assert (true.argmax(1) == 2).mean() < shares[2] / 4


def test_macro_f1_is_that_of_scikit_learn_without_the_blanks():
    marks = np.random.default_rng(0).integers([BLANK, 0], 3, (50, 2, 2))
    codes = Codebook(dict.fromkeys("xy", Code("?", dict.fromkeys("abc", ""))))
    expected = [f1_score(*own[own[:, 0] != BLANK].T, average="macro") for own in marks.swapaxes(0, 1)]
    scores = codes_scores(marks, codes)
    assert [scores[name] for name in ("f1_x", "f1_y", "codes_f1")] == pytest.approx(
        [*expected, np.mean(expected)]
    )


def test_the_score_config_with_its_flag_can_be_pickled():
    config = COMMANDS["score"].parse({"inputs": ["dump"], "codes": "model"})
    assert pickle.loads(pickle.dumps(config)) == config


def test_a_pseudonyms_digits_are_no_number():
    assert (surface_features("Ask @0a1b2c3d0a1b2c3d.") == surface_features("Ask @user.")).all()


def test_scoring_adds_only_codes_and_an_audit_corrects_them(model, codebook, sample_threads, tmp_path):
    out, settings = tmp_path / "scored", {"pairs": "builtin-fast", "export": ["csv", "convokit", "deposit"]}
    argray.score(sample_threads, **settings, out=out)
    written = {file: file.stat().st_mtime_ns for file in out.glob("[ls]*/*.parquet")}
    summary = argray.score(sample_threads, **settings, codes=model, out=out)
    assert set(summary["stage_seconds"]) == {"read", "codes", "write"}
    assert written and written == {file: file.stat().st_mtime_ns for file in written}
    links, codes = pd.read_parquet(out / "links").set_index("id"), pd.read_parquet(out / "codes")
    assert summary["codes"] == len(codes) == 2 * len(links) == len(pd.read_csv(out / "export/codes.csv"))
    said = argray.load(model).code(links.quotation, links.reply).set_index("code", append=True)
    stored = codes.set_index(["link_id", "code"]).loc[said.index]
    assert list(stored.answer) == list(said.answer)
    assert list(stored.probability) == pytest.approx(list(said.probability), abs=1e-4)
    deposit = pd.read_csv(out / "export/deposit/codes.csv")
    assert len(deposit) == len(codes) and list(deposit) == ["link_id", "code", "answer", "probability"]
    utterances = map(json.loads, (out / "export/convokit/utterances.jsonl").read_text().splitlines())
    assert sum(len(link["codes"]) for one in utterances for link in one["meta"]["links"]) == len(codes)
    assert "labels of big, a language model" in (out / "report.html").read_text()

    argray.audit(out, codebook=codebook, sample=30, out=tmp_path / "audit")
    sheet = pd.read_csv(tmp_path / "audit/sample.csv", dtype=str)
    sheet["asks"] = ["yes" if "?" in links.reply[link] else "no" for link in sheet["id"]]
    sheet.to_csv(tmp_path / "filled.csv", index=False)
    metrics = argray.audit(out, labels=tmp_path / "filled.csv", out=tmp_path / "audit")["metrics"]
    share = metrics["share_asks_yes"]
    assert (
        "accuracy_asks" in metrics and share["low"] <= links.reply.str.contains(r"\?").mean() <= share["high"]
    )
    rows = task_of(None, tmp_path / "audit/labels.jsonl.gz").split.train
    assert {(row.quotation, row.reply) for row in rows} <= set(zip(links.quotation, links.reply, strict=True))


@pytest.mark.slow
def test_the_commands_tune_evaluate_add_noise_and_score_on_workers(ray_cluster, codebook, forum, tmp_path):
    train, test = write(tmp_path / "train", labelled(40)), write(tmp_path / "test", labelled(12, "other"))
    settings = {"preset": "tiny", "codebook": codebook, "train": train, "workers": 1}
    model = argray.tune("codes", **settings, trials=1, out=tmp_path / "tune")["model"]
    result = argray.evaluate(model, test, workers=1, out=tmp_path / "evaluate")
    assert (
        result["metrics"]["f1_asks"]["value"]
        == 1
        > result["baselines"]["commonest answer"]["f1_asks"]["value"]
    )
    assert sum(map(sum, result["confusion"]["trams"]["counts"])) == 8
    noisy = argray.robustness(model, test, noise=["keyboard@0.5"], workers=1, out=tmp_path / "noise")
    assert noisy["conditions"]["clean"]["metrics"] == result["metrics"]
    assert noisy["conditions"]["keyboard@0.5"]["changed"] > 0
    (two_shards := tmp_path / "forum").write_bytes(b"".join(forum.read_bytes().splitlines(True)[:336]))
    argray.score(two_shards, pairs="builtin-fast", codes=model, workers=1, out=tmp_path / "scored")
    assert (tmp_path / "scored/_work/ray-statistics.txt").exists()
    links, codes = (pd.read_parquet(tmp_path / "scored" / name) for name in ("links", "codes"))
    said = argray.load(model).code(links.quotation.set_axis(links.id), links.reply.set_axis(links.id))
    stored = codes.set_index(["link_id", "code"]).loc[said.set_index("code", append=True).index]
    assert len(codes) == len(said) == 2 * len(links)
    assert list(stored.probability) == pytest.approx(list(said.probability), abs=1e-4)

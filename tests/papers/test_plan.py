import shutil

import pytest

import argray
from argray.config import COMMANDS
from argray.files import SAMPLE
from argray.papers.plan import chosen_rows, departures, points_of, read_data, trials_of
from argray.tasks.pairs.data.noise import json_lines
from argray.tasks.pairs.settings import TrainPairsConfig

TWELVE = "The context#the quotation#the true reply#its context" + "#a wrong reply#another context" * 4 + "\n"


def config_of(paper, **settings):
    return COMMANDS[f"reproduce {paper}"].parse({"data": "data"} | settings)


def trained(config):
    trials = trials_of(chosen_rows(config), config)
    return [trials.config(point) for point in trials.points]


def test_rows_that_train_alike_share_their_trials():
    config = config_of("pairs", seeds=2, seed=5)
    rows = {row.name: points_of(row, config) for row in chosen_rows(config)}
    assert len(rows) == 8 + 6 + 8 + 5
    assert rows["All"] == rows["All, word noise"] == rows["Temperature 0.05"] == rows["Blocks 6 × 42"]
    assert [one.seed for one in trained(config)] == [5] * 18 + [6] * 18


def test_the_full_method_is_the_paper_preset():
    (ours,) = trained(config_of("pairs", seeds=1, rows="all"))
    assert ours == TrainPairsConfig.parse({"preset": "paper", "train_ranker": False})


def test_the_six_valnov_rows_differ_as_the_papers_do():
    found = [
        (one.nli, one.multitask, one.oversample, one.encoder) for one in trained(config_of("valnov", seeds=1))
    ]
    plain, nli = "FacebookAI/roberta-large", "FacebookAI/roberta-large-mnli"
    models = [(False, False, plain), (True, False, nli), (True, True, nli)]
    assert found == [(a, b, over, encoder) for over in (False, True) for a, b, encoder in models]


def test_rows_are_chosen_by_name_or_by_table():
    rows = chosen_rows(
        config_of("pairs", preset="paper-small", rows=["ACE + hard samples", "no-context", "blocks"])
    )
    assert [row.name for row in rows[:4]] == ["Random", "No context", "ACE + hard samples", "Blocks 4 × 12"]
    assert len(rows) == 8


@pytest.mark.parametrize("paper", ["pairs", "valnov"])
def test_a_changed_setting_reaches_every_trial_and_is_a_departure(paper, tmp_path):
    always = list(config_of(paper).paper.departures)
    assert departures(config_of(paper, seed=3, threads=2)) == always
    config = config_of(paper, epochs=2, encoder=tmp_path, seeds=1)
    assert {(one.epochs, one.encoder) for one in trained(config)} == {(2, str(tmp_path.resolve()))}
    changed = sorted(line.partition(",")[0] for line in departures(config) if line not in always)
    assert changed == [f"--encoder is {tmp_path.name}", "--epochs is 2"]


def test_the_papers_own_files_are_read_without_dev(tmp_path):
    for name in ("train.txt", "Test.txt"):
        (tmp_path / name).write_text(TWELVE)
    data = read_data(config_of("pairs", data=tmp_path))[1]
    assert {split: len(found.rows[0].candidates) for split, found in data.items()} == {"train": 5, "test": 5}


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        (None, {}, "there is no such folder"),
        ({"train.txt": TWELVE}, {}, r"one file called test\.\*, and has none"),
        ({"train.txt": TWELVE, "train.old": TWELVE}, {}, "and has train.old and train.txt"),
        ({"train.txt": TWELVE, "test.txt": TWELVE + "a#b\n"}, {}, "test.txt, line 2: 2 fields"),
        (
            {"train.txt": TWELVE, "test.csv": "Premise,Conclusion\na,b\n"},
            {},
            "must be labelled five-way data",
        ),
        ({}, {"rows": "everything"}, "--rows 'everything': there are ablation, noise, .*no-context"),
        ({}, {"contrastive": False}, "--contrastive is set by each row"),
        ({}, {"train": "a.txt"}, "the files are found in --data"),
        ({}, {"seeds": 0}, "--seeds 0"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(files, settings, message, tmp_path):
    for name, text in (files or {}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(argray.UserError, match=message):
        argray.reproduce(
            "pairs", tmp_path / ("absent" if files is None else ""), out=tmp_path / "out", **settings
        )
    assert not (tmp_path / "out").exists()


def test_a_dry_run_lists_the_trials_and_names_the_flag_for_another_embedder(
    tmp_path, sample_rows, tiny_bert, monkeypatch, capsys
):
    from argray.models import checkpoint

    def download(name, real=checkpoint._download):
        if "simcse" in name:
            raise OSError("403 Forbidden")
        return real(name)

    monkeypatch.setattr(checkpoint, "_download", download)
    monkeypatch.setattr("argray.papers.cost._TIMED_SECONDS", 0)
    for split in ("train", "test"):
        (tmp_path / f"{split}.jsonl").write_bytes(json_lines(sample_rows[1]))
    settings = {
        "encoder": tiny_bert,
        "rows": ["no-context", "ace", "all"],
        "seeds": 1,
        "out": tmp_path / "out",
    }
    result = argray.reproduce("pairs", tmp_path, dry_run=True, **settings)
    assert [trial["rows"] for trial in result["trials"]] == [["no-context"], ["ace"], ["all"]]
    none, ace, full = (trial["tokens"] for trial in result["trials"])
    assert 0 < none < ace < full / 2 and result["hours"] > 0
    assert "would be refused: princeton-nlp/sup-simcse" in capsys.readouterr().err
    with pytest.raises(argray.UserError, match=r"403 Forbidden\. --embedder names another"):
        argray.reproduce("pairs", tmp_path, **settings)
    assert not (tmp_path / "out").exists()


def test_valnov_reads_task_a_and_passes_over_the_other_files(tmp_path):
    for name in ("TaskA_train", "TaskA_dev", "TaskA_test", "TaskA_test-without-labels", "TaskB_test"):
        shutil.copy(SAMPLE / "valnov-dev.csv", tmp_path / f"{name}.csv")
    files = read_data(config_of("valnov", data=tmp_path))[0]
    assert files == {split: str(tmp_path / f"TaskA_{split}.csv") for split in ("train", "dev", "test")}

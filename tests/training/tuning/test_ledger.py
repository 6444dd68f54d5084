import pytest

from argray.files import locate, write_json
from argray.models.folder import copy_model, describe, whole_manifest
from argray.report.methods import sweep_outcome
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.tuning.ledger import Ledger, Trial
from argray.training.tuning.space import SearchSpace


def test_a_trial_is_judged_by_what_it_did_before_it_was_stopped_and_a_preview_only_at_first(tmp_path):
    ledger = Ledger(locate(tmp_path), SearchSpace.of(TrainPairsConfig(), None, grid=False), "p_at_1")
    preview, *history = ({"epoch": epoch, "p_at_1": score} for epoch, score in [(1 / 3, 9), (1, 2), (2, 3)])
    write_json(ledger.files({}).progress, {"preview": preview, "history": history})
    stops = [0, 1 / 3, 1, None]
    assert [ledger.score(Trial(1, {}, stopped_after=each)) for each in stops] == [None, 9, 2, 3]
    write_json(ledger.files({}).progress, {"history": history})  # as format version 1 has it
    assert ledger.score(Trial(1, {}, stopped_after=1)) == 2


@pytest.mark.parametrize(
    ("second", "margin", "tied", "within", "said"),
    [
        (0.8, 0, [2], [2], "Trial 1 tied with trial 2 (dev P@1 80.0%), and was kept for being the earliest."),
        (0.75, 0.05, [], [2], "5.0 points above trial 2, a margin that could be chance."),
        (0.7, 0.1, [], [], "Trial 1 scored highest (dev P@1 80.0%), 10.0 points above trial 2."),
        (None, None, [], [], "Trial 1 was the only one to finish"),
    ],
)
def test_the_best_trial_is_measured_against_the_other_finished_ones(
    second, margin, tied, within, said, tmp_path
):
    ledger = Ledger(locate(tmp_path), SearchSpace(TrainPairsConfig(), {"clip": [1, 2, 3]}), "p_at_1")
    for number, score in enumerate([0.8, second, 0.9], 1):
        trial = Trial(number, {"clip": number - 1}, "finished" if score and number < 3 else "stopped")
        ledger.write(trial)
        write_json(ledger.files(trial.point).progress, {"history": [{"epoch": 1, "p_at_1": score}]})
    standing = ledger.standing(ledger.best(), 100)
    assert standing["score"] == pytest.approx({"value": 0.8, "low": 0.7112, "high": 0.8666}, abs=1e-4)
    assert (standing["tied"], standing["within_interval"]) == (tied, within)
    assert standing["margin"] == pytest.approx(margin)
    assert said in sweep_outcome({"best_trial": 1, "standing": standing})


def test_the_fewest_epochs_of_a_space_are_known():
    spaces = [{"clip": [1, 2]}, {"clip": [1, 2], "epochs": [3, 2]}]
    assert [SearchSpace(TrainPairsConfig(), each).least("epochs") for each in spaces] == [1, 2]


@pytest.mark.parametrize(
    ("lost", "status"),
    [
        (["trial.json"], "finished"),
        (["_work/progress.json"], "finished"),
        (["model/weights"], "finished"),
        (["model/weights", "../../model/weights"], "unfinished"),
        (["_work/result.json"], "unfinished"),
    ],
)
def test_a_lost_file_is_restored_from_its_copy_or_its_trial_is_trained_again(lost, status, tmp_path):
    space, exported = SearchSpace.of(TrainPairsConfig(), None, grid=False), locate(tmp_path / "model")
    ledger, scores = (
        Ledger(locate(tmp_path / "trials"), space, "p_at_1"),
        {"history": [{"epoch": 1, "p_at_1": 2}]},
    )
    files = ledger.files({})
    ledger.write(Trial(1, {}, "finished"))
    for file in (files.progress, files.result, files.model / "weights"):
        write_json(file, scores)
    describe(tmp_path / str(files.model), "pairs", {}, "", {}, scores)
    copy_model(files.model, exported)
    for name in lost:
        (files.folder / name).unlink()
    assert ledger.mend(exported) == (status == "unfinished")
    (trial,) = ledger.trials()
    assert (trial.status, ledger.score(trial)) == (status, 2)
    assert status == "unfinished" or whole_manifest(files.model)

import pytest

from argray.files import locate, write_json
from argray.models.folder import copy_model, describe, whole_manifest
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

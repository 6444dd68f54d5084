from argray.files import locate, write_json
from argray.pairs.settings import TrainPairsConfig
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

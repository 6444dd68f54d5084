import pytest

from argray.errors import UserError
from argray.tasks.valnov.settings import TrainValnovConfig, TuneValnovConfig
from argray.training.tuning.space import Range, SearchSpace


@pytest.fixture
def space_of(tmp_path):
    def space_of(text, grid=False, **settings):
        (tmp_path / "space.yaml").write_text(text)
        return SearchSpace.of(TrainValnovConfig(**settings), str(tmp_path / "space.yaml"), grid)

    return space_of


def test_settings_that_share_a_key_move_together(space_of):
    space = space_of("epochs, batch-size: [[1, 2], [3, 4]]\npenalty: [1e-2, 0]", grid=True, seed=5)
    configs = [space.config(point) for point in space.grid()]
    assert [(each.epochs, each.batch_size, each.penalty, each.seed) for each in configs] == [
        (1, 2, 0.01, 5),
        (1, 2, 0, 5),
        (3, 4, 0.01, 5),
        (3, 4, 0, 5),
    ]


def test_a_range_may_be_written_as_yaml_does_not_know_numbers(space_of):
    space = space_of("learning_rate: {low: 1e-3, high: 1e-1, log: true}\nepochs: {low: 1, high: 3}")
    assert space.dimensions["learning_rate"] == Range(low=0.001, high=0.1, log=True)
    assert (space.is_whole("learning_rate"), space.is_whole("epochs")) == (False, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("validity_discount: [0.1]", "preset default with these settings does not use --validity-discount"),
        ("colour: [red]", "no setting called 'colour'"),
        ("dev: [a.csv]", "--dev cannot be varied"),
        ("epochs: [2, 0]", "--epochs 0"),
        ("epochs: 3", "expected a list"),
        ("epochs: []", "expected a list"),
        ("penalty: {low: 0, high: 1, log: true}", "over 0 on a log scale"),
        ("epochs,clip: [1, 2]", "a list of 2"),
        ("- epochs", "expected lines such as"),
        ("epochs: [2]\nepochs: [3]", "line 2: epochs is given twice"),
        ("epochs: [2024-13-45]", "month must be"),
    ],
)
def test_a_bad_space_is_refused_by_name(space_of, text, message):
    with pytest.raises(UserError, match=f"space.yaml[:,] .*{message}"):
        space_of(text)


def test_a_grid_takes_no_range(space_of):
    with pytest.raises(UserError, match="needs a list"):
        space_of("clip: {low: 1, high: 2}", grid=True)


def test_a_setting_counts_as_used_when_the_space_switches_it_on(space_of):
    text = "multitask: [false, true]\nnovelty_discount: [0.5]"
    assert len(list(space_of(text, preset="paper-small", multitask=False).grid())) == 2


def test_the_built_in_space_leaves_out_what_the_user_has_fixed():
    base = TuneValnovConfig(preset="paper-small", novelty_discount=0.2, trials=3).training()
    assert base == TrainValnovConfig(preset="paper-small", novelty_discount=0.2)
    assert SearchSpace.of(base, None, grid=True).names == ["validity_discount"]
    assert "novelty_learning_rate" in SearchSpace.of(base, None, grid=False).names

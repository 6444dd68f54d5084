import functools
import json

import pytest
import torch

from argray.errors import UserError
from argray.files import cache_folder, locate
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark
from argray.tasks.pairs.benchmarks.links import UnquotedBenchmark
from argray.tasks.pairs.data.reading import both_kinds
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.settings import LinkSettings, TrainPairsConfig
from argray.tasks.pairs.task import PairTask
from argray.training.cache import prepare_once
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from tests.training.toy import on_two_workers

PAPERS_PARTS = {
    "ranker": False,
    "neighbours": False,
    "loss": "pointwise",
    "hard_samples": True,
    "contrastive": True,
}


def task_of(**settings):
    return PairTask(TrainPairsConfig.parse({"preset": "tiny", "reads": "pairs", **settings}))


def prepared(task):
    return prepare_once(task, task.inventory(), map_here, cache_folder())


def at_cross_encoder(task):
    """A trainer at the start of its last phase. The ranker is left as it starts, to save time."""
    task.phases = lambda: [task]
    return Trainer(task, prepared(task))


def test_the_paper_preset_is_the_papers_recipe():
    paper = TrainPairsConfig.parse({"preset": "paper"})
    assert (paper.blocks, paper.block_tokens, paper.temperature, paper.max_tokens) == (6, 42, 0.05, 512)
    assert (paper.epochs, paper.batch_size, paper.learning_rate, paper.weight_decay) == (5, 40, 1e-4, 1e-8)
    assert {name: getattr(paper, name) for name in PAPERS_PARTS} == PAPERS_PARTS


def test_hard_samples_are_for_training_only():
    data = at_cross_encoder(task_of(**PAPERS_PARTS)).prepared
    labels = [right for example in data.train for right in example.right]
    assert len(labels) == len(data.train) == 3 * sum(labels)
    assert {(len(group.pairs), sum(group.right)) for group in data.dev} == {(5, 1)}


def test_without_training_the_ranker_the_cross_encoder_has_the_same_examples():
    task = task_of(**PAPERS_PARTS, train_ranker=False, sigma_learning_rate=0.02)
    alone, after = Trainer(task, prepared(task)), at_cross_encoder(task_of(**PAPERS_PARTS))
    assert alone.phases == [task] and alone.peak_rates[1] == pytest.approx(0.02)
    assert [group[:2] for group in alone.prepared.train] == [group[:2] for group in after.prepared.train]
    with pytest.raises(UserError, match="--no-train-ranker needs"):
        task_of(train_ranker=False)


def test_a_second_preparation_embeds_nothing_again():
    def no_work(set_up, shards):
        assert not shards
        return iter(())

    first = prepared(task_of())
    assert task_of().prepare(no_work, cache_folder() / "pairs").train == first.train


def test_the_contrastive_loss_teaches_its_weights():
    task = task_of(**PAPERS_PARTS)
    trainer = at_cross_encoder(task)
    trainer.backward([list(range(24))])
    assert trainer.model.log_sigmas.grad.abs().min() > 0


def test_bf16_gives_nearly_the_gradient_of_fp32():
    exact, fast = (_observe({"precision": each})[0] for each in ("fp32", "bf16"))
    assert not torch.equal(exact, fast)
    assert torch.cosine_similarity(exact, fast, 0) > 0.99


def test_frozen_layers_get_no_gradient():
    task = task_of(frozen_layers=1)
    trainer = at_cross_encoder(task)
    trainer.backward([[0, 1]])
    trained = {
        name.partition("layer.")[2][0]
        for name, p in trainer.model.named_parameters()
        if p.grad is not None and "layer." in name
    }
    assert trained == {"1"}
    with pytest.raises(UserError, match="only 2 layers"):
        task_of(frozen_layers=2).build(trainer.prepared)


def test_the_folder_describes_itself(pair_model):
    manifest = json.loads((pair_model / "argray.json").read_text())
    assert (manifest["task"], manifest["format_version"], manifest["reading"]["pooling"]) == (
        "pairs",
        3,
        "auto",
    )
    assert "model-written sample" in (pair_model / "README.md").read_text()


def test_the_stated_dev_score_is_what_the_stored_model_gets(pair_model):
    benchmark = FiveWayBenchmark(both_kinds(task_of().splits[1], seed=0)[1])
    model = PairModel.at(pair_model).open(LinkSettings(precision="fp32"))
    got = benchmark.statistic(benchmark.marks(benchmark.predict(model)))
    stated = json.loads((pair_model / "argray.json").read_text())["dev_scores"]
    # Training embeds in int8, which may turn one close row.
    assert {name: stated[name] for name in got} == pytest.approx(got, abs=1.01 / len(benchmark.rows))
    assert got["p_at_1"] > benchmark.statistic(benchmark.baselines()["TF-IDF"])["p_at_1"]


def test_the_calibration_is_fitted_after_the_cross_encoder(tmp_path):
    task = task_of()
    data = at_cross_encoder(task).prepared
    torch.manual_seed(0)
    model = task.build(data)
    model.weight = 300.0  # an untrained cross-encoder that overrules the ranker
    stored = []
    for trust in (1.0, -1.0):  # dev logits that are all right get the most weight, and all wrong ones none
        (folder := tmp_path / str(trust)).mkdir()
        logits = torch.tensor([trust * right for group in data.dev for right in group.right])
        task.export(model, {"logit": logits}, data, folder)
        stored.append(Ranker.load(folder).hit)
    assert abs(stored[0].slope - stored[1].slope) + abs(stored[0].intercept - stored[1].intercept) > 0.05


@pytest.mark.parametrize("cross_encoder", [True, False])
@pytest.mark.slow
def test_unquoted_links_alone_make_a_model(cross_encoder, sample_unquoted, tmp_path):
    (file := tmp_path / "labels.jsonl").write_text(
        "".join(row.model_dump_json() + "\n" for row in sample_unquoted)
    )
    (dev := tmp_path / "dev.jsonl").write_text(file.read_text().replace('"thread":"', '"thread":"copy-'))
    task, folder = task_of(train=file, dev=dev, cross_encoder=cross_encoder), locate(tmp_path / "model")
    (trainer := Trainer(task, prepared(task))).fit()
    stated = export_model(trainer, task.inventory(), folder)["dev"]
    assert (folder / "encoder").exists() == cross_encoder
    benchmark, model = (
        UnquotedBenchmark(sample_unquoted),
        PairModel.at(folder).open(LinkSettings(precision="fp32")),
    )
    got = benchmark.statistic(benchmark.marks(benchmark.predict(model)))
    assert got["link_accuracy"] == pytest.approx(stated["link_accuracy"], abs=0.05)


def _observe(settings):
    trainer = at_cross_encoder(task_of(**settings))
    trainer.backward([list(range(11))])
    gradient = torch.cat([p.grad.flatten() for p in trainer.model.parameters() if p.grad is not None])
    return gradient, trainer.objective.predict(trainer.prepared.dev[:7])["logit"]


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, PAPERS_PARTS], ids=["default", "paper"])
def test_two_workers_get_one_workers_gradient_and_every_dev_row(settings, tmp_path):
    observe, data = functools.partial(_observe, settings), at_cross_encoder(task_of(**settings)).prepared
    alone = observe()
    assert alone[0].norm() > 0.01
    assert len(alone[1]) == sum(len(group.pairs) for group in data.dev[:7])
    for seen in on_two_workers(observe, tmp_path):
        torch.testing.assert_close(seen, alone, atol=1e-5, rtol=1e-3)


def _ranker_gradients():
    trainer, gradients = Trainer(task := task_of(cross_encoder=False), prepared(task)), []
    for phase in range(3):
        if trainer.prepared.train:
            trainer.model.eval()  # each worker draws its own dropout
            trainer.backward([list(range(11))])
            gradients.append(torch.cat([weight.grad.flatten() for weight in trainer.model.parameters()]))
        if phase < 2:
            trainer.next_phase()
    return gradients


@pytest.mark.slow
def test_two_workers_get_one_workers_gradient_in_the_rankers_phases(tmp_path):
    alone = _ranker_gradients()
    assert [gradient.norm() > 0.01 for gradient in alone] == [True, True]
    for seen in on_two_workers(_ranker_gradients, tmp_path):
        torch.testing.assert_close(seen, alone, atol=1e-4, rtol=1e-3)

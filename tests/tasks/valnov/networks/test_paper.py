import functools

import numpy as np
import pytest
import torch
import transformers

from argray.errors import UserError
from argray.tasks.valnov.networks.last_layer import LastLayer
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.task import task_for
from tests.training.toy import on_two_workers


def batch_of(trainer, aspect):
    return [number for number, each in enumerate(trainer.prepared.train) if each.aspect == aspect][:5]


def gradient(module):
    parts = [each.grad.flatten() for each in module.parameters() if each.grad is not None]
    return torch.cat(parts) if parts else torch.zeros(0)


def test_the_paper_preset_is_the_papers_recipe():
    config = TrainValnovConfig(preset="paper")
    assert (config.encoder, config.epochs, config.batch_size) == ("FacebookAI/roberta-large-mnli", 10, 8)
    assert (config.learning_rate, config.validity_discount) == (5e-6, 0.7)
    assert (config.novelty_learning_rate, config.novelty_discount) == (2e-5, 0.9)
    assert TrainValnovConfig(preset="paper", nli=False).encoder == "FacebookAI/roberta-large"


def test_a_discount_scales_the_other_tasks_gradient_and_at_0_sends_none(trainer_for):
    gradients = {}
    for discount in (1, 0.25, 0):
        trainer = trainer_for(preset="paper", validity_discount=discount)
        trainer.objective.eval()
        trainer.backward([batch_of(trainer, aspect=1)])
        gradients[discount] = [gradient(network) for network in trainer.model.networks]
    assert gradients[1][0].abs().max() > 0
    torch.testing.assert_close(gradients[0.25][0], gradients[1][0] / 4)
    assert len(gradients[0][0]) == 0
    torch.testing.assert_close(gradients[0][1], gradients[1][1])


def test_each_common_class_has_an_nli_label_before_any_training(trainer_for):
    for network in trainer_for(preset="paper").model.networks:
        said = [head(network.dropout(torch.eye(3))).argmax(1).tolist() for head in network.heads]
        assert said == [[1, 1, 0], [0, 1, 0]]  # valid and not novel, both, and neither


def test_each_network_keeps_the_best_epoch_of_its_own_aspect(trainer_for):
    trainer, seen = trainer_for(preset="paper-small", epochs=3), []

    def measure(outputs, prepared):
        seen.append(outputs["scores"].clone())
        return {"validity_f1": -len(seen), "novelty_f1": len(seen) == 2, "valnov_f1": len(seen)}

    trainer.task.measure = measure
    kept = torch.stack(
        [trainer.fit().best_outputs["scores"], trainer.objective.predict(trainer.prepared.dev)["scores"]]
    )
    torch.testing.assert_close(kept, torch.stack([seen[0][:, 0], seen[1][:, 1]], 1).expand_as(kept))
    assert (seen[2] - kept[0]).abs().amax(0).min() > 1e-3


def test_a_step_has_one_aspect_and_oversampling_evens_out_novelty(trainer_for, tmp_path):
    labels = ["1,1", "1,-1", "-1,-1", "-1,-1", "0,-1", "1,0"]
    rows = "".join(f"t,p,c{number},{pair}\n" for number, pair in enumerate(labels))
    (tmp_path / "a.csv").write_text("topic,Premise,Conclusion,Validity,Novelty\n" + rows)
    (tmp_path / "b.csv").write_text((tmp_path / "a.csv").read_text().replace("\nt,", "\nu,"))
    data = {"train": tmp_path / "a.csv", "dev": tmp_path / "b.csv", "batch_size": 3}
    for oversample, novel in ((False, 1), (True, 4)):
        trainer = trainer_for(preset="paper", oversample=oversample, **data)
        examples = trainer.prepared.train
        batches = [
            [examples[n] for n in each] for each in trainer.task.batches(examples, np.random.default_rng(0))
        ]
        assert all(len({example.aspect for example in batch}) == 1 for batch in batches)
        seen = [(each.aspect, each.row.labels[each.aspect]) for batch in batches for each in batch]
        assert sorted(seen) == [(0, -1)] * 2 + [(0, 1)] * 3 + [(1, -1)] * 4 + [(1, 1)] * novel


@pytest.mark.parametrize("preset", ["paper", "paper-small", "default"])
def test_the_order_of_nli_labels_does_not_matter(trainer_for, nli_checkpoints, preset):
    scores = []
    for checkpoint in nli_checkpoints.values():
        trainer = trainer_for(preset=preset, encoder=checkpoint, precision="fp32")
        if preset == "default":
            scores.append(torch.tensor(np.stack([each.inputs[0] for each in trainer.prepared.dev])))
        else:
            scores.append(trainer.objective.predict(trainer.prepared.dev)["scores"])
    assert scores[0].std(0).max() > 0.01
    torch.testing.assert_close(*scores)


def test_an_encoder_with_no_nli_labels_is_refused(trainer_for, tiny_bert):
    with pytest.raises(UserError, match="no NLI model"):
        trainer_for(encoder=tiny_bert)


@pytest.mark.parametrize("family", ["Bert", "Roberta"])
def test_the_last_layer_alone_gives_the_whole_models_logits(family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = getattr(transformers, f"{family}Config")(**sizes, vocab_size=50, num_labels=3)
    model = getattr(transformers, f"{family}ForSequenceClassification")(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(0, 0.5)
    results = [model(torch.randint(2, 50, (1, length)), output_hidden_states=True) for length in (3, 9)]
    states = [result.hidden_states[-2][0].numpy() for result in results]
    torch.testing.assert_close(
        LastLayer(model, [0, 1, 2])(states)[0], torch.cat([each.logits for each in results])
    )


def _steps(checkpoint, cache):
    seen = {}
    for preset, aspects in {"paper": (0, 1), "paper-small": (0, 1), "default": (None,)}.items():
        config = TrainValnovConfig(
            preset=preset, encoder=checkpoint, epochs=1, validity_discount=0, precision="fp32"
        )
        task = task_for(config)
        trainer = Trainer(task, task.prepare(map_here, cache))
        trainer.objective.eval()  # each worker draws its own dropout
        for aspect in aspects:
            trainer.backward([batch_of(trainer, aspect)])
            seen[f"{preset} {aspect}"] = gradient(trainer.model)
    return seen


@pytest.mark.slow
def test_each_tasks_step_under_two_workers_gives_one_workers_gradient(nli_checkpoints, tmp_path):
    steps = functools.partial(_steps, nli_checkpoints["ours"], tmp_path / "cache")
    alone = steps()
    assert all(each.abs().max() > 1e-3 for each in alone.values())
    for seen in on_two_workers(steps, tmp_path):
        torch.testing.assert_close(seen, alone, rtol=1e-3, atol=1e-5)

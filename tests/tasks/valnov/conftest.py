import pytest
import torch
import transformers

import argray
from argray.files import locate
from argray.models.checkpoint import find_checkpoint, load_pretrained
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.task import task_for

_ORDERS = {"ours": [0, 1, 2], "rotated": [2, 0, 1]}


@pytest.fixture(scope="session")
def nli_checkpoints(tiny_bert, tmp_path_factory):
    """One very small NLI model, saved with its labels in two orders."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(**sizes, num_labels=3, initializer_range=0.5)
    model = transformers.BertForSequenceClassification(config)
    weight, labels = model.classifier.weight.detach().clone(), ["ENTAILMENT", "neutral", "Contradiction"]
    tokenizer = load_pretrained("AutoTokenizer", find_checkpoint(tiny_bert))
    folders = {}
    for name, order in _ORDERS.items():
        model.classifier.weight.data = weight[order]
        model.config.id2label = dict(enumerate(labels[place] for place in order))
        model.config.label2id = {label: place for place, label in model.config.id2label.items()}
        folders[name] = tmp_path_factory.mktemp(name)
        model.save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def trainer_for(nli_checkpoints, tmp_path_factory):
    """On the bundled sample."""
    cache = tmp_path_factory.mktemp("frozen")

    def make(**settings):
        torch.set_num_threads(1)  # on a busy machine, threads that wait for each other are far slower
        task = task_for(TrainValnovConfig.parse({"encoder": nli_checkpoints["ours"], "epochs": 1} | settings))
        task.inventory()
        return Trainer(task, task.prepare(map_here, cache))

    return make


@pytest.fixture(scope="session")
def trained(trainer_for, tmp_path_factory):
    def train(**settings):
        trainer, folder = trainer_for(**settings), tmp_path_factory.mktemp("run") / "model"
        trainer.fit()
        export_model(trainer, trainer.task.inventory(), locate(folder))
        return trainer, folder

    return train


@pytest.fixture(scope="session")
def predictor(trained, tiny_bert):
    return argray.load(trained(preset="tiny", encoder=tiny_bert, epochs=4)[1], threads=1)


@pytest.fixture(scope="session")
def classifier(predictor):
    return predictor._opened

"""A whole task in one file: it learns whether a reply asks a question, from its question marks."""

import json
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from argray.evaluation.benchmark import Benchmark
from argray.evaluation.noise_sets import Noiser
from argray.files import digest_value
from argray.models.loader import Model
from argray.training.seen import Seen
from argray.training.settings import SweepSettings, TrainSettings
from argray.training.task import Exported, Inventory, Prepared, Task

SCORE_FLAG = "Also say which replies ask a question: a folder from `train toy`."


class TrainToyConfig(TrainSettings):
    """Train the toy model."""

    task: ClassVar[str] = "toy"
    learning_rate: float = 0.5


class TuneToyConfig(SweepSettings, TrainToyConfig):
    """Search the toy model's settings."""


class Row(NamedTuple):
    id: str
    group: str
    text: str
    asks: bool

    @property
    def texts(self):
        return [self.text]


def read_rows(path):
    return [Row(*row) for row in json.loads(Path(str(path)).read_text())]


def features(texts):
    return np.array([["?" in text, "?" not in text] for text in texts], np.float32).reshape(-1, 2)


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.zeros(2))

    def forward(self, rows):
        return {"logit": torch.from_numpy(features(row.text for row in rows)) @ self.weights}


class ToyTask(Task):
    metric = "accuracy"

    def splits(self):
        return read_rows(self.config.train[0]), read_rows(self.config.dev[0])

    def inventory(self):
        return Inventory({"data": digest_value(self.splits())}, Seen.of("thread", *self.splits()))

    def prepared_from(self):
        return {}

    def prepare(self, mapper, cache):
        return Prepared(*self.splits())

    def build(self, prepared):
        return Network()

    def loss(self, model, outputs, examples):
        labels = torch.tensor([float(row.asks) for row in examples])
        return {"loss": torch.nn.functional.binary_cross_entropy_with_logits(outputs["logit"], labels)}

    def measure(self, outputs, prepared):
        return {"accuracy": float(np.mean((outputs["logit"].numpy() > 0) == [r.asks for r in prepared.dev]))}

    def export(self, model, outputs, prepared, folder):
        (folder / "weights.json").write_text(json.dumps(model.weights.tolist()))
        return Exported({}, "A toy.", self.measure(outputs, prepared))


class Classifier(NamedTuple):
    weights: list[float]

    def asks(self, texts):
        return (features(texts) @ self.weights > 0).tolist()

    def score_links(self, links):
        return pa.table([links["id"], self.asks(links["reply"].to_pylist())], schema=ToyModel.schema)


class ToyModel(Model):
    task = "toy"
    schema = pa.schema({"link_id": pa.string(), "asks": pa.bool_()})

    def open(self, runtime, caching=False):
        return Classifier(json.loads((self.files()[0] / "weights.json").read_text()))


class ToyBenchmark(Benchmark):
    name = task = "toy"

    def predict(self, model):
        return [{"asks": asks} for asks in model.asks([row.text for row in self.rows])]

    def marks(self, predictions):
        return np.array(
            [[row.asks == p["asks"]] for row, p in zip(self.rows, predictions, strict=True)], float
        )

    @staticmethod
    def statistic(marks):
        return {"accuracy": float(marks.mean())}

    def prediction_file(self, predictions):
        return "predictions.jsonl", "".join(f"{json.dumps(p)}\n" for p in predictions).encode()

    def mistakes(self, predictions):
        return []


class ToyNoiser(Noiser):
    suffix = ".toy"

    def id(self, row):
        return row.id

    def noisy(self, row, noise):
        return row._replace(text=row.text.replace("?", "."))

    def texts(self, row):
        return row.texts

    def file(self, rows):
        return json.dumps(rows).encode()


def read_benchmark(path, encoding):
    return ToyBenchmark(read_rows(path)) if path.suffix == ".toy" else None


def noiser_for(benchmark):
    return ToyNoiser()


TASK, MODEL = ToyTask, ToyModel

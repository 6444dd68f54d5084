"""Rebuild the built-in claim models in this process, and print their held-out figures."""

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from argray.claims.reading.reader import GATE, RELATIONS, ClaimReader
from argray.models.settings import InferenceSettings
from argray.training.loop import Trainer
from argray.training.settings import TrainSettings
from argray.training.task import Prepared
from recipes.claims import data, heads
from recipes.claims.task import RelationPhase
from recipes.labels.forums import add_sources, given_sources

parser = argparse.ArgumentParser("python -m recipes.claims", description=__doc__)
parser.add_argument("argkp", type=Path, help="a clone of IBM/KPA_2021_shared_task")
add_sources(parser)
given = parser.parse_args()

draw, arguments = random.Random(0), data.arguments(given.argkp, "train")
sentences = heads.with_added(data.joined("sentences.csv", given_sources(given)), arguments)
pairs = data.forum_pairs(data.joined("pairs.csv", given_sources(given)))
forums = [*data.forum_examples(pairs[pairs.fold != 0], draw)]
argued = [*data.argkp_examples(arguments, 6000, draw)]
held_out = data.plain_examples(pairs[pairs.fold == 0])
dev = [*data.argkp_examples(data.arguments(given.argkp, "dev"), 400, random.Random(0))]

english, multilingual = (ClaimReader(InferenceSettings(), choice) for choice in (True, False))
weights = heads.claim_head(sentences, english.static_embedder, "gate", GATE)
for reader in (english, multilingual):
    weights |= heads.claim_head(sentences, reader.embedder, f"{reader.language}.claim", reader.is_claim)
weights |= heads.vector_head([*forums, *argued[:1000]], multilingual.embedder)

with tempfile.TemporaryDirectory() as scratch:
    settings = {"epochs": 1, "accumulation": 2, "learning_rate": 2e-4, "warmup": 0.06, "out": scratch}
    phase: Any = RelationPhase(TrainSettings.parse(settings))
    trainer: Any = Trainer(phase, Prepared([*forums, *argued], []))
    trainer.fit()
    english.heads = weights = weights | trainer.model.export(Path(scratch))
features = english.relation_features([example[:2] for example in held_out + dev])
heads.save_heads(heads.calibrated(weights, features, np.array([one.allowed for one in held_out + dev])))

for reader in (ClaimReader(InferenceSettings(), choice) for choice in (True, False)):
    for name, examples, count in (("forums", held_out, 2), ("ArgKP dev", dev, 1)):
        found = reader.relations([example[:2] for example in examples])
        for place, relation in enumerate(RELATIONS[:count]):
            truth = [one.allowed == data.ALLOWED[relation] for one in examples]
            least = getattr(reader, relation)
            heads.figures(f"{reader.language}, {name}, {relation}", truth, found[:, place], least)

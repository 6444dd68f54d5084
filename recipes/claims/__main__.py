"""Rebuild the built-in claim models in this process, and print their held-out figures."""

import argparse
import random
import tempfile
from pathlib import Path

from argray.claims.reading.reader import QUESTIONS, ClaimReader
from argray.models.settings import InferenceSettings
from recipes.claims import data, heads
from recipes.claims.task import fine_tuned
from recipes.labels.forums import add_sources, given_sources

_GRADES, _ARGUMENTS, _ARGKP_PAIRS = 17_000, 600, 13_000
_MULTILINGUAL, _HELD_OUT, _MULTILINGUAL_HELD_OUT = 7000, 4000, 2000
"""The most examples of a question that fit its head for other languages, and that calibrate it."""

parser = argparse.ArgumentParser("python -m recipes.claims", description=__doc__)
parser.add_argument("argkp", type=Path, help="a clone of IBM/KPA_2021_shared_task")
parser.add_argument("--out", type=Path, default=Path("runs/claims"), help="for the checkpoint")
add_sources(parser)
given = parser.parse_args()
given.out.mkdir(parents=True, exist_ok=True)

sentences, pairs, counters = data.joined(given_sources(given))
sentences, pairs, counters = data.graded(sentences, pairs), *map(data.with_key_points, (pairs, counters))
draw, arguments = random.Random(0), data.arguments(given.argkp, "train")
known = sentences[sentences.fold != 0]
grades = [
    *data.plain_examples("grade", known.sample(min(_GRADES, len(known)), random_state=0)),
    *data.pronoun_examples(known, draw),
    *data.argued_claims(arguments, _ARGUMENTS),
]
relations = [*data.relation_examples(pairs[pairs.fold != 0], draw)]
argued = [*data.argkp_examples(arguments, _ARGKP_PAIRS, draw)]
replies = data.plain_examples("counter", counters[counters.fold != 0])
network = fine_tuned([*grades, *relations, *argued, *replies], given.out)
with tempfile.TemporaryDirectory() as scratch:
    weights = network.export(Path(scratch))
heads.save_heads(weights)  # so that the readers can open

english, multilingual = (ClaimReader(InferenceSettings(), choice) for choice in (True, False))
weights |= heads.gate([*data.plain_examples("grade", known), *grades[_GRADES:]], english)
for some in (grades, [*relations, *argued[:1500]]):
    weights |= heads.multilingual(draw.sample(some, min(_MULTILINGUAL, len(some))), multilingual)
held_out = {
    question: data.plain_examples(question, rows[rows.fold == 0].sample(frac=1, random_state=0)[:_HELD_OUT])
    for question, rows in zip(QUESTIONS, (sentences, pairs, counters), strict=True)
}
checks = [(english, some) for some in held_out.values()]
checks += [(multilingual, held_out[question][:_MULTILINGUAL_HELD_OUT]) for question in ("grade", "relation")]
for reader, some in checks:
    features = reader.features([one.texts for one in some])
    reader.heads = weights = weights | heads.calibrated(weights, reader, some, features)
    heads.figures(reader, some, features)
heads.save_heads(weights)

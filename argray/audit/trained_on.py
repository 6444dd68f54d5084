"""Which links of a scored folder its models have learned from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from argray.audit.scored import ScoredLinks
from argray.checksums import check_intact
from argray.corpus.store.scored_folder import SCORE_AGAIN
from argray.files import digest_value, read_json
from argray.migrations.format_2.lineage import lineage_from_model_folder
from argray.training.seen import SCORED_WITH, Seen, seen_by_builtin, seen_in

_ROLES = {"pairs": "pairs", "pairs_multilingual": "pairs", "stance": "stance", "codes": "codes"}


class TrainingOverlap(NamedTuple):
    threads: set[str]
    """The threads that a link or stance model was trained on. A label there would flatter its accuracy."""
    links: np.ndarray
    """A mask of the links whose own labels trained a model. Those labels cannot show its errors."""
    warnings: list[str]


def _records(scored: ScoredLinks, warnings: list[str]) -> Iterator[tuple[str, Seen]]:
    """Yield each model's task and what it was trained on, with a warning where that is unknown."""
    check_intact(scored.path, [SCORED_WITH], SCORE_AGAIN)
    stored = read_json(path) if (path := scored.path / SCORED_WITH).exists() else {}
    models = scored.summary.get("provenance", {}).get("models", {})
    for model, task in ((models[role], task) for role, task in _ROLES.items() if role in models):
        if "hash" not in model:
            yield from ((task, record) for record in seen_by_builtin(task, model["name"]))
            continue
        if trainings := stored.get(model["hash"]) or lineage_from_model_folder(model):
            yield from ((task, record) for record in seen_in(trainings, task))
        else:
            warnings.append(
                f"The {task} model that scored this corpus is no longer at {model['name']}, so what it was "
                "trained on is not left out. Run the `argray score` command again with its new place."
            )


def training_overlap(scored: ScoredLinks) -> TrainingOverlap:
    """Find the threads and links of a scored corpus that its models were trained on."""
    links, warnings, threads = scored.links, list[str](), set[str]()
    labelled, names = np.zeros(len(links), bool), links.thread_id.unique()
    for task, record in _records(scored, warnings):
        train, dev = record.among(names, scored.texts())
        if task != "codes":  # that model learns from a sample of this corpus, and is audited on the rest
            threads |= train
        rows = np.flatnonzero(links.thread_id.isin(train | dev))
        if record.links is None:  # any link of these threads may have been labelled for it
            labelled[rows] = True
        elif record.links:
            labelled[rows] |= np.array(
                [digest_value(link) in record.links for link in links.index[rows]], bool
            )
    return TrainingOverlap(threads, labelled, warnings)

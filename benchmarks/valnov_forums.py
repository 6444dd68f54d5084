"""What `arguments/` is worth on forums, by the model-labelled messages of test threads.

python -m benchmarks.valnov_forums builtin-fast --cmv $DATA/cmv/test --aita $DATA/aita --college CLONE
"""

import argparse
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from argray.ace.embed import CachingEmbedder, Embedder
from argray.ace.settings import EmbedderSettings
from argray.migrations.format_1.conclusions import first_release_scores
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import ArgumentFinder
from argray.tasks.valnov.builtin.conclusion import ConclusionModel
from argray.tasks.valnov.data.reading import ASPECTS
from argray.tasks.valnov.decisions import Scorer
from argray.tasks.valnov.metrics import task_a_metrics
from argray.tasks.valnov.model import ValnovModel
from recipes.conclusion.data import TEST, Labelled, joined
from recipes.labels.forums import add_sources, given_sources


def tell_conclusions(labelled: Sequence[Labelled], embedder: Embedder) -> None:
    finders = {
        "today": ArgumentFinder(embedder, ConclusionModel.load()),
        "today, with another embedder's weights": ArgumentFinder(
            embedder, ConclusionModel.load(reads_vectors=False)
        ),
        "first release": ArgumentFinder(embedder, first_release_scores),
    }
    by_id = {each.message.id: each for each in labelled}
    print(f"{sum(bool(each.label['conclusions']) for each in labelled)} of {len(labelled)} have a conclusion")
    for name, finder in finders.items():
        chosen = finder.conclusions(each.message for each in labelled)
        right = sum(by_id[message.id].concludes(span) for message, span in chosen)
        print(f"{name}: {right} of {len(chosen)} chosen sentences are conclusions")


def tell_scores(name: str, labelled: Sequence[Labelled], model: Scorer) -> None:
    rows = [each.row() for each in labelled]
    true = np.array([row.labels for row in rows])
    scores = model.scores([row.arguments[0] for row in rows], remember=True)
    said = model.decisions.labels(scores)
    figures = task_a_metrics(true, said)
    print(f"{name}, {len(rows)} rows: joint macro-F1 {figures['valnov_f1']:.3f}")
    for column, aspect in enumerate(ASPECTS):
        labelled_yes, said_yes = true[:, column] > 0, said[:, column] > 0
        print(
            f"  {aspect}: macro-F1 {figures[f'{aspect}_f1']:.3f}, "
            f"AUC {roc_auc_score(labelled_yes, scores[:, column]):.3f}, "
            f"labelled yes {labelled_yes.mean():.3f}, predicted yes {said_yes.mean():.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", help="built-in names or model folders")
    parser.add_argument("--every", type=int, default=1, help="score only every so many rows")
    add_sources(parser)
    arguments, runtime = parser.parse_args(), InferenceSettings()
    if not (sources := given_sources(arguments)):
        parser.error("name the folder of at least one forum")
    labelled = list(joined(TEST, sources))
    tell_conclusions(labelled, CachingEmbedder(EmbedderSettings(), runtime))
    rows = [each for each in labelled if "premise" in each.label][:: arguments.every]
    for name in arguments.models:
        model = ValnovModel.at(name).open(runtime)
        tell_scores(name, rows, model)
        real = [each for each in rows if each.concludes(each.label["conclusion"])]
        tell_scores(f"{name}, where the conclusion is one", real, model)


if __name__ == "__main__":
    main()

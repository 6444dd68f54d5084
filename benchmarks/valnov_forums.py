"""What `arguments/` is worth on forums, by the model-labelled messages of held-out threads.

python -m benchmarks.valnov_forums --cmv $DATA/cmv/train --aita $DATA/aita --college CLONE --4forums CLONE
"""

import argparse

import numpy as np
from sklearn.metrics import roc_auc_score

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import ArgumentFinder
from argray.tasks.valnov.data.reading import ASPECTS
from argray.tasks.valnov.model import CONCLUSIONS, ValnovModel
from recipes.labels.forums import add_sources, given_sources
from recipes.labels.join import read_labels
from recipes.valnov.data import FORUMS_TEST, forum_labels, joined
from recipes.valnov.fitting import forum_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--valnov", help="a model folder; by default the built-in model")
    parser.add_argument("--test", action="store_true", help="the labels of test threads, with cmv/test")
    add_sources(parser)
    given, runtime = parser.parse_args(), InferenceSettings()
    labels = read_labels(FORUMS_TEST) if given.test else forum_labels(held_out=True)
    if not (messages := list(joined(labels, given_sources(given)))):
        parser.error("name the folder of at least one forum")
    finder = ArgumentFinder(Embedder(EmbedderSettings(), runtime), CONCLUSIONS.open(runtime))
    model = ValnovModel.at(given.valnov).open(runtime)
    for number in sorted({one.label["round"] for one in messages}):
        own = {one.message.id: one for one in messages if one.label["round"] == number}
        found = finder.conclusions(one.message for one in own.values())
        picked = [(own[message.id], span) for message, span in found]
        print(
            f"Round {number}: {sum(bool(one.label['conclusions']) for one in own.values())} of {len(own)} "
            f"messages have a conclusion; {len(picked)} get a row, of which "
            f"{sum(one.concludes(span) for one, span in picked)} have the right sentence"
        )
        rows = forum_rows(picked, finder)
        true = np.array([row.labels for row in rows])
        scores = model.decisions.probabilities(model.scores([row.arguments[0] for row in rows]))
        for aspect, labelled, said in zip(ASPECTS, true.T, scores.T, strict=True):
            if (labelled > 0).any():
                yes, said = labelled[labelled != 0] > 0, said[labelled != 0]
                print(
                    f"  {aspect}, {len(yes)} rows: labelled yes {yes.mean():.3f}, "
                    f"scored yes {(said > 0.5).mean():.3f}, AUC {roc_auc_score(yes, said):.3f}"
                )


if __name__ == "__main__":
    main()

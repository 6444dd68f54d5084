"""From the links and some labellers' labels to the figures of `metrics.json`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from argray.audit.draw import Draw
from argray.audit.labels import Label
from argray.audit.scored_codes import code_probabilities
from argray.audit.shares import LabelledSample, ThreadTotals, corrected, estimate, power_tuning_weight
from argray.codebook import NO_CODES, Codebook, code_field, share_name
from argray.evaluation.calibration import calibration
from argray.tasks.pairs.data.rows import SCOPES, STANCES

Json = dict[str, Any]

_FEW_GROUPS = 24
"""Where there are more groups than this, only those with a label are listed."""
_OTHERWISE = np.array([[0, 0.9, 0.1], [0.9, 0, 0.1], [0.5, 0.5, 0]])
"""For each of `SCOPES`, about how often each other one is the truth when it is wrong."""


def stance_probabilities(links: pd.DataFrame) -> np.ndarray:
    return np.column_stack([links.p_agree, links.p_disagree, 1 - links.p_agree - links.p_disagree])


def scope_probabilities(links: pd.DataFrame) -> np.ndarray:
    """Spread each link's confidence over the scopes. Any guess here leaves the shares unbiased."""
    said, doubt = pd.Categorical(links.scope, SCOPES).codes, (1 - links.confidence.to_numpy()[:, None]) / 2
    return (1 - doubt) * np.eye(len(SCOPES))[said] + doubt * _OTHERWISE[said]


class Predictions(NamedTuple):
    """What the models say of every link's scope, stance or code."""

    field: str
    """Its key in `Label.given`."""
    classes: Sequence[str]
    shares: list[str]
    accuracy: str
    """The names of its figures in `metrics.json`."""
    probabilities: np.ndarray
    said: np.ndarray | None
    """The number of each link's class. None where no model has scored the code: its probabilities are 0."""


def predictions(
    links: pd.DataFrame, codebook: Codebook, coded: Mapping[str, pd.DataFrame]
) -> Iterator[Predictions]:
    """Yield the predictions of scope, stance and each code. `coded` is from `scored_codes`."""
    for field, classes, accuracy, probabilities in (
        ("scope", SCOPES, "link_accuracy", scope_probabilities),
        ("stance", STANCES, "stance_accuracy", stance_probabilities),
    ):
        shares, said = [f"share_{name}" for name in classes], pd.Categorical(links[field], classes).codes
        yield Predictions(field, classes, shares, accuracy, probabilities(links), said)
    for name, (_, answers) in codebook.items():
        shares = [share_name(name, answer) for answer in answers]
        about = code_field(name), list(answers), shares, f"accuracy_{name}"
        if name in coded:
            yield Predictions(
                *about, code_probabilities(coded[name]), coded[name].answer.cat.codes.to_numpy()
            )
        else:
            yield Predictions(*about, np.zeros((len(links), len(answers))), None)


class _Aspect:
    """The predictions and labels of scope, of stance or of a code. A link's labellers count equally."""

    def __init__(
        self,
        links: pd.DataFrame,
        draw: Draw,
        labels: Mapping[str, list[Label]],
        predicted: Predictions,
        trained: np.ndarray,
    ) -> None:
        field, self.classes, self.names, self.accuracy, self.probabilities, self.said = predicted
        self.thread, self.weight = pd.factorize(links.thread_id, sort=True)[0], links.weight.to_numpy()
        self.rows = links.index.get_indexer(list(labels))
        given = [[label.given[field] for label in some] for some in labels.values()]
        truth = np.array([np.equal.outer(answers, self.classes).mean(0) for answers in given])
        weights = draw.weights(self.rows) * self.weight[self.rows]
        self.labelled = LabelledSample(truth, self.probabilities[self.rows], self.thread[self.rows], weights)
        self.trust = power_tuning_weight(self.labelled)
        self.threads = self.thread.max() + 1
        self.totals = ThreadTotals.of(self.probabilities, self.thread, self.threads, self.weight)
        self.tested = ~trained[self.rows] & (self.said is not None)
        """A mask of the labelled links that count for accuracy."""
        if self.said is None:
            return
        said = self.said[self.rows]
        self.right = truth[np.arange(len(said)), said]
        self.confidence = self.labelled.predicted_LK[np.arange(len(said)), said]
        self.calibrated = self.tested
        """A mask of the labelled links whose confidence is compared with their accuracy."""
        if field == "scope":
            own = links.iloc[self.rows]
            marks = (
                [label.accepts(link.scope, [(link.parent_start, link.parent_end)]) for label in some]
                for some, link in zip(labels.values(), own.itertuples(), strict=True)
            )
            self.right, self.confidence = np.array(list(map(np.mean, marks))), own.confidence.to_numpy()
            self.calibrated = self.tested & (own.source != "quote").to_numpy()
        self.pairs = [
            (answer, self.classes[number])
            for answers, number in compress(zip(given, said, strict=True), self.tested)
            for answer in answers
        ]

    def _accuracy(self, chosen: np.ndarray, totals: ThreadTotals) -> Json:
        """Estimate the model's accuracy on the chosen labelled links, with its interval."""
        if not chosen.any():
            return {}
        marks = self.right[chosen, None]
        labelled = self.labelled.where(chosen)._replace(truth_LK=marks, predicted_LK=marks)
        return estimate(labelled, ThreadTotals(totals.predicted_TK[:, :1], totals.links_T)).named(
            [self.accuracy]
        )

    def figures(self, part: np.ndarray) -> dict[str, Json]:
        """Return the accuracy and the shares of the links with these row numbers."""
        found: dict[str, Json] = {"model_shares": {}}
        if self.said is not None:
            counts = np.bincount(self.said[part], self.weight[part], len(self.classes))
            found["model_shares"] = dict(zip(self.names, (counts / counts.sum()).tolist(), strict=True))
        if not (inside := np.isin(self.rows, part)).any():
            return found
        own = self.labelled.where(inside)
        totals = ThreadTotals.of(self.probabilities[part], self.thread[part], self.threads, self.weight[part])
        shares, alone = corrected(own, totals, self.trust)
        found["metrics"] = self._accuracy(inside & self.tested, totals) | shares.named(self.names)
        found["labels_alone"] = alone.named(self.names)
        if not inside.all():
            rest, _ = corrected(self.labelled.where(~inside), self.totals.without(totals), self.trust)
            found["difference"] = shares.less(rest).named(self.names)
        return found

    def confusion(self) -> Json:
        from sklearn.metrics import confusion_matrix  # slow to import, and a draw does not need it

        counts = confusion_matrix(*zip(*self.pairs, strict=True), labels=list(self.classes))
        return {"labels": list(self.classes), "counts": counts.tolist()}


def measure(
    links: pd.DataFrame,
    draw: Draw,
    people: Sequence[Mapping[str, Label]],
    groupings: Mapping[str, pd.Categorical],
    trained_threads: Collection[str],
    codebook: Codebook = NO_CODES,
    coded: Mapping[str, pd.DataFrame] = {},
) -> Json:
    """Compute an audit's accuracy and corrected shares. That of link and stance omits `trained_threads`."""
    trained = links.thread_id.isin(trained_threads).to_numpy()
    ids, aspects = sorted({name for labels in people for name in labels}), {}
    every = {name: [person[name] for person in people if name in person] for name in ids}
    for predicted in predictions(links, codebook, coded):
        given = {name: [label for label in every[name] if predicted.field in label.given] for name in ids}
        if given := {name: some for name, some in given.items() if some}:
            flattering = trained & (predicted.field in ("scope", "stance"))
            aspects[predicted.field] = _Aspect(links, draw, given, predicted, flattering)
    rows = links.index.get_indexer(ids)

    def figures(part: np.ndarray) -> Json:
        found: Json = {"n": int(np.isin(rows, part).sum()), "links": len(part), "metrics": {}}
        for aspect in aspects.values():
            for name, values in aspect.figures(part).items():
                found[name] = found.get(name, {}) | values
        return found

    def each_group(groups: pd.Categorical) -> Json:
        parts = pd.Series(groups).groupby(groups, observed=True).indices
        listed = parts if len(parts) <= _FEW_GROUPS else set(groups[rows])
        return {name: figures(parts[name]) for name in groups.categories if name in listed}

    quoted = (links.source == "quote").to_numpy()
    tested = {field: aspect for field, aspect in aspects.items() if aspect.tested.any()}
    calibrations = {
        "link" if field == "scope" else field: calibration(aspect.confidence[asked], aspect.right[asked])
        for field, aspect in tested.items()
        if (asked := aspect.calibrated).any()
    }
    linked = [any(label.scope or label.stance for label in every[name]) for name in ids]
    flattered = links.thread_id.iloc[rows[trained[rows] & linked]]
    sources = pd.Categorical.from_codes(quoted.astype(int), ["with no quote", "after a quote"])
    kinds = pd.Categorical("replies to " + links.parent_kind + "s")
    return figures(np.arange(len(links))) | {
        "groups": int(links.thread_id.iloc[rows].nunique()),
        "resampled": "thread" if links.thread_id.nunique() > 1 else "row",
        "left_out": {"rows": len(flattered), "groups": flattered.nunique(), "unit": "thread"},
        "labelled": {field: len(aspect.rows) for field, aspect in aspects.items()},
        "trust": {field: aspect.trust for field, aspect in aspects.items()},
        "parts": each_group(sources) | each_group(kinds),
        "by": {name: each_group(groups) for name, groups in groupings.items()},
        "calibration": calibrations,
        "confusion": {field: aspect.confusion() for field, aspect in tested.items()},
    }

"""From the links and some people's labels to the figures of `metrics.json`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from argray.audit.draw import Draw
from argray.audit.labels import Label
from argray.audit.shares import LabelledSample, ThreadTotals, corrected, estimate, power_tuning_weight
from argray.evaluation.calibration import calibration
from argray.tasks.pairs.data.rows import SCOPES
from argray.tasks.stance.question import STANCES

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


class _Aspect:
    """The predictions and labels of scope or of stance. A link's labellers count equally."""

    def __init__(
        self,
        links: pd.DataFrame,
        draw: Draw,
        labels: Mapping[str, list[Label]],
        field: str,
        is_right: Callable[[Label, Any], bool],
        trained: np.ndarray,
    ) -> None:
        stance = field == "stance"
        self.classes: Sequence[str] = STANCES if stance else SCOPES
        self.names = [f"share_{name}" for name in self.classes]
        self.accuracy = "stance_accuracy" if stance else "link_accuracy"
        self.probabilities = stance_probabilities(links) if stance else scope_probabilities(links)
        self.said = pd.Categorical(links[field], self.classes).codes
        self.thread = pd.factorize(links.thread_id, sort=True)[0]

        self.rows = links.index.get_indexer(list(labels))
        marked = list(zip(labels.values(), links.iloc[self.rows].itertuples(), strict=True))
        self.right = np.array([np.mean([is_right(label, link) for label in some]) for some, link in marked])
        truth = [
            np.equal.outer([getattr(label, field) for label in some], self.classes) for some, _ in marked
        ]
        self.labelled = LabelledSample(
            np.array([marks.mean(0) for marks in truth]),
            *(self.probabilities[self.rows], self.thread[self.rows], draw.weights(self.rows)),
        )
        self.trust = power_tuning_weight(self.labelled)
        self.threads = self.thread.max() + 1
        self.totals = ThreadTotals.of(self.probabilities, self.thread, self.threads)
        self.tested = ~trained[self.rows]
        """A mask of the labelled links that count for accuracy."""
        self.pairs = [
            (getattr(label, field), getattr(link, field))
            for some, link in compress(marked, self.tested)
            for label in some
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
        counts = np.bincount(self.said[part], minlength=len(self.classes))
        found = {"model_shares": dict(zip(self.names, (counts / len(part)).tolist(), strict=True))}
        if not (inside := np.isin(self.rows, part)).any():
            return found
        own = self.labelled.where(inside)
        totals = ThreadTotals.of(self.probabilities[part], self.thread[part], self.threads)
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
) -> Json:
    """Compute an audit's accuracy and corrected shares. Accuracy leaves out `trained_threads`."""
    trained = links.thread_id.isin(trained_threads).to_numpy()
    marks: dict[str, Callable[[Label, Any], bool]] = {
        "scope": lambda label, link: label.accepts(link.scope, [(link.parent_start, link.parent_end)]),
        "stance": lambda label, link: label.stance == link.stance,
    }
    ids, aspects = sorted({name for labels in people for name in labels}), {}
    for field, is_right in marks.items():
        given = {
            name: [person[name] for person in people if getattr(person.get(name), field, None)]
            for name in ids
        }
        if given := {name: some for name, some in given.items() if some}:
            aspects[field] = _Aspect(links, draw, given, field, is_right, trained)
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
    calibrations = {}
    if "scope" in aspects and (asked := ~quoted[aspects["scope"].rows] & aspects["scope"].tested).any():
        link = aspects["scope"]
        calibrations["link"] = calibration(links.confidence.to_numpy()[link.rows][asked], link.right[asked])
    if (stance := aspects.get("stance")) and stance.tested.any():
        rows_tested = stance.rows[stance.tested]
        claimed = stance.probabilities[rows_tested, stance.said[rows_tested]]
        calibrations["stance"] = calibration(claimed, stance.right[stance.tested])
    flattered = links.thread_id.iloc[rows[trained[rows]]]
    sources = pd.Categorical.from_codes(quoted.astype(int), ["with no quote", "after a quote"])
    kinds = pd.Categorical("replies to " + links.parent_kind + "s")
    return figures(np.arange(len(links))) | {
        "groups": int(links.thread_id.iloc[rows].nunique()),
        "resampled": "thread" if links.thread_id.nunique() > 1 else "row",
        "left_out": {"rows": len(flattered), "groups": flattered.nunique(), "unit": "thread"},
        "trust": {field: aspect.trust for field, aspect in aspects.items()},
        "parts": each_group(sources) | each_group(kinds),
        "by": {name: each_group(groups) for name, groups in groupings.items()},
        "calibration": calibrations,
        "confusion": {field: aspect.confusion() for field, aspect in aspects.items() if aspect.tested.any()},
    }

"""Each metric's title, and what it measures."""

import re
from collections.abc import Iterable

_TITLES = {
    "p_at_1": "P@1",
    "mrr": "MRR",
    "recall_at_1": "R@1",
    "recall_at_3": "R@3",
    "link_accuracy": "Link accuracy",
    "calibration_error": "Calibration error",
    "stance_f1": "Stance F1",
    "stance_accuracy": "Stance accuracy",
    "stance_calibration_error": "Stance calibration error",
    "share_agree": "Share that agrees",
    "share_disagree": "Share that disagrees",
    "share_neutral": "Share that is neutral",
    "codes_f1": "Codes F1",
    "codes_accuracy": "Codes accuracy",
    "codes_calibration_error": "Codes calibration error",
    "valnov_f1": "Joint F1",
    "validity_f1": "Validity F1",
    "novelty_f1": "Novelty F1",
    "task_b_f1": "Task B F1",
}
_MEANINGS = {
    "p_at_1": "Precision at 1: how often the true reply is ranked first of the five candidates.",
    "mrr": "Mean reciprocal rank: 100 where the true reply is first, 50 where it is second, 33 where third, "
    "and so on, averaged.",
    "recall_at_1": "Recall at 1: how often the sentence that is ranked first lies in the passage that the "
    "commenter quoted. The model does not see the quote.",
    "recall_at_3": "Recall at 3: how often one of the first three sentences does.",
    "link_accuracy": "How often the link matches the label: a labelled sentence, the parent as a whole, or "
    "nothing. The parent's main sentence and the whole count as the same.",
    "calibration_error": "The mean gap between the model's confidence in its links and how often they are "
    "right, in five bins of equal size. Lower is better.",
    "stance_f1": "The mean of the F1 scores of agree, disagree and neutral, so a rare stance counts as much "
    "as a common one. A class's F1 is the harmonic mean of its precision and recall.",
    "stance_accuracy": "How often the stance matches the label.",
    "stance_calibration_error": "The mean gap between the probability of the chosen stance and how often it "
    "is right, in five bins of equal size. Lower is better.",
    "codes_f1": "The mean of the codes' F1 scores. A code's is the mean over its answers, so a rare answer "
    "counts as much as a common one.",
    "codes_accuracy": "How often an answer matches the label, over all codes that are not blank.",
    "codes_calibration_error": "The mean gap between the probability of the chosen answer and how often it "
    "is right, in five bins of equal size. Lower is better.",
    "valnov_f1": "The mean of the F1 scores of the four classes that valid or not and novel or not make. A "
    "class's F1 is the harmonic mean of its precision and recall.",
    "validity_f1": "The mean of the F1 scores of the possible answers about validity.",
    "novelty_f1": "The mean of the F1 scores of the possible answers about novelty.",
    "task_b_f1": "The mean F1 in saying which of two conclusions is more valid, and which more novel.",
}


def metric_title(metric: str) -> str:
    return _TITLES.get(metric, re.sub("^f1_", "F1 of ", metric).replace("_", " "))


def meanings(metrics: Iterable[str]) -> dict[str, str]:
    """Return an explanation of each metric, keyed by its title."""
    return {metric_title(metric): _MEANINGS[metric] for metric in metrics if metric in _MEANINGS}

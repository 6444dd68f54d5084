"""Which replies answer a claim, and which are its counters. `index` and `search` share these rules."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from argray.claims.groups.candidates import people
from argray.claims.reading.reader import DISPUTES
from argray.corpus.text.characters import with_one_pseudonym

ANSWERS = pa.schema(
    dict.fromkeys(["claim_id", "sentence_id", "thread_id", "comment_id", "reply", "scope"], pa.string())
    | dict.fromkeys(["reply_start", "reply_end", "score"], pa.int64())
    | {"stance": pa.string(), "confidence": pa.float64(), "strength": pa.float64(), "like": pa.int64()}
)
LEAST_CONFIDENCE, LEAST_STANCE = 0.6, 0.6
"""A link with less confidence is no answer, and a less probable stance counts as neutral."""
ALIKE = 0.8
"""The similarity from which two counters are shown as one."""
_COMPARED = 500
"""A counter is compared with so many stronger ones at most."""

Embed = Callable[[Sequence[str]], np.ndarray]


def confident(replies: pd.DataFrame) -> pd.DataFrame:
    """Keep the replies that surely answer their sentence, and name the person behind each."""
    replies = replies[(replies["confidence"] >= LEAST_CONFIDENCE) & replies["is_direct"]]
    stance = replies["stance"].where(replies["probability"] >= LEAST_STANCE, "neutral")
    return replies.assign(stance=stance, person=people(replies, "comment_id"))


def one_a_person(replies: pd.DataFrame, makers: pd.DataFrame) -> pd.DataFrame:
    """Keep each person's strongest reply to each `claim_id`, from the side that they take more strongly.

    `makers` has the `person` of each `claim_id` who makes it, and who is therefore not against it.
    """
    both = ["claim_id", "person"]
    makes = pd.MultiIndex.from_frame(replies[both]).isin(pd.MultiIndex.from_frame(makers[both]))
    replies = replies[~(makes & (replies["stance"] == "disagree"))]
    sides = replies["strength"] * (replies["stance"] != "neutral")
    replies = replies.assign(
        side=sides.groupby([replies[name] for name in (*both, "stance")]).transform("sum")
    )
    ties = ["thread_id", "comment_id", "reply"]
    replies = replies.sort_values(["side", "strength", *ties], ascending=[False, False, True, True, True])
    return replies.drop_duplicates(both).sort_values("strength", ascending=False, kind="stable")


def reranked(answers: pd.DataFrame, readings: np.ndarray) -> pd.DataFrame:
    """Weigh each counter by the probability that it argues against its claim, given a reading of each.

    None is dropped: the reader cannot tell a bare "No." from a reply that misses the point.
    """
    weights = np.ones(len(answers))
    weights[answers["stance"] == "disagree"] = readings[:, DISPUTES]
    answers = answers.assign(strength=answers["strength"] * weights)
    return answers.sort_values("strength", ascending=False, kind="stable")


def likes(replies: Sequence[str], embed: Embed) -> list[int]:
    """Give each reply the position of the first one that says much the same, or else its own."""
    if len(replies) < 2:
        return [0] * len(replies)
    vectors, firsts, found = embed(list(map(with_one_pseudonym, replies))), [0], []
    for at, vector in enumerate(vectors):
        similarities = vectors[firsts] @ vector
        found.append(firsts[similarities.argmax()] if similarities.max() >= ALIKE else at)
        if found[-1] == at > 0 and len(firsts) < _COMPARED:
            firsts.append(at)
    return found

"""Which sentence of a message is its conclusion, if any: a linear head on the cross-encoder's states."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from argray.models.encoder import Encoder
from argray.models.tokens import Pieces

_WORDINGS = {
    "infers": r"^\W*(and |but )?(so|therefore|thus|hence|in short|in conclusion|overall|tl;?dr|as a result"
    r"|bottom line)\b|\b(that'?s|that is|this is|which is) why\b|\b(which|that|this) means\b",
    "urges": r"\b(should(n'?t)?|ought|must|needs? to|have to|deserves?|recommend|suggest)\b",
    "opines": r"\b(i (\w+ )?(don'?t )?(think|believe|feel like|argue|say|bet|doubt)"
    r"|my (point|view|argument|opinion|advice)|the point|imh?o|(sounds?|seems?) like)\b",
    "judges": r"\b(wrong|right|good|bad|better|worse|best|fair|unfair|absurd|ridiculous|stupid|irrelevant"
    r"|relevant|flawed|false|true|reasonable|sense|important|[yn]ta|esh)\b",
    "goes_on": r"^\W*(because|since|for (example|instance)|after all|also|plus|besides|and|edit)\b",
    "turns": r"^\W*(but|however)\b",
    "explains": r"\b(because|since)\b",
    "narrates": r"\b(was|were|had|did|said|went|got|told)\b",
    "predicates": r"\b(is|are)(n't)?\b|\b(it|that)'s|'re\b",
    "denies": r"\b(not|no|never)\b|n't",
    "first_person": r"\b(i|my|me|we)\b",
    "second_person": r"\byou",
    "number": r"\d",
}
_PATTERNS = [re.compile(pattern) for pattern in _WORDINGS.values()]
_SENTENCES_A_PASS, _CHARACTERS = 10, 240
WIDTH = 384
"""The size of a layer's state. The encoder gives every second layer's, from the last one down."""


def _cues(sentences: list[str]) -> np.ndarray:
    """Return each sentence's wording, place and length."""
    count, plain = len(sentences), [sentence.casefold().replace("’", "'") for sentence in sentences]
    return np.column_stack(
        [
            [[bool(pattern.search(sentence)) for pattern in _PATTERNS] for sentence in plain],
            np.arange(count)[:, None] == [0, count - 1],
            np.log([(len(sentence.split()), count) for sentence in sentences]),
            np.full(count, count == 2),
        ]
    )


def _passes(sentences: list[str]) -> list[Pieces]:
    cut = tuple(sentence[:_CHARACTERS] for sentence in sentences)
    return [(cut[start : start + _SENTENCES_A_PASS], ()) for start in range(0, len(cut), _SENTENCES_A_PASS)]


def sentence_features(encoder: Encoder, messages: Sequence[list[str]]) -> Iterator[np.ndarray]:
    """Yield for each message its sentences' states in three layers, the others' mean state, and the cues."""
    passes = list(map(_passes, messages))
    read = iter(encoder.pieces([one for some in passes for one in some]))
    for sentences, some in zip(messages, passes, strict=True):
        states = np.vstack([next(read)[1:, : 3 * WIDTH] for _ in some])
        middle = states[:, WIDTH : 2 * WIDTH]
        yield np.hstack([states, (middle.sum(0) - middle) / (len(sentences) - 1), _cues(sentences)])


class ConclusionPicker:
    def __init__(self, encoder: Encoder, weight: np.ndarray, bias: np.ndarray) -> None:
        self.encoder, self.weight, self.bias = encoder, weight, bias

    def __call__(self, messages: Sequence[list[str]]) -> list[np.ndarray]:
        """Score the two or more sentences of each message. One that scores under 0 is no conclusion."""
        return [features @ self.weight + self.bias for features in sentence_features(self.encoder, messages)]

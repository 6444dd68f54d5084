"""Which sentence of a message is its conclusion: a logistic regression on wording, place and meaning."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from argray.files import FORMAT_VERSION
from argray.models.builtins import BUILTINS
from argray.models.folder import read_manifest

CONCLUSION_FILE = BUILTINS / "conclusion/builtin/conclusion.json"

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
CUES = (*_WORDINGS, "like_the_others", "first", "last", "log_words", "log_sentences")
_LIKENESS_SCALE = 5


def cues(sentences: list[str], vectors: np.ndarray) -> np.ndarray:
    """Return a row of `CUES` for each of a message's sentences, of which there are two or more."""
    count, plain = len(sentences), [sentence.casefold().replace("’", "'") for sentence in sentences]
    return np.column_stack(
        [
            [[bool(pattern.search(sentence)) for pattern in _PATTERNS] for sentence in plain],
            _LIKENESS_SCALE * (vectors @ vectors.sum(0) - 1) / (count - 1),
            np.arange(count)[:, None] == [0, count - 1],
            np.log([(len(sentence.split()), count) for sentence in sentences]),
        ]
    )


@dataclass(frozen=True)
class ConclusionModel:
    weights: dict[str, float]
    """Each cue has its weight under its name."""
    direction: list[float]
    """These weights apply to the default embedder's vectors. With another embedder there are none."""

    @classmethod
    def load(cls, reads_vectors: bool = True) -> Self:
        read_manifest(CONCLUSION_FILE.parent)  # this checks the file
        stored = json.loads(CONCLUSION_FILE.read_bytes())
        return cls(stored["weights"], stored["direction"] if reads_vectors else [])

    def save(self, file: Path) -> None:
        file.write_text(json.dumps({"format_version": FORMAT_VERSION} | asdict(self)) + "\n")

    def __call__(self, sentences: list[str], vectors: np.ndarray) -> np.ndarray:
        """Score each sentence as the conclusion of its message."""
        scores = cues(sentences, vectors) @ [self.weights[name] for name in CUES]
        return scores + vectors @ self.direction if self.direction else scores

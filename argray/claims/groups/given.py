"""The user's own claims. Each is a key point, and the sentences that deny it are another claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from argray.claims.reading.reader import DENIAL, SAME, ClaimReader
from argray.claims.wording import words
from argray.codebook import decoded
from argray.corpus.read.lines import NotText, open_bytes
from argray.corpus.text.characters import single_spaced, visible
from argray.errors import UserError
from argray.files import locate_input

LEAST_SIMILARITY, PASSES = 0.5, 2
"""A sentence is read against so many of the nearest claims, if they are at least this similar."""
DENIED = "not "
"""In front of a claim's id, this is the key of its denial."""
_LONGEST = 500


def read_claims(address: str, encoding: str) -> list[str]:
    """Read a text file of claims, one a line. A repeated line counts once."""
    with open_bytes(path := locate_input(address)) as (stream, _):
        text, claims = decoded(stream.read(), path, encoding).removeprefix("\ufeff"), []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if "\0" in line:
            raise NotText.at(f"{path}, line {number}", encoding)
        if len(claim := single_spaced(visible(line))) > _LONGEST or (claim and not words(claim)):
            raise UserError(
                f"{path}, line {number}: a claim is one sentence of at most {_LONGEST} characters"
            )
        claims.append(claim)
    if not any(claims):
        raise UserError(f"{path} holds no claim. Write one on each line.")
    return list(dict.fromkeys(filter(None, claims)))


@dataclass(frozen=True)
class GivenClaims:
    texts: Sequence[str]
    vectors: np.ndarray

    @property
    def ids(self) -> list[str]:
        return [f"g{number + 1}" for number in range(len(self.texts))]

    def matches(
        self, texts: Sequence[str], vectors: np.ndarray, reader: ClaimReader, own: bool = False
    ) -> pd.DataFrame:
        """Return the `key` and `probability` of the texts that make or deny a claim, by their position.

        With `own`, the texts are these claims, and only their denials of each other are returned.
        """
        similarities = vectors @ self.vectors.T - (np.eye(len(texts)) if own else 0)
        nearest = np.argsort(-similarities, axis=1, kind="stable")[:, :PASSES]
        rows, ranks = np.nonzero(np.take_along_axis(similarities, nearest, 1) >= LEAST_SIMILARITY)
        claims, ids = nearest[rows, ranks], self.ids
        pairs = [
            (texts[row], self.texts[claim]) for row, claim in zip(rows.tolist(), claims.tolist(), strict=True)
        ]
        distinct = list(dict.fromkeys(pairs))
        read = dict(zip(distinct, reader.relations(distinct), strict=True))
        found = [
            (row, kind, prefix + ids[claim], float(read[pair][kind]))
            for row, claim, pair in zip(rows, claims, pairs, strict=True)
            for kind, prefix, least in ((SAME, "", reader.given), (DENIAL, DENIED, reader.denial))[own:]
            if read[pair][kind] >= least
        ]
        table = pd.DataFrame(found, columns=["at", "kind", "key", "probability"])
        table = table.sort_values(["kind", "probability"], ascending=[True, False]).drop_duplicates("at")
        return table.set_index("at")[["key", "probability"]]

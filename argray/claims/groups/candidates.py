"""The sentences that could make a claim, and which of them only copy another."""

import numpy as np
import pandas as pd
import pyarrow as pa

from argray.claims.wording import is_statement, wording, words
from argray.corpus.text.characters import with_one_pseudonym

CANDIDATES = pa.schema(
    dict.fromkeys(["sentence_id", "message_id", "thread_id", "text", "person", "key"], pa.string())
    | dict.fromkeys(["row", "words", "wording", "with_last", "with_next", "cell", "next_cell"], pa.int64())
    | dict.fromkeys(["claimness", "crispness", "probability", "breadth"], pa.float64())
    | {"created": pa.timestamp("us", "UTC"), "vector": pa.binary()}
)
"""`key` names the sentence's key point. `with_last` and `with_next` hash it together with a neighbour."""
LONGEST, LONGEST_KEY_POINT = 60, 30
QUOTED, PASTED = 7, 20
"""So many of the same words are a copy: in a sentence of the same thread, or in two sentences anywhere."""


def people(rows: pd.DataFrame, message: str) -> pd.Series:
    """Name the person behind each row. A message with no author counts as a person of its own."""
    return rows["author"].fillna(rows["thread_id"] + "/" + rows[message])


def vectors_in(rows: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(b"".join(rows["vector"]), "<f2").reshape(len(rows), -1).astype(np.float32)


def statements(sentences: pd.DataFrame) -> pd.DataFrame:
    """Keep those of a shard's sentences that have the form of a claim, and add the hashes of their words."""
    rows = sentences.sort_values(["thread_id", "message_id", "start"])
    texts = list(map(with_one_pseudonym, rows["text"]))
    said, messages = list(map(words, texts)), list(zip(rows["thread_id"], rows["message_id"], strict=True))
    runs = [
        wording(one + other) if first == second and len(one + other) >= PASTED else 0
        for one, other, first, second in zip(said, said[1:], messages, messages[1:], strict=False)
    ]
    rows = rows.assign(
        words=list(map(len, said)),
        wording=list(map(wording, said)),
        with_last=[0, *runs],
        with_next=[*runs, 0],
        person=people(rows, "message_id"),
    )
    return rows[(rows["words"] <= LONGEST) & np.array(list(map(is_statement, texts)))]


def without_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop what is quoted without markup or pasted, and keep the original. The earliest rows come first."""
    rows = rows.assign(is_reply=rows["message_id"] != rows["thread_id"])
    rows = rows.sort_values(["created", "is_reply", "sentence_id"])
    is_copy = rows.duplicated(["wording", "thread_id"]) & (rows["words"] >= QUOTED)
    for run in ("with_last", "with_next"):
        is_copy |= rows.duplicated(run) & (rows[run] != 0)
    return rows[~is_copy]


def fitness(rows: pd.DataFrame, least: float = 0) -> np.ndarray:
    """Rate each sentence as a key point, which is short, crisp, and a claim with the `least` probability."""
    length, claimness, crispness = (rows[name].to_numpy() for name in ("words", "claimness", "crispness"))
    return crispness**2 * (claimness >= least) * (length <= LONGEST_KEY_POINT) / length.clip(min=8)

"""Asking an index, with no Ray."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from argray.ace.settings import EmbedderSettings
from argray.claims.groups.answers import confident, likes, one_a_person, reranked
from argray.claims.groups.candidates import people
from argray.claims.index import nearest
from argray.claims.index.damage import (
    are_unit,
    cut_or_missing,
    damaged,
    piece_names,
    read_index_manifest,
    refusal,
)
from argray.claims.index.folder import FAISS_FILE, Store, vector_file
from argray.claims.index.isolation import isolated
from argray.claims.reading.reader import DENIAL, SAME, ClaimReader
from argray.claims.settings import MANIFEST, SearchQuery, index_folder
from argray.errors import UserError, plain_errors
from argray.files import check_version
from argray.migrations.models import embedding_model
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import MULTILINGUAL_NAME, LinkSettings

_SENTENCE = ["sentence_id", "message_id", "thread_id", "text", "similarity", "title", "created"]
_REPLY = ["comment_id", "reply", "stance", "confidence", "score", "strength", "like"]
_CANDIDATES = 200
"""At least so many of the nearest sentences have their replies looked at."""
_SPARE_COUNTERS = 20
"""So many more counters than were asked for are read, since reading changes their order."""
_HALVING = 0.05
"""A reply's strength halves for each such step by which its sentence is less similar than the nearest."""


def _finished(address: str | UPath) -> tuple[UPath, dict[str, Any]]:
    """Return an index's folder and manifest, and refuse one that is unfinished or damaged."""
    out = index_folder(address)
    if out and not (manifest := read_index_manifest(out)):
        raise refusal(out / MANIFEST)
    if not (out and "format_version" in manifest):
        raise UserError(f"{address} holds no finished index. Make one, or finish it, with `argray index`.")
    check_version(manifest, out)
    return out, manifest


def _intact_vectors(store: Store, rows: np.ndarray) -> np.ndarray:
    """Read the vectors of these rows, and refuse any that is damaged."""
    vectors = store.vectors(rows)
    if len(spoilt := store.part_numbers(rows[~are_unit(vectors)])):
        raise refusal(vector_file(store.out, store.parts[spoilt[0]].name))
    return vectors


def _searcher(store: Store) -> Callable[[np.ndarray, int], nearest.Found]:
    index = nearest.read_index(store.out / FAISS_FILE)
    return partial(nearest.search, index, partial(_intact_vectors, store))


class CorpusIndex:
    """An index and its embedder, loaded once. `pairs` names the model where its folder has moved."""

    def __init__(self, address: str | UPath, runtime: LinkSettings, pairs: str | None = None) -> None:
        out, manifest = _finished(address)
        self._store, self._manifest = Store.of(out, manifest), manifest
        self._files = [FAISS_FILE, *piece_names(part.name for part in self._store.parts)]
        if spoilt := cut_or_missing(out, manifest):
            raise refusal(spoilt[0])
        self._check(self._files if manifest["found"]["exact"] else [FAISS_FILE])
        with self._undamaged():
            self._search = isolated(partial(_searcher, self._store))
            stored = _intact_vectors(self._store, first := np.zeros(1, int))
            text = self._store.sentences(first, ["text"])["text"].to_pylist()
        model = PairModel.at(
            pairs or embedding_model(manifest["pairs"]), EmbedderSettings(**manifest["embedding"])
        )
        self._embed = model.open(runtime).embedder
        self._reader = ClaimReader(runtime, english=model.name != MULTILINGUAL_NAME)
        # A hash would also refuse the same model in another precision, or converted by a later library.
        if (again := self._embed(text)).shape != stored.shape or again[0] @ stored[0] < 0.9:
            raise UserError(f"{out} was made with another embedder than that of {pairs or manifest['pairs']}")

    def _check(self, names: Sequence[str]) -> None:
        """Refuse the index if any of the named files is damaged."""
        if spoilt := damaged(self._store.out, names, self._manifest):
            raise refusal(spoilt[0]) from None

    @contextmanager
    def _undamaged(self) -> Iterator[None]:
        """Name the file behind a library's error. FAISS raises `RuntimeError` for one that it cannot read."""
        try:
            yield
        except RuntimeError:
            raise refusal(self._store.out / FAISS_FILE) from None
        except (FileNotFoundError, IndexError, ValueError):
            self._check(self._files)
            raise

    def __len__(self) -> int:
        return len(self._store)

    def _nearest(self, text: str, count: int) -> pd.DataFrame:
        query = self._embed([text]).astype(np.float32)
        count = min(count, len(self))
        with self._undamaged():
            (similarities,), (rows,) = self._search(query, count)
            found = self._store.sentences(rows[rows >= 0]).to_pandas()
        return found.assign(similarity=similarities[rows >= 0].clip(max=1).astype(float))

    def _answers(self, text: str, near: pd.DataFrame, stance: str, top: int) -> pd.DataFrame:
        """Return the strongest replies to these sentences, and read no more sentences than it takes."""
        with self._undamaged():
            replies = confident(self._store.replies(near.to_dict("records")).to_pandas())
        near = near.assign(target=people(near, "message_id"), claim_id=text)
        replies = near.drop(columns="author").merge(replies.drop(columns="thread_id"), on="sentence_id")
        replies = replies[replies["person"] != replies["target"]]
        replies["strength"] *= 0.5 ** ((near["similarity"].max() - replies["similarity"]) / _HALVING)
        read, makers = dict[str, np.ndarray](), near.rename(columns={"target": "person"})
        while True:
            denying = [said for said, found in read.items() if found[DENIAL] >= self._reader.denial]
            making = [said for said, found in read.items() if found[SAME] >= self._reader.given]
            hits = one_a_person(replies[~replies["text"].isin(denying)], makers[makers["text"].isin(making)])
            hits = hits[hits["stance"] == stance].head(top)
            theirs = makers["text"][makers["person"].isin(hits["person"])]
            answered = replies["text"][replies["person"].isin(hits["person"])]
            if not (unread := sorted({*answered, *theirs} - read.keys())):
                return hits
            read |= zip(unread, self._reader.relations([(said, text) for said in unread]), strict=True)

    @plain_errors()
    def search(self, text: str, top: int = 10, stance: str | None = None) -> pd.DataFrame:
        """Return the sentences nearest to a text, or the replies that take `stance` towards them.

        A sentence that denies the text is near it too. Its replies are left out: they take the other side.
        """
        asked = SearchQuery.parse({"text": text, "top": top, "stance": stance})
        if not asked.stance:
            return self._nearest(asked.text, asked.top)[_SENTENCE]
        near = self._nearest(asked.text, max(_CANDIDATES, 10 * asked.top))
        is_against = asked.stance == "disagree"
        hits = self._answers(asked.text, near, asked.stance, asked.top + _SPARE_COUNTERS * is_against)
        if is_against:
            pairs = [*zip(hits["reply"], hits["text"], strict=True)]
            hits = reranked(hits, self._reader.counters(pairs)).head(asked.top)
        hits = hits.assign(like=np.array(likes(list(hits["reply"]), self._embed), int) + 1)
        return hits[_SENTENCE + _REPLY].astype({"score": "Int64"}).reset_index(drop=True)

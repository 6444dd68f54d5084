"""Rebuild `builtin-fast` or `builtin-multilingual` from `builtin`. Each one's card has the whole command."""

import argparse
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors.numpy import save

from argray.ace.embed import Embedder, unit
from argray.ace.settings import MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.corpus.text.sentences import all_sentence_spans
from argray.files import cache_folder, locate
from argray.models.builtins import BUILTINS
from argray.models.checkpoint import find_checkpoint
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.links import link_scores
from argray.tasks.pairs.benchmarks.marks import as_reply
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import Labelled, Link, Unquoted
from argray.tasks.pairs.linker import shortlists
from argray.tasks.pairs.model import FITTED_FILE
from argray.tasks.pairs.ranker.documents import Document, Documents, documents_of, embed_texts, read_documents
from argray.tasks.pairs.ranker.fitting.calibrate import calibrated
from argray.tasks.pairs.ranker.fitting.fit import learn_quoted, learn_unquoted
from argray.tasks.pairs.ranker.fitting.fit_network import Lesson, Recipe, untrained
from argray.tasks.pairs.ranker.fitting.lessons import lessons_of
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.ranker.signals import cues
from argray.tasks.pairs.ranker.signals.word_matches import Lexicon
from argray.tasks.pairs.settings import FAST_NAME, MULTILINGUAL_NAME
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import map_here
from recipes.labels.forums import add_sources, given_sources, training_messages
from scripts import fit_embedders
from scripts.build_builtin import training_files

Each = TypeVar("Each")

RUNTIME = InferenceSettings(threads=1)
_CHARACTERS = 2_500_000
"""Of each forum's quoted links."""
_OF_WHOLE_THREADS = {"4forums": 60_000, "aita": 20_000}
"""Sentences."""
_MULTILINGUAL_ROWS = 700
"""Of each forum's unquoted labels, since embedding them is the cost."""
_ON_QUOTED, _ON_UNQUOTED = Recipe(2, 1e-3, 64, steadiness=1), Recipe(2, 5e-4, 32)


def _cached(settings: EmbedderSettings) -> Embedder:
    return SharedEmbedder(settings, RUNTIME, map_here, cache_folder())


def _first(by_thread: Iterable[tuple[str, Each]], count: int) -> list[Each]:
    """Whole threads, in an order that has nothing to do with their subjects."""

    def place(item: tuple[str, Each]) -> tuple[int, str]:
        return int(hashlib.md5(item[0].encode()).hexdigest(), 16) % 1000, item[0]

    return [each for _, each in sorted(by_thread, key=place)[:count]]


def _sentences(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(text[a:b] for text in texts for a, b in all_sentence_spans(text)))


def _texts(rows: Iterable[Labelled]) -> list[str]:
    return list(dict.fromkeys(text for row in rows for text in (row.parent, row.comment)))


def teaching_sentences(sources: dict[str, Path], rows: Sequence[Labelled], file: Path) -> list[str]:
    """Those of the labelled rows, and of whole threads. The file of an earlier run is kept."""
    if not file.exists():
        found = _sentences(_texts(rows))
        for forum in sorted(_OF_WHOLE_THREADS.keys() & sources):
            count = _OF_WHOLE_THREADS[forum]
            messages = _first(((m.thread_id, m) for m in training_messages(forum, sources[forum])), count)
            found += _sentences(each.text for each in messages)[:count]
        file.write_text(json.dumps(list(dict.fromkeys(found))))
    return json.loads(file.read_text())


def rescaled(ranker: Ranker, before: Sequence[Lesson], after: Sequence[Lesson]) -> Ranker:
    """Each signal of the lessons `after` then reaches the networks with the mean and spread of `before`."""
    old, new = (untrained(ranker, each, seed=0, members=0).scaling for each in (before, after))
    scaling = {}
    for table in {name.partition(".")[0] for name in ranker.scaling}:
        centre, scale = f"{table}.centre", f"{table}.scale"
        stretch = new[scale] / old[scale]
        scaling[scale] = ranker.scaling[scale] * stretch
        scaling[centre] = new[centre] - (old[centre] - ranker.scaling[centre]) * stretch
    return replace(ranker, scaling=scaling)


def _lessons(rows: Sequence[Labelled], embedder: Embedder, ranker: Ranker) -> list[Lesson]:
    return lessons_of(rows, read_documents(_texts(rows), embedder, ranker.rarity), ranker.lexicon)


def _moved_to(embedder: Embedder, ranker: Ranker, rows: Sequence[Labelled]) -> Ranker:
    before = _lessons(rows, _cached(EmbedderSettings()), Ranker.load())
    return rescaled(ranker, before, _lessons(rows, embedder, ranker))


def fit_static(sentences: Sequence[str], file: Path) -> None:
    counts = StaticEmbedder(EmbedderSettings(), RUNTIME, file).counts(sentences)
    lone = fit_embedders.lone_tokens(Embedder(EmbedderSettings(), RUNTIME))
    tokens = fit_embedders.token_vectors(counts, _cached(EmbedderSettings())(sentences), lone)
    file.write_bytes(save(fit_embedders.static_table(tokens, counts)))


def fast_ranker(
    embedder: Embedder, quoted: list[Link], unquoted: list[Unquoted], some: list[Unquoted]
) -> Ranker:
    ranker = _moved_to(embedder, Ranker.load(), some)
    after_quotes, unprompted = (_lessons(rows, embedder, ranker) for rows in (quoted, unquoted))
    ranker = learn_quoted(ranker, after_quotes, _ON_QUOTED, seed=0)
    return learn_unquoted(ranker, unprompted, after_quotes, _ON_UNQUOTED, seed=0)


class Bridged(Embedder):
    """The multilingual embedder, with its vectors cached from before the bridge."""

    def __init__(self, file: Path) -> None:
        super().__init__(EmbedderSettings(embedder=MULTILINGUAL_EMBEDDER), RUNTIME, file)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return unit(_cached(self.settings)(texts) @ self._map["weight"] + self._map["bias"])


def fit_bridge(rows: Sequence[Labelled], file: Path) -> None:
    sentences = _sentences(_texts(rows))
    theirs, ours = (_cached(each)(sentences) for each in (Bridged(file).settings, EmbedderSettings()))
    file.write_bytes(save(fit_embedders.bridge(theirs, ours)))


def as_if_foreign(documents: Documents, lexicon: Lexicon) -> tuple[Documents, Lexicon]:
    """What is left of English texts when none of their words is known."""
    openers = np.char.startswith(cues.SURFACE_NAMES, "opens_")

    def stripped(each: Document) -> Document:
        return replace(
            each, classes=0 * each.classes, openings=0 * each.openings, surface=each.surface * ~openers
        )

    foreign = {text: [*map(stripped, some)] for text, some in documents.items()}
    return foreign, Lexicon(np.array([-1]), lexicon.vectors[:1])


def multilingual_ranker(embedder: Embedder, rows: list[Unquoted]) -> Ranker:
    """It learns each label twice, so that it does not lean on the signals that only English has."""
    start, tokenizer = Ranker.load(), find_checkpoint(MULTILINGUAL_EMBEDDER) / "tokenizer.json"
    start = replace(start, rarity=fit_embedders.rarity_in_any_language(start.rarity, tokenizer))
    ranker = _moved_to(embedder, start, rows)
    documents = documents_of(embed_texts(_texts(rows), embedder), ranker.rarity)
    english = lessons_of(rows, documents, ranker.lexicon)
    foreign = lessons_of(rows, *as_if_foreign(documents, ranker.lexicon))
    return learn_unquoted(ranker, english + foreign, [], _ON_UNQUOTED._replace(epochs=1), seed=0)


def finish(ranker: Ranker, documents: Documents, dev: Sequence[Labelled], folder: Path) -> None:
    found = [each for (each,) in shortlists([as_reply(row) for row in dev], documents, ranker)]
    ranker = calibrated(ranker, dev, found)
    ranker.save(folder)
    print(f"Wrote {folder}. On dev: {link_scores(dev, found, ranker)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=[FAST_NAME, MULTILINGUAL_NAME])
    add_sources(parser)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the dev sets")
    parser.add_argument("--out", type=Path, default=Path("runs/encoders"), help="for the training data")
    given = parser.parse_args()

    given.out.mkdir(parents=True, exist_ok=True)
    sources, quoted, unquoted, some = given_sources(given), [], [], []
    for forum, source in sources.items():
        links, labels = (
            read_rows(locate(each)) for each in training_files(forum, source, _CHARACTERS, given.out)
        )
        quoted += links
        unquoted += labels
        some += _first(((row.thread, row) for row in labels), _MULTILINGUAL_ROWS)
    (folder := BUILTINS / "pairs" / given.model).mkdir(exist_ok=True)
    file = folder / FITTED_FILE
    if given.model == FAST_NAME:
        fit_static(teaching_sentences(sources, unquoted, given.out / "sentences.json"), file)
        embedder: Embedder = StaticEmbedder(EmbedderSettings(), RUNTIME, file)
        ranker = fast_ranker(embedder, quoted, unquoted, some)
    else:
        fit_bridge(some, file)
        ranker = multilingual_ranker(embedder := Bridged(file), some)
    dev = read_rows(locate(given.data / "unquoted" / "dev.jsonl.gz"))
    finish(ranker, read_documents(_texts(dev), embedder, ranker.rarity), dev, folder)


if __name__ == "__main__":
    main()

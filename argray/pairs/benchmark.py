"""How predictions on five-way and links data are made and marked."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import orjson
from upath import UPath

from argray.corpus.text.sentences import Span, paragraph_spans
from argray.evaluation.benchmark import Benchmark, Mistake, Prediction
from argray.evaluation.calibration import calibration
from argray.pairs.data.reading import read_rows
from argray.pairs.data.rows import FiveWay, Link
from argray.pairs.linker import Linker, Reply
from argray.pairs.ranker.ranker import softmax

Row = TypeVar("Row", Link, FiveWay)

# The mark has its own splitter, so that figures stay comparable when the product's changes.
_MARK_BREAK = re.compile(r'(?<=[.?!])\s+(?=["(]?[A-Z])|\n+')


def marked_pieces(text: str) -> list[Span]:
    edges = [0, *(edge for gap in _MARK_BREAK.finditer(text) for edge in gap.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _overlaps(piece: Span, link: Link) -> bool:
    return piece[0] < link.quoted_span[1] and link.quoted_span[0] < piece[1]


def is_right(link: Link, first_character: int) -> bool:
    return any(
        piece[0] <= first_character < piece[1] and _overlaps(piece, link)
        for piece in marked_pieces(link.parent)
    )


def reply_paragraph(link: Link) -> Span:
    return next(span for span in paragraph_spans(link.comment) if span[1] > link.reply_span[0])


def as_reply(link: Link) -> Reply:
    """All that a model may see of a link, and which paragraph is marked."""
    return Reply(link.parent, link.comment, link.parent_kind, reply_paragraph(link).__eq__)


def rank_chances(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The chance that the first right candidate stands at each rank, when ties fall at random."""
    chances = np.zeros(len(scores))
    if right.any():
        best = scores[right].max()
        above, tied, wanted = (scores > best).sum(), (scores == best).sum(), (scores[right] == best).sum()
        unfound = 1.0
        for place in range(tied - wanted + 1):
            chances[above + place] = unfound * wanted / (tied - place)
            unfound -= chances[above + place]
    return chances


def five_way_marks(scores: Sequence[float] | np.ndarray, answer: int) -> tuple[float, float]:
    chances = rank_chances(np.asarray(scores), np.arange(len(scores)) == answer)
    return chances[0], chances @ (1 / np.arange(1, len(chances) + 1))


def _tfidf(questions: Sequence[tuple[str, Sequence[str]]]) -> list[np.ndarray]:
    """The cosine of each text with each of its candidates."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = dict.fromkeys(text for asked, candidates in questions for text in (asked, *candidates))
    place = {text: number for number, text in enumerate(texts)}
    vectors = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|^").fit_transform(texts)
    return [
        (vectors[[place[text] for text in candidates]] @ vectors[place[asked]].T).toarray()[:, 0]
        for asked, candidates in questions
    ]


class _PairBenchmark(Benchmark[Row]):
    task = "pairs"

    def groups(self) -> list[str]:
        return [row.thread for row in self.rows]

    def parts(self) -> dict[str, np.ndarray]:
        posts = np.array([row.parent_kind == "post" for row in self.rows])
        return {"replies to posts": posts, "replies to comments": ~posts}

    def prediction_file(self, predictions: Sequence[Prediction]) -> tuple[str, bytes]:
        rows = zip(self.rows, predictions, self.marks(predictions)[:, 0].tolist(), strict=True)
        lines = ({"id": row.id, "thread": row.thread, **each, "right": right} for row, each, right in rows)
        return "predictions.jsonl", b"".join(orjson.dumps(line) + b"\n" for line in lines)


class FiveWayBenchmark(_PairBenchmark[FiveWay]):
    name = "five-way"

    def predict(self, model: Linker) -> list[Prediction]:
        scores = [model.rank(row) for row in self.rows]
        return [{"choice": int(each.argmax()), "scores": each.tolist()} for each in scores]

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        return np.array(
            [five_way_marks(p["scores"], row.answer) for row, p in zip(self.rows, predictions, strict=True)]
        )

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        return dict(zip(("p_at_1", "mrr"), marks.mean(0).tolist(), strict=True))

    def baselines(self) -> dict[str, np.ndarray]:
        cosines = _tfidf([(row.quotation, [each.reply for each in row.candidates]) for row in self.rows])
        return {
            "random": self.marks([{"scores": np.zeros_like(each)} for each in cosines]),
            "TF-IDF": self.marks([{"scores": each} for each in cosines]),
        }

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                float(softmax(np.array(each["scores"])).max()),
                {
                    "Quotation": row.quotation,
                    "True reply": row.candidates[row.answer].reply,
                    "Chosen reply": row.candidates[each["choice"]].reply,
                    "The quotation's context": row.quotation_context,
                },
            )
            for row, each in zip(self.rows, predictions, strict=True)
            if each["choice"] != row.answer
        ]


class LinksBenchmark(_PairBenchmark[Link]):
    name = "links"

    def predict(self, model: Linker) -> list[Prediction]:
        found = [model.link([as_reply(row)])[0][0] for row in self.rows]
        return [
            {
                "parent_start": each.sentences[0][0],
                "parent_end": each.sentences[0][1],
                "quotation": row.parent[slice(*each.sentences[0])],
                "probability": model.probability(each),
                "source": model.source(each),
                "best_three": [list(span) for span in each.sentences[:3]],
            }
            for row, each in zip(self.rows, found, strict=True)
        ]

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        rows = zip(self.rows, predictions, strict=True)
        right = [[is_right(row, start) for start, _ in each["best_three"]] for row, each in rows]
        return np.array([(each[0], any(each)) for each in right], dtype=float)

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        return dict(zip(("recall_at_1", "recall_at_3"), marks.mean(0).tolist(), strict=True))

    def baselines(self) -> dict[str, np.ndarray]:
        questions, rights = [], []
        for row in self.rows:
            pieces = marked_pieces(row.parent)
            questions.append(
                (row.comment[slice(*reply_paragraph(row))], [row.parent[a:b] for a, b in pieces])
            )
            rights.append(np.array([_overlaps(piece, row) for piece in pieces]))

        def marks(scores: Sequence[np.ndarray]) -> np.ndarray:
            chances = map(rank_chances, scores, rights)
            return np.array([(each[0], each[:3].sum()) for each in chances])

        return {"random": marks([np.zeros(len(each)) for each in rights]), "TF-IDF": marks(_tfidf(questions))}

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        probabilities = np.array([each["probability"] for each in predictions])
        return {"calibration": calibration(probabilities, self.marks(predictions)[:, 0])}

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                each["probability"],
                {
                    "Reply": row.comment[slice(*reply_paragraph(row))],
                    "Quoted passage": row.quotation,
                    "Chosen sentence": each["quotation"],
                    "The parent": row.parent,
                },
            )
            for row, each in zip(self.rows, predictions, strict=True)
            if not is_right(row, each["parent_start"])
        ]


def read_benchmark(path: UPath, encoding: str = "utf-8") -> Benchmark[Any]:
    rows = read_rows(path, encoding)
    return LinksBenchmark(rows) if isinstance(rows[0], Link) else FiveWayBenchmark(rows)

"""How predictions on five-way data, links and unquoted links are made and marked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import orjson
from upath import UPath

from argray.corpus.text.sentences import Span, paragraph_spans
from argray.evaluation.benchmark import Benchmark, Mistake, Prediction
from argray.evaluation.calibration import calibration
from argray.pairs.data.reading import read_rows
from argray.pairs.data.rows import SCOPES, FiveWay, Labelled, Link, Unquoted
from argray.pairs.linker import Linker, Reply
from argray.pairs.ranker.first_release import FirstRanker
from argray.pairs.ranker.judgement import Shortlist, softmax
from argray.pairs.ranker.ranker import Ranker

Row = TypeVar("Row", Link, Unquoted, FiveWay)

# The mark has its own splitter, so that figures stay comparable when the product's changes.
_MARK_BREAK = re.compile(r'(?<=[.?!])\s+(?=["(]?[A-Z])|\n+')


def marked_pieces(text: str) -> list[Span]:
    edges = [0, *(edge for gap in _MARK_BREAK.finditer(text) for edge in gap.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _overlaps(piece: Span, spans: Iterable[Span | None]) -> bool:
    return any(span and piece[0] < span[1] and span[0] < piece[1] for span in spans)


def is_right(row: Labelled, first_character: int, scope: str = "sentence") -> bool:
    """The mark. A parent's main sentence and the parent as a whole stand for each other."""
    label, main = (row.scope, row.main_span) if isinstance(row, Unquoted) else ("sentence", None)
    if scope != "sentence":
        return scope == label or (scope == "message" and bool(main and _overlaps(main, row.target_spans)))
    accepted = [*row.target_spans, main if label == "message" else None]
    return any(a <= first_character < b and _overlaps((a, b), accepted) for a, b in marked_pieces(row.parent))


def reply_paragraph(row: Labelled) -> Span:
    return next(span for span in paragraph_spans(row.comment) if span[1] > row.reply_span[0])


def as_reply(row: Labelled) -> Reply:
    """All that a model may see of a row, and which paragraph is marked."""
    return Reply(row.parent, row.comment, row.parent_kind, reply_paragraph(row).__eq__)


def link_prediction(row: Labelled, shortlist: Shortlist, ranker: Ranker | FirstRanker) -> Prediction:
    verdict = ranker.verdict(shortlist)
    return {
        "parent_start": verdict.passage[0],
        "parent_end": verdict.passage[1],
        "quotation": row.parent[slice(*verdict.passage)],
        **{name: getattr(verdict, name) for name in ("probability", "source", "scope", "confidence")},
        "best_three": [list(span) for span in dict.fromkeys([verdict.passage, *shortlist.sentences])][:3],
    }


def _predicted(rows: Sequence[Labelled], model: Linker) -> list[Prediction]:
    return [link_prediction(row, model.link([as_reply(row)])[0][0], model.ranker) for row in rows]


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
        return _predicted(self.rows, model)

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
            rights.append(np.array([_overlaps(piece, row.target_spans) for piece in pieces]))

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
                row.target_spans,
                [(each["parent_start"], each["parent_end"])],
            )
            for row, each in zip(self.rows, predictions, strict=True)
            if not is_right(row, each["parent_start"])
        ]


class UnquotedBenchmark(_PairBenchmark[Unquoted]):
    name = "unquoted links"

    def __init__(self, rows: Sequence[Unquoted]) -> None:
        super().__init__(rows)
        forced = all(row.scope != "none" and row.stance in ("agree", "disagree") for row in rows)
        self.passages_only = forced and not all(row.main_span for row in rows)
        """The labellers had to choose a passage and a side. The model's passage is then marked, whatever
        its scope."""

    def parts(self) -> dict[str, np.ndarray]:
        forums = np.array([row.forum for row in self.rows])
        names = sorted({row.forum for row in self.rows if row.forum})
        return super().parts() | {f"forum {name}": forums == name for name in names if len(names) > 1}

    def predict(self, model: Linker) -> list[Prediction]:
        return _predicted(self.rows, model)

    def _right(self, row: Unquoted, start: int, scope: str) -> bool:
        return is_right(row, start, "sentence" if self.passages_only else scope)

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        claim = "probability" if self.passages_only else "confidence"
        rows = zip(self.rows, predictions, strict=True)
        return np.array([(self._right(row, p["parent_start"], p["scope"]), p[claim]) for row, p in rows])

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """A baseline claims no confidence, and has one column."""
        scores = {"link_accuracy": float(marks[:, 0].mean())}
        if marks.shape[1] > 1:
            scores["calibration_error"] = calibration(marks[:, 1], marks[:, 0])["error"]
        return scores

    def baselines(self) -> dict[str, np.ndarray]:
        rules = {"first sentence": "sentence"} | ({} if self.passages_only else {"whole parent": "message"})
        return {
            name: np.array(
                [[self._right(row, marked_pieces(row.parent)[0][0], scope)] for row in self.rows], float
            )
            for name, scope in rules.items()
        }

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        right, claimed = self.marks(predictions)[:, :2].T
        met = Counter((row.scope, each["scope"]) for row, each in zip(self.rows, predictions, strict=True))
        counts = [[met[label, said] for said in SCOPES] for label in SCOPES]
        return {
            "mark": "passage" if self.passages_only else "scope and passage",
            "calibration": calibration(claimed, right),
            "confusion": {"scope": {"labels": list(SCOPES), "counts": counts}},
        }

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        words = {"message": "The parent as a whole", "none": "Nothing"}
        return [
            Mistake(
                row.id,
                each["confidence"],
                {
                    "Reply": row.comment[slice(*reply_paragraph(row))],
                    "Label": words.get(row.scope) or "\n".join(row.parent[a:b] for a, b in row.target_spans),
                    "Chosen": words.get(each["scope"]) or each["quotation"],
                    "The parent": row.parent,
                },
                row.target_spans,
                [(each["parent_start"], each["parent_end"])] if each["scope"] == "sentence" else [],
            )
            for row, each in zip(self.rows, predictions, strict=True)
            if not self._right(row, each["parent_start"], each["scope"])
        ]


def link_scores(rows: Sequence[Labelled], found: Sequence[Shortlist], ranker: Ranker) -> dict[str, float]:
    """The metrics of each kind of link that is among the rows."""
    scores: dict[str, float] = {}
    for kind, benchmark in ((Link, LinksBenchmark), (Unquoted, UnquotedBenchmark)):
        said: list[Any] = [
            (row, link_prediction(row, each, ranker))
            for row, each in zip(rows, found, strict=True)
            if isinstance(row, kind)
        ]
        if said:
            own, predictions = zip(*said, strict=True)
            scores |= benchmark.statistic(benchmark(own).marks(predictions))
    return scores


def read_benchmark(path: UPath, encoding: str = "utf-8") -> Benchmark[Any]:
    rows = read_rows(path, encoding)
    kinds: dict[type, Any] = {Link: LinksBenchmark, Unquoted: UnquotedBenchmark, FiveWay: FiveWayBenchmark}
    return kinds[type(rows[0])](rows)

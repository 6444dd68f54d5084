"""The labelled sentences and pairs, with their text, and the examples that are made of them."""

import random
import re
from collections.abc import Iterator, Mapping
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from argray.files import digest_value
from argray.models.tokens import Text
from recipes.labels.forums import training_messages

_COPULA = re.compile(r"\b(is|are|should) (?!not\b)")
_SUBJECT = re.compile(r"^(?:[\w-]+ ){1,3}?(?=(?:is|are|should|can|was)\b)")
_KEPT = {"neither": 0.35, "near/neither": 0.35}
"""The share of these labels that is trained on. They are most of the pairs, and the easiest."""


class Example(NamedTuple):
    question: str
    texts: Text
    """A sentence, or a sentence or reply and then a key point."""
    label: str
    """The answers that count as right, with a slash between them."""


def fold_of(thread: str) -> int:
    return int(digest_value(thread), 16) % 6


def joined(sources: Mapping[str, Path]) -> list[pd.DataFrame]:
    """Read the sentences, pairs and counters, with their text. A row whose text has changed is left out."""
    names = "sentences.csv", "pairs.csv", "counters.csv"
    tables = [pd.read_csv(Path(__file__).with_name(name), dtype={"digest": str}) for name in names]
    threads = set(pd.concat(tables).thread)
    texts = {
        (forum, message.id): message.text
        for forum, folder in sources.items()
        for message in training_messages(forum, folder, threads.__contains__)
    }
    found = []
    for name, rows in zip(names, tables, strict=True):
        rows["text"] = [texts.get((r.forum, r.message), "")[r.start : r.end] for r in rows.itertuples()]
        found.append(rows[[digest_value(text)[:6] for text in rows.text] == rows.digest])
        print(f"{name}: {len(found[-1]):,} of {len(rows):,} rows have their text")
    return found


def graded(sentences: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return each sentence that has a grade once, with the fold of its thread."""
    rows = pd.concat([pairs.dropna(subset="grade"), sentences]).drop_duplicates("text")
    return rows.assign(fold=rows.thread.map(fold_of))


def with_key_points(rows: pd.DataFrame) -> pd.DataFrame:
    """Pair each text with its group's key point, whose thread decides the fold."""
    keys = rows[rows.label == "key"].set_index("group")
    pairs = rows[(rows.label != "key") & rows.group.isin(keys.index)]
    return pairs.assign(key_point=pairs.group.map(keys.text), fold=pairs.group.map(keys.thread).map(fold_of))


def plain_examples(question: str, rows: pd.DataFrame) -> list[Example]:
    if question == "grade":
        return [Example(question, row.text, row.grade) for row in rows.itertuples()]
    return [Example(question, (row.text, row.key_point), row.label) for row in rows.itertuples()]


def pronoun_examples(sentences: pd.DataFrame, draw: random.Random) -> Iterator[Example]:
    """A claim whose subject is made a pronoun is none."""
    for text in sentences.text[(sentences.grade != "none") & sentences.text.str.contains(_SUBJECT)][::12]:
        pronoun = draw.choice(("They ", "These ") if " are " in text else ("It ", "That ", "She ", "He "))
        yield Example("grade", _SUBJECT.sub(pronoun, text), "none")


def relation_examples(pairs: pd.DataFrame, draw: random.Random) -> Iterator[Example]:
    """A crisp sentence also stands in for its key point, and a short key point is denied by rule."""
    yield from (one for one in plain_examples("relation", pairs) if draw.random() < _KEPT.get(one.label, 1))
    for key, group in pairs[pairs.label.isin(["same", "denial"])].groupby("key_point"):
        for row in group[group.grade.isna() | (group.grade == "crisp")].itertuples():
            yield Example("relation", (key, row.text), row.label)
        others = [
            pair
            for pair in permutations(group.itertuples(), 2)
            if pair[1].grade == "crisp" and pair[1].label == "same"
        ]
        for one, other in draw.sample(others, min(2, len(others))):
            yield Example("relation", (one.text, other.text), one.label)
        is_plain = len(key) < 60 and not re.search(r"(?i)\b(no|some|man)|n.t\b", key)
        if is_plain and len(_COPULA.findall(key)) == 1:
            both = _COPULA.sub(r"\1 not ", key), next(iter(group.text[group.label == "same"]), key)
            yield Example("relation", both if draw.random() < 0.5 else both[::-1], "denial")


def arguments(clone: Path, split: str) -> pd.DataFrame:
    """Read ArgKP's arguments that match exactly one key point."""
    labels, texts, points = (
        pd.read_csv(clone / "kpm_data" / f"{name}_{split}.csv")
        for name in ("labels", "arguments", "key_points")
    )
    matched = labels.query("label == 1").drop_duplicates("arg_id", keep=False)
    return texts.merge(matched).merge(points[["key_point_id", "key_point"]])


def argued_claims(rows: pd.DataFrame, count: int) -> list[Example]:
    said = [Example("grade", text, "claim/crisp") for text in rows.argument.sample(count, random_state=0)]
    return said + [Example("grade", text, "crisp") for text in rows.key_point.unique()]


def argkp_examples(rows: pd.DataFrame, count: int, draw: random.Random) -> Iterator[Example]:
    """Read arguments against key points, and against the short arguments that stand for them."""
    by_length = rows.sort_values("argument", key=lambda texts: texts.str.len(), kind="stable")
    points = {
        name: (own.topic.iloc[0], own.stance.iloc[0], own.key_point.iloc[0], list(own.argument))
        for name, own in by_length.groupby("key_point_id")
    }
    short = [*rows[rows.argument.str.len() < 190].itertuples()]
    for number in range(count):
        row = short[number * 7919 % len(short)]
        label = draw.choices(["same", "near/neither", "denial/neither"], [9, 8, 3])[0]
        rivals = [
            name
            for name, (topic, stance, *_) in points.items()
            if topic == row.topic and name != row.key_point_id and (stance == row.stance) == ("near" in label)
        ]
        if label == "same" or rivals:
            *_, key_point, texts = points[row.key_point_id if label == "same" else draw.choice(rivals)]
            other = key_point if draw.random() < 0.3 else draw.choice(texts[: 1 + len(texts) // 3])
            yield Example("relation", (row.argument, other), label)

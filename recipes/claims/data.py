"""The labelled sentences and pairs, with their text, and the examples that are made of them."""

import random
import re
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from argray.files import digest_value
from recipes.labels.forums import training_messages

SAME, DENIAL, NEITHER, NOT_SAME = (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 1)
ALLOWED = {"same": SAME, "denial": DENIAL, "neither": NEITHER}
_COPULA = re.compile(r"\b(is|are|should) (?!not\b)")


class Example(NamedTuple):
    sentence: str
    key_point: str
    allowed: tuple[int, int, int]
    """Which of the three relations count as right."""

    def swapped(self) -> "Example":
        return Example(self.key_point, self.sentence, self.allowed)


def fold_of(thread: str) -> int:
    return int(digest_value(thread), 16) % 6


def joined(name: str, sources: Mapping[str, Path]) -> pd.DataFrame:
    """Read a file of labels, and give each its text. One whose text has changed is left out."""
    rows = pd.read_csv(Path(__file__).with_name(name), dtype={"digest": str})
    texts = {
        (forum, message.id): message.text
        for forum, folder in sources.items()
        for message in training_messages(forum, folder, set(rows.thread).__contains__)
    }
    rows["text"] = [texts.get((r.forum, r.message), "")[r.start : r.end] for r in rows.itertuples()]
    found = rows[[digest_value(text)[:6] for text in rows.text] == rows.digest]
    print(f"{name}: {len(found):,} of {len(rows):,} rows have their text")
    return found


def forum_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Pair each sentence with its group's key point, whose thread decides the fold."""
    keys = rows[rows.label == "key"].set_index("group")
    pairs = rows[(rows.label != "key") & rows.group.isin(keys.index)]
    return pairs.assign(key_point=pairs.group.map(keys.text), fold=pairs.group.map(keys.thread).map(fold_of))


def plain_examples(pairs: pd.DataFrame) -> list[Example]:
    return [Example(row.text, row.key_point, ALLOWED[row.label]) for row in pairs.itertuples()]


def forum_examples(pairs: pd.DataFrame, draw: random.Random) -> Iterator[Example]:
    """The rare relations are read both ways. Two sentences of one group give another pair."""
    for _, group in pairs.groupby("group"):
        own = plain_examples(group)
        related = [one for one in own if one.allowed != NEITHER]
        yield from [*own, *map(Example.swapped, related), *(one for one in own if one.allowed == DENIAL)]
        for one, other in [*combinations(related, 2)][:3]:
            if SAME in (one.allowed, other.allowed):
                yield Example(one.sentence, other.sentence, SAME if one.allowed == other.allowed else DENIAL)
        key = own[0].key_point
        if (
            len(key) < 60
            and len(_COPULA.findall(key)) == 1
            and not re.search(r"(?i)\b(no|some|man)|n.t\b", key)
        ):
            negated = _COPULA.sub(r"\1 not ", key)
            example = Example(negated, next((o.sentence for o in own if o.allowed == SAME), key), DENIAL)
            yield example if draw.random() < 0.5 else example.swapped()


def arguments(clone: Path, split: str) -> pd.DataFrame:
    """Read ArgKP's arguments that match exactly one key point."""
    labels, texts, points = (
        pd.read_csv(clone / "kpm_data" / f"{name}_{split}.csv")
        for name in ("labels", "arguments", "key_points")
    )
    matched = labels.query("label == 1").drop_duplicates("arg_id", keep=False)
    return texts.merge(matched).merge(points[["key_point_id", "key_point"]])


def argkp_examples(rows: pd.DataFrame, count: int, draw: random.Random) -> Iterator[Example]:
    """Read arguments against key points, and against the short arguments that stand for them."""
    by_length = rows.sort_values("argument", key=lambda texts: texts.str.len(), kind="stable")
    points = {
        name: (own.topic.iloc[0], own.stance.iloc[0], own.key_point.iloc[0], list(own.argument))
        for name, own in by_length.groupby("key_point_id")
    }
    short = [*rows[rows.argument.str.len() < 170].itertuples()]
    for number in range(count):
        row, kind = draw.choice(short), [SAME, NEITHER, SAME, NEITHER, NOT_SAME][number % 5]
        rivals = [
            name
            for name, (topic, stance, *_) in points.items()
            if topic == row.topic and name != row.key_point_id and (stance == row.stance) == (kind == NEITHER)
        ]
        if kind == SAME or rivals:
            *_, key_point, texts = points[row.key_point_id if kind == SAME else draw.choice(rivals)]
            other = key_point if draw.random() < 0.4 else draw.choice(texts[: 1 + len(texts) // 3])
            yield Example(row.argument, other, kind)

"""Have `builtin` label replies of training threads that have no label, for `builtin-fast` to learn from.

python -m recipes.labels.teacher --cmv FOLDER --aita FOLDER --college CLONE --4forums CLONE --comments N
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from argray.corpus.messages import Message
from argray.tasks.pairs.data.rows import SCOPES
from argray.tasks.pairs.linker import Linker, Reply
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.ranker.outputs import Shortlist
from argray.tasks.pairs.settings import LinkSettings
from recipes.labels.forums import add_sources, given_sources, training_messages
from recipes.labels.join import TEACHER, Row, all_labels, checksum, is_held_out
from recipes.labels.sheets import draw_exchanges

_DRAWN, _AT_ONCE = 1000, 100
Exchange = tuple[str, Message, Message]


def unlabelled(forum: str, source: Path) -> Iterator[Exchange]:
    """Draw replies as they were drawn for the labeller, from the threads that it has labels in."""
    labels = [label for label in all_labels() if label["forum"] == forum]
    threads = {label["thread"] for label in labels if not is_held_out(label["thread"])}
    messages = training_messages(forum, source, threads.__contains__)
    for _, parent, replies in draw_exchanges(forum, messages, {label["comment"] for label in labels}):
        yield from ((forum, parent, reply) for reply in replies)


def _paragraph(shortlist: Shortlist, rng: random.Random) -> list[object]:
    """Return a label with no stance. Its scope is drawn, since the likeliest is too seldom `message`."""
    (scope,) = rng.choices(SCOPES, shortlist.scopes[:3].tolist())
    targets = shortlist.sentences[: min(3, shortlist.contenders(0.5))] if scope == "sentence" else []
    return [shortlist.paragraph, scope, targets, None]


def teacher_labels(exchanges: Sequence[Exchange], teacher: Linker) -> Iterator[Row]:
    found = teacher.link([Reply(parent.text, reply.text, parent.kind) for _, parent, reply in exchanges])
    for (forum, parent, reply), shortlists in zip(exchanges, found, strict=True):
        if shortlists:
            rng = random.Random(reply.id)
            yield {
                "forum": forum,
                "thread": reply.thread_id,
                "parent": parent.id,
                "comment": reply.id,
                "checksum": checksum(parent.text, reply.text),
                "main": shortlists[0].sentences[int(shortlists[0].mains.argmax())],
                "paragraphs": [_paragraph(shortlist, rng) for shortlist in shortlists],
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sources(parser)
    parser.add_argument("--comments", type=int, help=f"how many to label; default: {_DRAWN:,} of each forum")
    given = parser.parse_args()
    drawn = [one for source in given_sources(given).items() for one in islice(unlabelled(*source), _DRAWN)]
    drawn = sorted(drawn, key=lambda one: random.Random(one[1].id).random())[: given.comments]
    teacher = PairModel.at(None).open(LinkSettings(doubt=1))
    with TEACHER.open("w") as file:
        for start in range(0, len(drawn), _AT_ONCE):
            for label in teacher_labels(drawn[start : start + _AT_ONCE], teacher):
                print(json.dumps(label, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()

"""Draw exchanges as text sheets for a labeller, and turn the labeller's answers into labels.

python -m recipes.labels.sheets draw FOLDER --cmv FOLDER --aita FOLDER ...
python -m recipes.labels.sheets collect FOLDER [SHEET ...]

`NAME.txt` is a sheet and `NAME.json` its offsets. The labeller writes `NAME.answers`, with a line such as
`7 main 2` for each parent, and `7a 3,4 d`, `7b whole a` or `7c none n` for each paragraph.
"""

import argparse
import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from argray.corpus.messages import Message
from argray.corpus.text.sentences import all_sentence_spans, paragraph_spans
from recipes.labels.forums import add_sources, given_sources, training_messages
from recipes.labels.join import Row, all_labels, checksum

PARAGRAPHS = {
    "cmv": {"post": 600, "comment": 4400},
    "4forums": {"post": 3000, "comment": 3900},
    "aita": {"post": 2800, "comment": 1200},
    "college": {"post": 2400, "comment": 1100},
    "politics": {"comment": 2700},
}
"""The most paragraphs to draw from each forum, by the kind of their parent."""
_SENTENCES = {"post": range(8, 61), "comment": range(2, 41)}
_MOST_REPLIES, _MOST_PARAGRAPHS, _REPEATED_WORDS = 6, 8, 8
_SHEET_CHARACTERS = 80_000
_LETTERS = [*ascii_lowercase, *map("".join, product(ascii_lowercase, repeat=2))]
_STANCES = {"a": "agree", "d": "disagree", "n": "neutral"}
_SCOPES = {"whole": "message", "none": "none"}


class ParentWithReplies(NamedTuple):
    forum: str
    parent: Message
    replies: list[Message]


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {
        tuple(words[start : start + _REPEATED_WORDS]) for start in range(len(words) - _REPEATED_WORDS + 1)
    }


def _quotes_nothing(reply: Message, parent: Message) -> bool:
    marked = reply.quotes or ">" in reply.text or "&gt;" in reply.text
    return not marked and not _phrases(reply.text) & _phrases(parent.text)


def draw_exchanges(
    forum: str, messages: Iterable[Message], labelled: set[str]
) -> Iterator[ParentWithReplies]:
    """Parents are drawn at random. Replies of several paragraphs are favoured: they hold most asides."""
    by_id, replies, rng = {message.id: message for message in messages}, defaultdict(list), random.Random(0)
    for message in by_id.values():
        if message.parent_id in by_id and message.id not in labelled:
            replies[message.parent_id].append(message)
    left = defaultdict(int, PARAGRAPHS[forum])
    for parent in (by_id[name] for name in rng.sample(sorted(replies), len(replies))):
        if left[parent.kind] <= 0 or len(all_sentence_spans(parent.text)) not in _SENTENCES[parent.kind]:
            continue
        sizes = {reply.id: len(paragraph_spans(reply.text)) for reply in replies[parent.id]}
        fit = [
            r for r in replies[parent.id] if sizes[r.id] <= _MOST_PARAGRAPHS and _quotes_nothing(r, parent)
        ]
        fit.sort(key=lambda reply: rng.random() / min(sizes[reply.id], 3))
        if chosen := fit[:_MOST_REPLIES]:
            left[parent.kind] -= sum(sizes[reply.id] for reply in chosen)
            yield ParentWithReplies(forum, parent, chosen)


def _shown(number: int, exchange: ParentWithReplies) -> tuple[str, Row]:
    """An exchange's lines in a sheet, and the offsets that its answers refer to."""
    forum, parent, replies = exchange
    sentences, letters, comments = all_sentence_spans(parent.text), iter(_LETTERS), []
    numbered = (f"[{place}] {parent.text[start:end]}" for place, (start, end) in enumerate(sentences, 1))
    lines = [f"=== {number} ({parent.kind})", " ".join(numbered)]
    for reply in replies:
        spans = {f"{number}{next(letters)}": span for span in paragraph_spans(reply.text)}
        lines += ["- reply", *(f"{name}| {reply.text[start:end]}" for name, (start, end) in spans.items())]
        about = {"forum": forum, "thread": reply.thread_id, "parent": parent.id, "comment": reply.id}
        comments.append(about | {"checksum": checksum(parent.text, reply.text), "paragraphs": spans})
    text = "".join(" ".join(line.split()) + "\n" for line in lines)
    return text, {"sentences": sentences, "comments": comments}


def write_sheets(exchanges: Sequence[ParentWithReplies], folder: Path) -> None:
    """Forums are shuffled together, so that no labeller's habits belong to one of them."""
    sheets: list[list[tuple[str, Row]]] = [[]]
    for exchange in random.Random(0).sample(exchanges, len(exchanges)):
        if sum(len(text) for text, _ in sheets[-1]) > _SHEET_CHARACTERS:
            sheets.append([])
        sheets[-1].append(_shown(len(sheets[-1]) + 1, exchange))
    folder.mkdir(parents=True, exist_ok=True)
    for number, sheet in enumerate(sheets):
        (folder / f"{number:03}.txt").write_text("".join(text for text, _ in sheet), "utf-8")
        (folder / f"{number:03}.json").write_text(json.dumps([offsets for _, offsets in sheet]))


def read_answers(path: Path) -> Iterator[Row]:
    """The labels of one sheet. A missing or impossible answer raises ValueError."""
    lines = (line.split() for line in path.read_text().splitlines())
    answers = {words[0]: words[1:] for words in lines if words}
    for number, exchange in enumerate(json.loads(path.with_suffix(".json").read_text()), 1):
        sentences, name = dict(enumerate(exchange["sentences"], 1)), str(number)
        try:
            main = sentences[int(answers.pop(name)[1])]
            for comment in exchange["comments"]:
                paragraphs = []
                for name, span in comment.pop("paragraphs").items():
                    target, stance = answers.pop(name)
                    targets = [] if target in _SCOPES else [sentences[int(n)] for n in target.split(",")]
                    if len(targets) > 3 or (target == "none" and stance != "n"):
                        raise ValueError(target)
                    paragraphs.append([span, _SCOPES.get(target, "sentence"), targets, _STANCES[stance]])
                yield comment | {"main": main, "paragraphs": paragraphs}
        except (IndexError, KeyError, ValueError):
            raise ValueError(f"{path}: the answer for {name} is missing or not allowed") from None
    if answers:
        raise ValueError(f"{path}: the sheet has no {', '.join(answers)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["draw", "collect"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sheets", nargs="*", default=["*"], help="the sheets to collect; default: all")
    add_sources(parser)
    arguments = parser.parse_args()
    if arguments.action == "draw":
        labelled = {label["comment"] for label in all_labels()}
        drawn = [
            exchange
            for forum, source in given_sources(arguments).items()
            for exchange in draw_exchanges(forum, training_messages(forum, source), labelled)
        ]
        write_sheets(drawn, arguments.folder)
        return
    try:
        for path in sorted(p for name in arguments.sheets for p in arguments.folder.glob(f"{name}.answers")):
            for label in list(read_answers(path)):
                print(json.dumps(label, separators=(",", ":")))
    except ValueError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

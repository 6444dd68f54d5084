"""The files of rows that the built-in reader is trained on."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from argray.corpus.messages import Message
from argray.corpus.text.sentences import all_sentence_spans
from argray.files import digest_value
from argray.tasks.pairs.data.mining import mine_links
from argray.tasks.pairs.data.rows import Link
from argray.tasks.pairs.data.stances import LinkedRow
from recipes.labels.forums import training_messages
from recipes.labels.join import ADDED, all_labels, is_held_out, joined, read_labels
from recipes.stance.labelled_rows import labelled_rows
from recipes.stance.synthetic_rows import synthetic_rows, turned_rows
from recipes.steps import write_rows

_KINDS = "quoted", "unquoted", "short", "held-out"
_THREADS = {"4forums": 300}
"""So many threads are enough for the quoted links of a large forum."""


def quoted_links(forum: str, messages: Mapping[str, Message], count: int) -> list[Link]:
    """Draw whole comments, since one pass reads several links. A short parent teaches little."""
    replies = ((parent, m) for m in messages.values() if (parent := messages.get(m.parent_id or "")))
    links = [link for link in mine_links(replies, Counter()) if len(link.parent) > 300]
    drawn = sorted(links, key=lambda link: digest_value(link.comment))[:count]
    return [link.model_copy(update={"forum": forum}) for link in drawn]


def row_files(sources: Mapping[str, Path], config: Mapping[str, Any], folder: Path) -> Sequence[Path]:
    """Return a file for each of `_KINDS`. Those of an earlier run in this folder are kept."""
    files = [folder / f"{kind}.jsonl.gz" for kind in _KINDS]
    if files[-1].exists():
        return files
    rows, sentences = {kind: list[Any]() for kind in _KINDS}, list[tuple[str, str]]()
    train = [label for label in all_labels() if not is_held_out(label["thread"])]
    held_out = [label for label in read_labels(ADDED) if is_held_out(label["thread"])]
    for forum, source in sources.items():
        rows["unquoted"] += [LinkedRow(**row) for row in joined(train, forum, source)]
        rows["held-out"] += [LinkedRow(**row) for row in joined(held_out, forum, source)]
        if count := config["quoted"].get(forum):
            threads = sorted(
                {label["thread"] for label in train if label["forum"] == forum}, key=digest_value
            )
            wanted = set(threads[: _THREADS[forum]]).__contains__ if forum in _THREADS else _is_trained_on
            messages = {message.id: message for message in training_messages(forum, source, wanted)}
            rows["quoted"] += quoted_links(forum, messages, count)
            rows["short"] += labelled_rows(forum, messages)
            for message in random.Random(0).sample(list(messages.values()), min(8000, len(messages))):
                sentences += [
                    (message.thread_id, message.text[a:b]) for a, b in all_sentence_spans(message.text)
                ]
    rows["short"] += [*turned_rows(rows["short"]), *synthetic_rows(sentences, config["claims"])]
    return list(map(write_rows, files, rows.values()))


def _is_trained_on(thread: str) -> bool:
    return not is_held_out(thread)

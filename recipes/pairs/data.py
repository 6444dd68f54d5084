"""The quoted and the unquoted links that the built-in link models are trained on."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from argray.tasks.pairs.data.mining import mine_links
from argray.tasks.pairs.data.rows import Link, Unquoted
from recipes.labels.forums import training_messages
from recipes.labels.join import joined, read_labels
from recipes.steps import write_rows


def most_instructive(links: Iterable[Link], characters: int) -> list[Link]:
    """Embedding is the cost, so a parent that many replies share comes first, unless it is very short."""
    by_parent = defaultdict(list)
    for link in links:
        by_parent[link.parent].append(link)

    def worth(parent: str) -> float:
        comments = Counter(link.comment for link in by_parent[parent])
        gain = sum(map(math.sqrt, comments.values())) * math.log(max(1, len(parent) / 150))
        return gain / (len(parent) + sum(map(len, comments)))

    chosen: list[Link] = []
    seen: set[str] = set()
    for parent in sorted(by_parent, key=worth, reverse=True):
        new = {parent, *(link.comment for link in by_parent[parent])} - seen
        if (characters := characters - sum(map(len, new))) < 0:
            break
        seen |= new
        chosen += by_parent[parent]
    return chosen


def unquoted_rows(forum: str, source: Path) -> list[Unquoted]:
    return [Unquoted(**row) for row in joined(read_labels(), forum, source)]


def training_files(sources: dict[str, Path], characters: int, folder: Path) -> list[Path]:
    """Write two files for each forum. Those of an earlier run in this folder are kept."""
    files = []
    for forum, source in sources.items():
        quoted, unquoted = (folder / f"{forum}-{kind}.jsonl.gz" for kind in ("quoted", "unquoted"))
        if not unquoted.exists():
            messages = {message.id: message for message in training_messages(forum, source)}
            replies = ((messages[m.parent_id], m) for m in messages.values() if m.parent_id in messages)
            links = most_instructive(mine_links(replies, Counter()), characters)
            write_rows(quoted, (link.model_copy(update={"forum": forum}) for link in links))
            write_rows(unquoted, unquoted_rows(forum, source))
        files += [quoted, unquoted]
    return files

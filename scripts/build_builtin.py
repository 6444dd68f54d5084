"""Rebuild the built-in link model. Its card has the whole command."""

import argparse
import gzip
import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import argray
from argray.tasks.pairs.data.mining import mine_links
from argray.tasks.pairs.data.rows import Labelled, Link, Unquoted
from argray.tasks.pairs.ranker.ranker import BUILTIN
from recipes.labels.forums import add_sources, given_sources, training_messages
from recipes.labels.join import joined, read_labels

DEV = ("unquoted", "cmv-pairs", "cmv-links")


def most_instructive(links: Iterable[Link], characters: int) -> list[Link]:
    """Embedding is the cost, so a parent that many replies share comes first, unless it is very short."""
    by_parent = defaultdict(list)
    for link in links:
        by_parent[link.parent].append(link)

    def worth(parent: str) -> float:
        comments = Counter(link.comment for link in by_parent[parent])
        taught = sum(map(math.sqrt, comments.values())) * math.log(max(1, len(parent) / 150))
        return taught / (len(parent) + sum(map(len, comments)))

    chosen: list[Link] = []
    seen: set[str] = set()
    for parent in sorted(by_parent, key=worth, reverse=True):
        new = {parent, *(link.comment for link in by_parent[parent])} - seen
        if (characters := characters - sum(map(len, new))) < 0:
            break
        seen |= new
        chosen += by_parent[parent]
    return chosen


def _write(path: Path, rows: Sequence[Labelled], forum: str) -> None:
    with gzip.open(draft := path.with_suffix(".draft"), "wt") as file:
        file.writelines(row.model_copy(update={"forum": forum}).model_dump_json() + "\n" for row in rows)
    draft.rename(path)
    print(f"{path.name}: {len(rows):,} rows")


def training_files(forum: str, source: Path, characters: int, folder: Path) -> list[Path]:
    """Files of an earlier run in this folder are kept."""
    quoted, unquoted = (folder / f"{forum}-{kind}.jsonl.gz" for kind in ("quoted", "unquoted"))
    if not unquoted.exists():
        messages = {each.id: each for each in training_messages(forum, source)}
        replies = (
            (messages[each.parent_id], each) for each in messages.values() if each.parent_id in messages
        )
        _write(quoted, most_instructive(mine_links(replies, Counter()), characters), forum)
        _write(unquoted, [Unquoted(**row) for row in joined(read_labels(), forum, source)], forum)
    return [quoted, unquoted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sources(parser)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the dev sets")
    parser.add_argument("--characters", type=int, default=45_000_000, help="of each forum's quoted links")
    parser.add_argument("--out", type=Path, default=Path("runs/builtin"))
    arguments = parser.parse_args()

    (folder := arguments.out / "data").mkdir(parents=True, exist_ok=True)
    sources = given_sources(arguments).items()
    trained = argray.train(
        "pairs",
        train=[file for each in sources for file in training_files(*each, arguments.characters, folder)],
        dev=[arguments.data / name / "dev.jsonl.gz" for name in DEV],
        start="nothing",
        cross_encoder=False,
        workers=1,
        threads=1,
        out=arguments.out / "train",
    )
    for file in Path(trained["model"]).glob("ranker.*"):
        shutil.copy(file, BUILTIN)
    print(f"Wrote {BUILTIN}. On dev: {trained['dev']}")


if __name__ == "__main__":
    main()

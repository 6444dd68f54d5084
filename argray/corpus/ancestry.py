"""Following parents upwards, without recursion and in linear time."""

from collections.abc import Iterator, Mapping

NO_PARENT = frozenset({"0", "-1", "-", "na", "n/a", "#n/a", "nan", "none", "null", "\\n"})
"""What tables write for a post's parent. Each is an ordinary id where some message has it."""

Parents = Mapping[str, str | None]


def _climbs(parents: Parents) -> Iterator[tuple[list[str], str | None]]:
    """Paths upwards that cover every id once, each with the parent at which it stopped."""
    seen: set[str] = set()
    for start in parents:
        path = []
        above: str | None = start
        while above is not None and above in parents and above not in seen:
            seen.add(above)
            path.append(above)
            above = parents[above]
        if path:
            yield path, above


def in_cycles(parents: Parents) -> set[str]:
    """The ids that are their own ancestors."""
    return {
        each for path, above in _climbs(parents) if above in path for each in path[path.index(str(above)) :]
    }


def find_threads(parents: Parents, known: Mapping[str, str]) -> dict[str, str]:
    """The thread of each id in `parents`. `known` has the threads of messages outside it.

    A thread is named after its root, or after the absent message that its top replies to, so that
    replies to one absent message stay together.
    """
    threads: dict[str, str] = {}
    for path, above in _climbs(parents):
        if above in threads or (above in known and above not in parents):
            thread = threads.get(str(above)) or known[str(above)]
        elif above in path:
            thread = min(path[path.index(str(above)) :])
        else:
            thread = path[-1] if above is None or above.casefold() in NO_PARENT else above
        threads.update(dict.fromkeys(path, thread))
    return threads


def parents_of(ids: list[str], parents: list[str | None]) -> Parents:
    """Where copies of an id disagree, the choice does not depend on their order."""
    chosen: dict[str, str | None] = {}
    for name, parent in zip(ids, parents, strict=True):
        chosen[name] = max(chosen.get(name) or "", parent or "") or None
    return chosen

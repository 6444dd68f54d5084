"""Which of several filled sheets are saves by one person."""

from collections.abc import Sequence

from argray.audit.filled_sheet import FilledSheet, Warn

_ONE_HAND = 0.95
"""The share of equal rows from which two unsigned sheets are one person's. Two people agree far less."""


def _one_person(one: FilledSheet, other: FilledSheet) -> bool:
    """Whether two sheets are by one person, by their labellers' names or else by near-equal labels."""
    if one.labellers and other.labellers:
        return bool(one.labellers & other.labellers)
    same = []
    for link in one.labels.keys() & other.labels.keys():
        first, second = (
            (label.scope and (label.scope, set(label.targets)), label.stance)
            for label in (one.labels[link], other.labels[link])
        )
        if given := [ours == theirs for ours, theirs in zip(first, second, strict=True) if ours and theirs]:
            same.append(all(given))
    return bool(same) and sum(same) >= _ONE_HAND * len(same)


def one_for_each_person(sheets: Sequence[FilledSheet], warn: Warn) -> list[FilledSheet]:
    """Merge a person's saves. Where they differ, the one with more labels counts, or else the last given."""
    people: list[FilledSheet] = []
    for sheet in sheets:
        saves = [person for person in people if _one_person(person, sheet)]
        place = people.index(saves[0]) if saves else len(people)
        people = [person for person in people if person not in saves]
        for save in saves:
            warn(
                f"{save.name} and {sheet.name} are saves by one person, and count as one. If they are by "
                "two, give each a name of its own in the column labeller."
            )
            earlier, later = sorted((save, sheet), key=lambda filled: len(filled.labels))
            sheet = FilledSheet(later.name, earlier.labels | later.labels, save.labellers | sheet.labellers)
        people.insert(place, sheet)
    return people

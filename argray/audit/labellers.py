"""Which of several filled sheets are saves by one labeller."""

from collections.abc import Sequence
from dataclasses import replace

from argray.audit.filled_sheet import FilledSheet, Warn

_ONE_HAND = 0.95
"""The share of equal rows from which two unsigned sheets are one person's. Two people agree far less."""


def _one_person(one: FilledSheet, other: FilledSheet, warn: Warn) -> bool:
    """Whether two sheets are by one labeller, by their names or else by near-equal labels."""
    if one.model or other.model:
        return one.model == other.model
    if one.labellers and other.labellers:
        return bool(one.labellers & other.labellers)
    same, same_codes = [], []
    for link in one.labels.keys() & other.labels.keys():
        labels = one.labels[link], other.labels[link]
        first, second = (
            (label.scope and (label.scope, set(label.targets)), label.stance) for label in labels
        )
        if given := [ours == theirs for ours, theirs in zip(first, second, strict=True) if ours and theirs]:
            same.append(all(given))
        if codes := labels[0].codes.keys() & labels[1].codes.keys():
            same_codes.append(all(labels[0].codes[name] == labels[1].codes[name] for name in codes))
    if same:
        return sum(same) >= _ONE_HAND * len(same)
    if _ONE_HAND * len(same_codes) <= sum(same_codes) < len(same_codes):  # two may, on an easy code
        warn(
            f"{one.name} and {other.name} are nearly alike, and count as two people's. If they are by one, "
            "give both the same name in the column labeller."
        )
    return bool(same_codes) and all(same_codes)


def one_for_each_person(sheets: Sequence[FilledSheet], warn: Warn) -> list[FilledSheet]:
    """Merge a person's saves. Where they differ, the one with more labels counts, or else the last given."""
    people: list[FilledSheet] = []
    for sheet in sheets:
        saves = [person for person in people if _one_person(person, sheet, warn)]
        place = people.index(saves[0]) if saves else len(people)
        people = [person for person in people if person not in saves]
        for save in saves:
            warn(
                f"{save.name} and {sheet.name} are saves by one person, and count as one. If they are by "
                "two, give each a name of its own in the column labeller."
            )
            earlier, later = sorted((save, sheet), key=lambda filled: len(filled.labels))
            labels = earlier.labels | {
                link: label.filled_from(earlier.labels.get(link, label))
                for link, label in later.labels.items()
            }
            sheet = replace(later, labels=labels, labellers=save.labellers | sheet.labellers)
        people.insert(place, sheet)
    return people

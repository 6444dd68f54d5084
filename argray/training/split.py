"""Dev data for a run that was given none."""

from collections.abc import Iterable

from argray.errors import UserError
from argray.files import digest_value

DEV_SHARE = 0.15


def held_out(groups: Iterable[str], group_name: str) -> frozenset[str]:
    """The threads or topics that become dev data. No seed moves them, so that runs can be compared."""
    names = sorted(set(groups), key=digest_value)
    if len(names) < 2:
        raise UserError(f"the training data has only one {group_name}, so none can be held out: give --dev")
    return frozenset(names[: max(1, round(DEV_SHARE * len(names)))])

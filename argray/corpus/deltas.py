"""ChangeMyView's deltas. DeltaBot confirms one under the comment that gave it, whose parent won it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from argray.corpus.messages import Message
from argray.corpus.records import Record

_CONFIRMATION = re.compile(r"\W*Confirmed\W+(?:\d+|one|an?)? ?deltas? awarded", re.IGNORECASE)

Awards = dict[str, str | None]
"""For each comment of a thread that gave a delta, the message that won it, if that is known."""


def _confirms(record: Record) -> bool:
    """Where names were taken out, the words must do. What argray has cleaned has its deltas already."""
    return (
        bool(_CONFIRMATION.match(record.text, endpos=60))
        and (record.author or "deltabot").casefold() == "deltabot"
        and record.parent_id not in (None, record.thread_id)
        and record.quotes is None
    )


def count_awards(records: Sequence[Record], earlier: Mapping[str, Message], awards: Awards) -> None:
    """Add to `awards`, which holds those of earlier inputs. A comment gives one delta at most."""
    for each in filter(_confirms, [each for each in records if "onfirmed" in each.text[:20]]):
        awards.setdefault(str(each.parent_id), None)
    if awards:
        parents = {name: each.parent_id for name, each in earlier.items()}
        parents |= {each.id: each.parent_id for each in records if each.parent_id}
        awards |= {giver: winner or parents.get(giver) for giver, winner in awards.items()}


def won(awards: Awards) -> Counter[str | None]:
    return Counter(awards.values())

"""ChangeMyView's deltas. DeltaBot confirms one under the comment that gave it, whose parent won it."""

import re
from collections import Counter
from collections.abc import Sequence

from argray.corpus.records import Record

_CONFIRMATION = re.compile(r"\W*Confirmed\W+(?:\d+|one|an?)? ?deltas? awarded", re.IGNORECASE)


def _confirms(record: Record) -> bool:
    """Whether a raw record is DeltaBot's confirmation. With no author, its words alone decide."""
    return (
        bool(_CONFIRMATION.match(record.text, endpos=60))
        and (record.author or "deltabot").casefold() == "deltabot"
        and record.parent_id not in (None, record.thread_id)
        and record.quotes is None
    )


def deltas_won(records: Sequence[Record]) -> Counter[str | None]:
    """Count the deltas of each message in a thread. Those whose winner is unknown count under None."""
    confirmations = filter(_confirms, [record for record in records if "onfirmed" in record.text[:20]])
    givers = {record.parent_id for record in confirmations}  # a comment gives one delta at most
    parents = {record.id: record.parent_id for record in records if record.parent_id} if givers else {}
    return Counter(parents.get(str(giver)) for giver in givers)

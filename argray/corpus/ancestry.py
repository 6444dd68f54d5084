"""Following parents upwards, without recursion."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from argray.corpus.messages import with_column

_NO_PARENT = r"(?i)[0-]+|-1|(?:0|-1)[.,]0+|#?n/?a|<na>|nan|none|null|nil|undefined|false|root|top|\\n"
_IS_PLACEHOLDER = re.compile(_NO_PARENT).fullmatch


def is_placeholder(parent: str) -> bool:
    """Whether a value is one that tables write for "no parent". It is an id where some message has it."""
    return bool(_IS_PLACEHOLDER(parent))


def in_cycles(parents: Mapping[str, str | None]) -> set[str]:
    """Find the ids that are their own ancestors."""
    seen: set[str] = set()
    cyclic: set[str] = set()
    for start in parents:
        path = []
        above: str | None = start
        while above is not None and above in parents and above not in seen:
            seen.add(above)
            path.append(above)
            above = parents[above]
        if above is not None and above in path:
            cyclic.update(path[path.index(above) :])
    return cyclic


def look_up(threads: pa.Table, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Find the `thread_id` of each id, or null."""
    return threads["thread_id"].take(pc.index_in(ids, threads["id"]))


def cut_from_notices(records: pa.Table, parents: pa.Table) -> pa.Table:
    """Make a post of each reply to a service's notice, as every message of a Telegram topic is."""
    notices = parents["id"].filter(pc.equal(parents["withheld"], "service"))
    is_cut = pc.and_(pc.is_in(records["parent_id"], notices), records["thread_id"].is_null())
    records = with_column(records, "kind", pc.if_else(is_cut, "post", records["kind"]))
    return with_column(records, "parent_id", pc.if_else(is_cut, None, records["parent_id"]))


def find_threads(links: pa.Table, known: pa.Table) -> pa.Table:
    """Find each message's `thread_id` from its `parent_id`. `known` has those of messages outside `links`.

    A thread is named after its root, or after the absent message that its top replies to, so that
    replies to one absent message stay together. A cycle is named after its least id. If `links` says the
    `kind` of none, a parent that every top has, and that is unlike an id, is a placeholder.
    """
    # Where copies of an id disagree, the choice does not depend on their order.
    links = links.sort_by([("id", "ascending"), ("parent_id", "descending")])
    links = links.filter(np.append(True, pc.not_equal(links["id"][1:], links["id"][:-1])))
    parent_rows, least = pc.index_in(links["parent_id"], links["id"]), np.arange(len(links), dtype=np.int32)
    above = pc.coalesce(parent_rows, least).to_numpy()
    for _ in range(len(links).bit_length()):  # each step doubles the distance climbed
        least, above = np.minimum(least, least[above]), above[above]
    tops, top_of_each = np.unique(least[above], return_inverse=True)
    absent = pc.if_else(parent_rows.take(tops).is_null(), links["parent_id"].take(tops), None)
    named = pc.if_else(pc.match_substring_regex(absent, f"^(?:.*/)?(?:{_NO_PARENT})$"), None, absent)
    if "kind" in links.column_names and links["kind"].null_count == len(links) and len(tops) > 1:
        first, *others = absent.unique().to_pylist()
        numbers = pc.any(pc.utf8_is_digit(links["id"])).as_py()
        if first and not others and (not re.search(r"\d", first) or (first.isdigit() and not numbers)):
            named = pa.nulls(len(tops), pa.string())
    names = pc.coalesce(look_up(known[::-1], absent), named, links["id"].take(tops))
    return pa.table({"id": links["id"], "thread_id": names.take(top_of_each)})

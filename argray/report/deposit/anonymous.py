"""A scored folder's tables with no text, no forum id and no exact time."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.audit.study import NO_NUMBER
from argray.claims.settings import INSIDE_SCORED
from argray.corpus.masking.columns import holds_names
from argray.corpus.messages import SCHEMA
from argray.corpus.records import thread_key
from argray.corpus.store.scored_folder import read_comments
from argray.corpus.store.tables import read_whole, stored_schema, study_columns, table_files

_MESSAGES = ["id", "thread_id", "parent_id", "kind", "author", "created", "title"]
_LINKS = [
    *(
        "id",
        "thread_id",
        "comment_id",
        "parent_id",
        "parent_kind",
        "sentence_id",
        "candidates",
        "probability",
    ),
    *("scope", "confidence", "source", "stance", "p_agree", "p_disagree"),
]
_OPTIONAL = {
    "codes": ["link_id", "code", "answer", "probability"],
    "arguments": ["thread_id", "message_id", "validity", "novelty"],
}
_CLAIMS = ["id", "sentences", "threads", "authors", "replies", "agree", "disagree", "denial_id", "given"]
_OF_INDEX = {
    "members": ["claim_id", "message_id", "thread_id", "probability"],
    "answers": ["claim_id", "comment_id", "thread_id", "stance"],
}
_TELLING_NAME = re.compile(
    r"(?:.* )?(?:u?u?ids?|key|number|no|parent|thread|reply to|ur[il]|(?:perma)?link|path|slug|file"
    r"|title|subject|body|(?:self)?text|content|time(?:stamp)?|date|day|utc|at|on)"
)
_TELLING_VALUE = re.compile(r"\d{5}|\d[:/.-]\d+[:/.-]\d|\d:\d\d|@|://|\\|^~?/|/.*/|\bt\d_|[0-9a-f]{16}")
_LONGEST_CATEGORY, _MOST_CATEGORIES, _MESSAGES_A_CATEGORY = 40, 200, 5
_LARGEST_NUMBER = 1e8
"""Larger numbers are mostly times or ids."""


def _frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def _as_deposited(name: str, messages: pd.DataFrame) -> pd.Series | None:
    """Return a further column as numbers or as categories, or None if it may hold anything more telling."""
    column = messages[name].mask(messages[name] == "")
    values = pd.Series(column.dropna().unique(), dtype=object)
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    if _TELLING_NAME.fullmatch(words) and not words.endswith("flair text"):
        return None
    if any(holds_names(name, value) and value not in ("0", "1") for value in values):
        return None
    if any(2 * (column == messages[key]).sum() > column.count() for key in _MESSAGES[:3]):
        return None
    numbers = pd.to_numeric(values, errors="coerce")
    if (numbers.notna() | values.isin(NO_NUMBER)).all():
        return None if numbers.abs().max() >= _LARGEST_NUMBER else pd.to_numeric(column, errors="coerce")
    if len(values) > min(_MOST_CATEGORIES, column.count() / _MESSAGES_A_CATEGORY):
        return None
    known = {*messages.title, *messages.id, *messages.thread_id, *messages.author}
    telling = (
        len(value) > _LONGEST_CATEGORY or value in known or _TELLING_VALUE.search(value) for value in values
    )
    return None if any(telling) else column


def _numbers(*keys: pd.Series) -> pd.Series:
    """Number the distinct keys from 1, in an order that says nothing of theirs."""
    distinct = sorted(pd.concat(keys).dropna().unique(), key=lambda key: thread_key(key, "deposit"))
    return pd.Series(range(1, len(distinct) + 1), pd.Index(distinct, dtype=object), "Int64")


def _in_thread(table: pd.DataFrame, column: str) -> pd.Series:
    """Return keys for messages, since some forums number them anew in each thread."""
    return (table.thread_id + "\0" + table[column].fillna("")).where(table[column].notna())


class AnonymousTables(NamedTuple):
    tables: dict[str, pd.DataFrame]
    link_numbers: pd.Series
    withheld: list[str]
    """The further columns of `messages` that are left out."""

    @classmethod
    def of(cls, scored: UPath, summary: Mapping[str, Any]) -> Self:
        further = study_columns(scored)
        messages = _frame(read_whole(scored, "messages", _MESSAGES + further))
        tables = {"messages": messages, "comments": _frame(read_comments(scored, summary))}
        for name, columns in ({"links": _LINKS} | _OPTIONAL).items():
            for first in table_files(scored, name)[:1]:
                there = [column for column in columns if column in stored_schema(first).names]
                tables[name] = _frame(read_whole(scored, name, there))
        if is_indexed := bool(table_files(index := scored / INSIDE_SCORED, "answers")):
            tables |= {name: _frame(read_whole(index, name, columns)) for name, columns in _OF_INDEX.items()}
        unsure = [name for name in further if name == "community" or name not in SCHEMA.names]
        checked = {name: _as_deposited(name, messages) for name in unsure}
        withheld = [name for name, column in checked.items() if column is None]
        months = pd.Categorical(messages.created.dt.tz_localize(None).dt.to_period("M")).rename_categories(
            str
        )
        messages = messages.assign(
            **checked, created=months, author=messages.author.map(_numbers(messages.author))
        )
        tables["messages"] = messages.drop(columns=["title", *withheld])

        threads, links = _numbers(messages.thread_id), _numbers(tables["links"].id)
        posts = _numbers(_in_thread(messages, "id"), _in_thread(messages, "parent_id"))
        for name, table in tables.items():
            numbered = {"id": table.id.map(links)} if name == "links" else {}
            for column in {"id", "parent_id", "comment_id", "message_id"} & {*table} - {*numbered}:
                numbered[column] = _in_thread(table, column).map(posts)
            if name == "codes":
                numbered["link_id"] = table.link_id.map(links)
            else:
                numbered["thread_id"] = table.thread_id.map(threads)
            if name == "links" and "sentence_id" in table:
                numbered["sentence_id"] = table.sentence_id.map(_numbers(table.sentence_id))
            table = table.assign(**numbered).astype(dict.fromkeys(numbered, "Int64"))
            tables[name] = table.sort_values(list(table.columns[:2]), ignore_index=True)
        if is_indexed:
            tables["claims"] = _frame(read_whole(index, "claims", _CLAIMS)).astype({"given": int})
        return cls(tables, links, withheld)

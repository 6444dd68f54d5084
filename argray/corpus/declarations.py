"""How a source of messages is declared, in `read/formats/sources.yaml` or in a user's config."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from pydantic import BeforeValidator, ConfigDict, Field

from argray.corpus.records import as_count, as_name
from argray.corpus.text.markups import Markup
from argray.settings import Settings, as_list

Texts = Annotated[list[str], BeforeValidator(as_list)]
FIELDS = ("id", "parent", "thread", "text", "html", "title", "author", "created", "score", "community")
FIELDS_OF_A_ROW = (*FIELDS, "prefix", "is_post", "aliases", "mentioned", "thread_size")


class Declaration(Settings):
    """How to recognise a source, where its messages are, and a JMESPath for each field.

    A path starts at the message. There, `_outer` is the object around it, `_top` the whole line or document,
    and `_folder` the name of the file's folder.
    """

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), populate_by_name=True)

    name: str
    has: Texts = Field(default=[])
    """Sets of keys, any of which marks the source. `a|b` stands for either, and `!a` for a key's absence."""
    records: Texts = Field(default=[])
    """Where the messages are. Without it, or where it finds nothing, they are looked for everywhere."""
    when: str = ""
    """Whether an object is a message. By default it is one if it has an id, and a text, title or parent."""
    replies: Texts = Field(default=[])
    """Where a message holds its replies."""
    embedded: Texts = Field(default=[])
    """Where a message holds a copy of the one that it answers."""
    id: str
    parent: str = ""
    prefix: str = ""
    """What is put before the id and the parent, where ids count from 1 in each chat or topic."""
    thread: str = ""
    is_post: str = ""
    """Whether a message opens its thread. By default it does if it has no parent and no other thread."""
    text: str = ""
    html: str = ""
    """A text in HTML, which is read where `text` is empty."""
    title: str = ""
    author: str = ""
    aliases: Texts = Field(default=[])
    """The author's other names, which are masked in the texts."""
    mentioned: str = ""
    """A list with a list of names for each user who is mentioned. The first is that user's `author`."""
    created: str = ""
    score: str = ""
    community: str = ""
    thread_size: str = ""
    drop: dict[str, str] = Field(default={})
    """For each reason to drop a message, whether it holds."""
    markup: Markup | None = None
    users_file: str = ""
    """A file in the folder above that lists the users. Where that is absent, `_folder` is null."""
    users: str = ""
    """The path in `users_file` to a list like that of `mentioned`."""
    chat: bool = False
    """Whether the names of all who write in a file are masked in each of its threads."""
    reply_links: bool = False
    """Whether `>>ID` at the start of a line names the parent."""
    unique_ids: bool = False
    """Whether an id means the same message in every file."""
    reddit_ids: bool = False

    def paths(self) -> list[str]:
        """Every JMESPath that is applied to the source's objects."""
        single = (getattr(self, field) for field in ("when", *FIELDS_OF_A_ROW) if field != "aliases")
        several = (*self.records, *self.replies, *self.embedded, *self.aliases, *self.drop.values())
        return [path for path in (*single, *several) if path]


class _Functions(Functions):
    """The functions that a path may call beside JMESPath's own."""

    @signature({"types": [], "variadic": True})
    def _func_concat(self, *parts: Any) -> str | None:
        """Join texts and numbers. The result is null if any of them is."""
        if any(part is None or part is False for part in parts):
            return None
        return "".join(as_name(part) or "" for part in parts)

    @signature({"types": []}, {"types": ["string"]})
    def _func_match(self, value: Any, pattern: str) -> str | None:
        """Search a text for a regular expression, and give its first group or else the whole match."""
        found = re.search(pattern, value) if isinstance(value, str) else None
        return found[min(1, found.re.groups)] if found else None

    @signature({"types": []})
    def _func_count(self, value: Any) -> int | None:
        """Read a whole number, however a table spells it."""
        return as_count(value)

    @signature({"types": []})
    def _func_is_true(self, value: Any) -> bool:
        return str(value).casefold() in ("true", "t", "1", "1.0")

    @signature({"types": []})
    def _func_with_line_breaks(self, text: Any) -> Any:
        """Restore the line breaks that an export wrote as a backslash and an `n`."""
        return text.replace("\\n", "\n") if isinstance(text, str) else text

    @signature({"types": ["array", "null"]}, {"types": []})
    def _func_by_id(self, objects: list[Any] | None, wanted: Any) -> Any:
        """Find the object that has this id."""
        found = (one for one in objects or () if isinstance(one, dict) and one.get("id") == wanted)
        return None if wanted is None else next(found, None)


_OPTIONS = jmespath.Options(custom_functions=_Functions())
_compiled = cache(jmespath.compile)


def search(path: str, value: dict[str, Any] | list[Any]) -> Any:
    """Apply a JMESPath. A bare key, which most paths are, skips the slow interpreter."""
    if path.isidentifier() and isinstance(value, dict):
        return value.get(path)
    return _compiled(path).search(value, _OPTIONS)


def named_in(path: str, node_type: str) -> Iterator[str]:
    """List the keys (`field`) or the functions (`function_expression`) that a JMESPath names."""
    waiting = [_compiled(path).parsed]
    while waiting:
        if (node := waiting.pop())["type"] == node_type:
            yield node["value"]
        waiting += (child for child in node["children"] if isinstance(child, dict))


def checked(declaration: Declaration) -> Declaration:
    """Refuse a user's declaration that could not work. Raises `ValueError`."""
    if not (declaration.id and (declaration.text or declaration.html)):
        raise ValueError("a source needs a path for `id`, and one for `text` or `html`")
    if bool(declaration.users) != bool(declaration.users_file):
        raise ValueError("`users` and `users-file` need each other")
    for path in filter(None, (*declaration.paths(), declaration.users)):
        try:
            unknown = set(named_in(path, "function_expression")) - _Functions.FUNCTION_TABLE.keys()
        except JMESPathError:
            raise ValueError(
                f"{path!r} is no JMESPath. A key with odd characters needs double quotes"
            ) from None
        if unknown:
            raise ValueError(f"{path!r} calls {min(unknown)}(), and there is no such function")
    return declaration

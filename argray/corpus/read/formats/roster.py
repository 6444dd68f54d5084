"""Who takes part in a chat. Its threads are small, so people are named outside those that they write in."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jmespath.exceptions import JMESPathError
from upath import UPath

from argray.corpus.declarations import Declaration, search
from argray.corpus.masking.names import Evidence, Names
from argray.corpus.read.json_files import read_document
from argray.corpus.records import Record, as_name
from argray.errors import UserError

_NUMBERED_USER = re.compile(r"<@!?(\d+)>")
_LARGEST_LIST = 1 << 30


def _users(listed: Any) -> list[tuple[str, ...]]:
    """Turn lists of each user's names into tuples of texts, without what is no name."""
    users = (user for user in (listed if isinstance(listed, list) else ()) if isinstance(user, list))
    names = ((as_name(name) for name in user if type(name) in (str, int)) for user in users)
    return list(filter(None, (tuple(filter(None, some)) for some in names)))


def _add(names: Names, listed: Any) -> Names:
    for author, *aliases in _users(listed):
        if aliases:
            names.add_user(author, aliases)
        else:  # a bare name yields to the user who has it
            names.add(author, author, Evidence.TEXT)
    return names


@lru_cache(maxsize=1)
def _read_users(path: UPath, modified: float, expression: str, encoding: str) -> Names:
    """Read an export's list of users from a JSON file. `modified` only keeps the cache fresh."""
    if type(document := read_document(path, encoding, _LARGEST_LIST)) in (dict, list):
        with suppress(JMESPathError):
            return _add(Names(), search(expression, document))
    raise UserError(f"{path} is no list of users. Mend it, since their names are masked by it.")


def listed_users(path: UPath, source: Declaration, encoding: str) -> Names:
    """Read the list of users that an export has in the folder above this file, if it has one."""
    listed = path.parent.parent / source.users_file
    if not (source.users_file and listed.exists()):
        return Names()
    return _read_users(listed, listed.stat().st_mtime, source.users, encoding)


class Roster:
    """The users that an export lists, and those who have written or been mentioned in one file so far."""

    def __init__(self, listed: Names) -> None:
        self.listed, self.met = listed, Names()

    def add(self, users: list[Any]) -> None:
        _add(self.met, users)

    def with_mentions(self, record: Record, mentioned: Any) -> Record:
        """Add to a record the users whom its source says that it mentions, and those whom its text names."""
        text = _NUMBERED_USER.sub(lambda tag: f"<@{self.met.owner(tag[1]) or tag[1]}>", record.text)
        users = set(_users(mentioned))
        for names in (self.listed, self.met):
            users.update((names.owner(used.name) or used.name, used.name) for used in names.used_in(text))
        return record._replace(text=text, mentioned=tuple(sorted(users)) or None)

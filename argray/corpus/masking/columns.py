"""Which kept columns, and which fields inside them, hold somebody's name."""

import re
from functools import lru_cache

_PERSON = (
    "author|user|member|poster|owner|speaker|sender|recipient|commenter|creator|editor|moderator|uploader"
    "|actor"
    "|person|account|assignee|reviewer|writer|participant|customer|replier|op|by|from|to|cc|bcc|autor|auteur"
)
_LABEL = (
    "(?:user|nick|screen|display|full|real|first|last|given|family|sur|global)? ?name|nick|handle|login"
    "|acct|alias"
    "|e ?mail(?: address)?|mail|phone(?: number)?|ip(?: address| addr)?|avatar(?: template| url)?|signature"
)
_OF_A_PERSON = re.compile(
    rf"(?:.* )?(?:{_PERSON})s?(?: ?(?:{_LABEL}|id|uid|url|link|address|slug|channel (?:id|url)))?s?"
    rf"|(?:source )?(?:{_LABEL}|mention)s?|.* (?!names?\Z|fullname)(?:{_LABEL})s?(?<! name)"
    r"|.* (?:display|screen|real|first|last) name"
)
_OF_A_MESSAGE = re.compile(r"(?:in )?reply to id|in reply to")
_NO_NAME = re.compile(
    r"true|false|null|none|nan?|\[deleted\]|t[135]_\w+|[\[{].*[\]}]", re.IGNORECASE | re.DOTALL
)


@lru_cache(maxsize=1024)
def _is_personal(column: str) -> bool:
    """Whether a column's name says that it holds a person, and not a message."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))).lower()
    return bool(_OF_A_PERSON.fullmatch(words)) and not _OF_A_MESSAGE.fullmatch(words)


def holds_names(column: str, cell: str) -> bool:
    """Whether the whole cell stands for a person, as under `username`, `approved_by` or `user.id`."""
    return _is_personal(column) and not _NO_NAME.fullmatch(cell)

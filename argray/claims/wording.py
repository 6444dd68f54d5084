"""The form of a sentence, in any language: its words, and whether it could be a statement."""

import hashlib
import re

_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\w)/?[ur]/[\w-]+|@\w+")
# A script without spaces has about a word in every two characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W_]+(?:'[^\W_]+)?")
_NO_STATEMENT = re.compile(r"(?:[?？؟][?!.…\s]*|[:：])[\"'”’)\]]*$|^[\"“„«][^\"“”«»]*[\"”“»]\W*$")


def words(text: str) -> list[str]:
    """Return a text's words and numbers in lower case, without web addresses and mentions."""
    return _WORD.findall(_ADDRESS.sub(" ", text).casefold().replace("’", "'"))


def wording(said: list[str]) -> int:
    """Hash some words."""
    return int.from_bytes(hashlib.blake2b(" ".join(said).encode(), digest_size=7).digest())


def is_statement(text: str) -> bool:
    """Whether a text is no question, no fragment, no lead-in to a list, and not all in quotation marks."""
    return len(words(text)) >= (2 if text.endswith(".") else 3) and not _NO_STATEMENT.search(text)

"""Pseudonyms for users' names, as authors and where a text mentions them."""

import hashlib
import hmac
import re
import unicodedata
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import orjson
import pyarrow as pa
from pydantic import SecretStr

from argray.corpus.messages import Message

CHECK_PREFIX = "scrypt-check:"
_METADATA_KEY = b"argray.privacy"
_IN_A_WORD = "0-9A-Za-zÀ-ɏ"  # Chinese and Japanese put no space before a mention
_MENTION = re.compile(
    rf"((?<![{_IN_A_WORD}])(?:[uU]/|r/u_)|/user/)([0-9A-Za-z_-]+)|(?<![{_IN_A_WORD}])(@)(\w+(?:[.-]\w+)*)"
)


@lru_cache(maxsize=4)
def _stretched(salt: SecretStr) -> tuple[bytes, bytes]:
    """The pseudonyms' key and the check value. Neither lets a guess at the salt be tested quickly."""
    secret = salt.get_secret_value().encode(errors="surrogatepass")
    both = hashlib.scrypt(secret, salt=b"argray pseudonyms", n=1 << 15, r=8, p=3, maxmem=64 << 20, dklen=40)
    return both[:32], both[32:]


def salt_check(salt: SecretStr | None) -> str | None:
    """What is stored in the salt's place, for a rerun to tell a wrong one."""
    return CHECK_PREFIX + _stretched(salt)[1].hex() if salt else None


def pseudonym(name: str, salt: SecretStr | None) -> str:
    if salt is None:
        return hashlib.sha256(name.encode()).hexdigest()[:16]
    folded = unicodedata.normalize("NFC", name).casefold()
    return hmac.digest(_stretched(salt)[0], folded.encode(), "sha256").hex()[:16]


def mask_mentions(message: Message, salt: SecretStr | None) -> Message:
    def masked(text: str) -> str:
        return _MENTION.sub(lambda at: (at[1] or at[3]) + pseudonym(at[2] or at[4], salt), text)

    edges = [0, *(quote.before for quote in message.quotes), None]
    pieces = [masked(message.text[start:end]) for start, end in pairwise(edges)]
    places = zip(message.quotes, accumulate(map(len, pieces)), strict=False)
    quotes = (quote._replace(text=masked(quote.text), before=before) for quote, before in places)
    return replace(message, title=masked(message.title), text="".join(pieces), quotes=tuple(quotes))


class Privacy(NamedTuple):
    """How names were hidden in some messages. Each file of `messages/` carries it, wherever it is copied."""

    salt: str | None = None
    """Its check value."""
    mask_mentions: bool = False

    @classmethod
    def of(cls, schema: pa.Schema) -> "Privacy":
        return cls(**orjson.loads((schema.metadata or {}).get(_METADATA_KEY, b"{}")))

    def noted_in(self, table: pa.Table) -> pa.Table:
        return table.replace_schema_metadata(
            {_METADATA_KEY: orjson.dumps(self._asdict())} if any(self) else None
        )

    def describe(self) -> str:
        salt = f"a salt ({self.salt})" if self.salt else "no --salt"
        return f"{salt} and {'' if self.mask_mentions else 'no '}--mask-mentions"

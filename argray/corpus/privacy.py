"""Pseudonyms for people's names, the key that makes them, and the record of how a corpus hides names."""

import hashlib
import hmac
import os
import re
import secrets
import tempfile
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson
import pyarrow as pa
from filelock import FileLock
from pydantic import SecretStr

from argray.errors import UserError

CHECK_PREFIX = "scrypt-check:"
PSEUDONYM = re.compile(r"[0-9a-f]{16}")
_METADATA_KEY = b"argray.privacy"
_TELLING_ID = re.compile(r"@|^<|(?:^|/)m[0-9a-f]{12}$|^at://|^https?://.*/(?:users?|profile|status(?:es)?)/")
"""Matches a Message-ID, an id made from a row's content, and an address below its author's."""


@lru_cache(maxsize=4)
def _stretched(secret: SecretStr) -> tuple[bytes, bytes]:
    """Derive the pseudonyms' key and the check value with scrypt, so that guesses are slow to test."""
    given = secret.get_secret_value().encode(errors="surrogatepass")
    both = hashlib.scrypt(given, salt=b"argray pseudonyms", n=1 << 15, r=8, p=3, maxmem=64 << 20, dklen=40)
    return both[:32], both[32:]


def salt_check(secret: SecretStr | None) -> str | None:
    """Return the value that is stored in the secret's place, by which a rerun detects a wrong one."""
    return CHECK_PREFIX + _stretched(secret)[1].hex() if secret else None


def key_file() -> Path:
    """Return the path of the user's own key for pseudonyms."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "argray" / "key"


def users_key() -> SecretStr:
    """Read the user's own key. The first call makes a random one, which only that user can read."""
    path = key_file()
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
                        print(secrets.token_hex(32), file=draft, flush=True)
                        os.fsync(draft.fileno())
                    Path(draft.name).replace(path)
        key = path.read_text(errors="replace").strip()
    except OSError as error:
        raise UserError(
            f"{path} cannot hold the key for pseudonyms: {error.strerror}. Set XDG_CONFIG_HOME to a folder "
            "of your own, or ARGRAY_SALT to a secret."
        ) from None
    if not key or not key.isprintable():
        raise UserError(f"{path} is damaged. Restore it from a copy, or delete it to get new pseudonyms.")
    return SecretStr(key)


class Privacy(NamedTuple):
    """How names were hidden in some messages. Each file of `messages/` carries it, wherever it is copied.

    The defaults describe messages that carry no such record: their pseudonyms have no key.
    """

    salt: str | None = None
    """The key's check value."""
    mask_mentions: bool = False
    hides_ids: bool = False
    keep_authors: bool = False

    @classmethod
    def of(cls, schema: pa.Schema) -> "Privacy":
        """Read from a Parquet schema's metadata how the names in that file were hidden."""
        return cls(**orjson.loads((schema.metadata or {}).get(_METADATA_KEY, b"{}")))

    def noted_in(self, table: pa.Table) -> pa.Table:
        """Return the table with this record in its Parquet metadata."""
        return table.replace_schema_metadata({_METADATA_KEY: orjson.dumps(self._asdict())})

    def describe(self) -> str:
        key = f"a key ({self.salt})" if self.salt else "no key"
        return f"{key} and {'' if self.mask_mentions else 'no '}masking of its texts"


@dataclass(frozen=True)
class Pseudonyms:
    """A run's way of hiding names. Called with a name, it gives that name's pseudonym."""

    privacy: Privacy
    secret: SecretStr | None = None
    """None where the run has no names to hide."""
    masks_texts: bool = False

    def _keyed(self, text: str) -> bytes:
        """Return the HMAC of a text under the run's secret key."""
        assert self.secret
        return hmac.digest(_stretched(self.secret)[0], text.encode(), "sha256")

    def __call__(self, name: str) -> str:
        if not self.privacy.salt:
            return hashlib.sha256(name.encode()).hexdigest()[:16]
        return self._keyed(unicodedata.normalize("NFC", name).casefold()).hex()[:16]

    def of_id(self, name: str | None) -> str | None:
        """Replace an id that could give its author away. Any other id stays as it is."""
        if name and self.privacy.hides_ids and _TELLING_ID.search(name):
            return "id" + self._keyed(f"\0id {name}").hex()[:20]
        return name

    def file_key(self, name: str) -> bytes | None:
        """Derive the key that encrypts a stored file of records, whose names are not yet hidden."""
        return self._keyed(f"\0file {name}") if self.secret else None


def choose_pseudonyms(
    salt: SecretStr | None, masks: bool | None, stored: Mapping[str, Privacy], has_names: bool
) -> Pseudonyms:
    """Choose how to hide names: as the messages in `stored` do, or else with the user's key.

    `salt` and `masks` are what the user asked for, if anything. The key is needed only if the run
    `has_names` to hide.
    """
    if not stored:
        secret, masks = salt or users_key(), masks is not False
        return Pseudonyms(Privacy(salt_check(secret), masks, hides_ids=True), secret, masks)
    if len(places := {privacy: place for place, privacy in stored.items()}) > 1:
        ways = ", but ".join(f"{place} has {privacy.describe()}" for privacy, place in places.items())
        raise UserError(
            f"all messages must hide names in one way: {ways}. Give the forum's own files instead."
        )
    ((privacy, place),) = places.items()
    asked = Privacy(salt_check(salt) or privacy.salt, privacy.hides_ids if masks is None else masks)
    if asked.salt != privacy.salt or asked.mask_mentions > privacy.mask_mentions:
        raise UserError(
            f"{place} was ingested with {privacy.describe()}, and this run asks for {asked.describe()}. "
            "Give the --salt, $ARGRAY_SALT and --no-mask-mentions that it had, if any, or read the "
            "forum's own files into another --out."
        )
    if not has_names:
        return Pseudonyms(privacy)
    secret = salt or users_key()
    if privacy.salt not in (None, salt_check(secret)):
        raise UserError(
            f"{place} has pseudonyms from another key than {key_file()}, and storing more messages needs "
            "that key. Give it as $ARGRAY_SALT or --salt, copy its file from the machine that has it, or "
            "choose another --out."
        )
    return Pseudonyms(privacy, secret, privacy.mask_mentions or masks is not False)

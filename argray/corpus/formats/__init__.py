"""The forum formats. A new one is a subclass of `Format` in a file of its own, listed here."""

from argray.corpus.formats.base import Format
from argray.corpus.formats.convokit import ConvoKit
from argray.corpus.formats.listing import Listing
from argray.corpus.formats.pushshift import Pushshift
from argray.corpus.formats.stored import Stored
from argray.corpus.formats.table import Table
from argray.corpus.formats.tan import Tan

FORMATS: tuple[type[Format], ...] = (Stored, Listing, Tan, Pushshift, ConvoKit, Table)
"""The first that recognises a file reads it, so a special case comes before the general one."""

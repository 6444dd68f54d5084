"""The forum formats. A new one is a subclass of `Format` in a file of its own, listed here."""

from argray.corpus.read.formats.base import Format
from argray.corpus.read.formats.convokit import ConvoKit
from argray.corpus.read.formats.listing import Listing
from argray.corpus.read.formats.own_messages import OwnMessages
from argray.corpus.read.formats.plain_table import Table
from argray.corpus.read.formats.pushshift import Pushshift
from argray.corpus.read.formats.tan import Tan

FORMATS: tuple[type[Format], ...] = (OwnMessages, Listing, Tan, Pushshift, ConvoKit, Table)
"""The first that recognises a file reads it, so a special case comes before the general one."""

"""The formats that need code. The others are declared in `sources.yaml`."""

from argray.corpus.read.formats.base import Format
from argray.corpus.read.formats.convokit import ConvoKit
from argray.corpus.read.formats.own_messages import OwnMessages
from argray.corpus.read.formats.pushshift import Pushshift
from argray.corpus.read.formats.reddit_tools import Bdfr, OldRedditExtractor, RedditExtractor, Tan, WithPosts
from argray.corpus.read.formats.table.any_table import AnyTable

__all__ = ["FORMATS", "AnyTable", "Format", "OwnMessages", "Pushshift"]

FORMATS: tuple[type[Format], ...] = (
    *(Bdfr, Tan, OldRedditExtractor, RedditExtractor, WithPosts, Pushshift, ConvoKit, AnyTable),
)
"""The first that fits a file reads it, so a special case comes before the general one."""

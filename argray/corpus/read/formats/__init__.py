"""The forum formats. A new one is a subclass of `Table`, or of `Format`, listed here."""

from argray.corpus.read.formats.base import Format
from argray.corpus.read.formats.convokit import ConvoKit
from argray.corpus.read.formats.listing import Listing
from argray.corpus.read.formats.own_messages import OwnMessages
from argray.corpus.read.formats.pushshift import Pushshift
from argray.corpus.read.formats.reddit_tools import Bdfr, OldRedditExtractor, RedditExtractor, Tan, WithPosts
from argray.corpus.read.formats.sites import (
    Discourse,
    HackerNews,
    StackExchangeComments,
    StackExchangePosts,
    YtDlp,
)
from argray.corpus.read.formats.table.any_table import AnyTable

FORMATS: tuple[type[Format], ...] = (
    *(OwnMessages, Listing, Bdfr, Tan, OldRedditExtractor, RedditExtractor, WithPosts, Pushshift, ConvoKit),
    *(Discourse, HackerNews, StackExchangePosts, StackExchangeComments, YtDlp, AnyTable),
)
"""The first that fits a file reads it, so a special case comes before the general one."""

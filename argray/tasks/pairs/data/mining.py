"""Labels from a forum's own quotes: the paragraph after a quote answers the quoted passage."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from argray.corpus.messages import Message
from argray.corpus.store.threads import Thread
from argray.corpus.text.pasted import pasted_spans, without_pasted
from argray.corpus.text.quotes import match_quote
from argray.corpus.text.sentences import Span, paragraph_spans, sentence_spans
from argray.files import digest_value
from argray.tasks.pairs.data.rows import Candidate, FiveWay, Link

WRONG_REPLIES = 4
SHORTEST_QUOTE, LONGEST_QUOTE, SHORTEST_REPLY = 15, 600, 15
"""Characters."""

_MOST_LOOKED_AT = 200
_NOT_A_WORD = re.compile(r"[\W_]+")


Exchange = tuple[Message, Message, *tuple[Message, ...]]
"""A parent and a comment, and then any other messages that the comment quotes."""


class Passage(NamedTuple):
    message: Message
    span: Span


def exchanges(thread: Thread) -> Iterator[Exchange]:
    """Yield each comment of a thread as (parent, comment, any other messages that it quotes)."""
    for parent, comment in thread.replies:
        names = dict.fromkeys(quote.of for quote in comment.quotes if quote.of not in (parent.id, comment.id))
        yield parent, comment, *(thread.messages[name] for name in names if name and name in thread.messages)


def quoted_passages(parent: Message, comment: Message, *others: Message) -> dict[int, Passage]:
    """Return the quoted passage for the start of each paragraph that comes right after a quote."""
    found = {}
    for quote in comment.quotes:
        named = [message for message in others if message.id == quote.of]
        for message in (*named, parent) if quote.before < len(comment.text) else ():
            if span := match_quote(quote.text, message.text):
                found[quote.before] = Passage(message, span)
                break
    return found


def _bare(text: str) -> str:
    """Lower-case a text and replace its punctuation by spaces."""
    return _NOT_A_WORD.sub(" ", text).lower().strip()


def mine_links(replies: Iterable[Exchange], skipped: Counter[str]) -> Iterator[Link]:
    """Yield a labelled link for each paragraph that follows a quote. Unfit quotes count in `skipped`."""
    for above, stored, *others in replies:
        comment = without_pasted(stored, above)  # it may have been stored before its parent came
        if not comment.quotes:
            continue
        passages = quoted_passages(above, comment, *others)
        skipped["not a quote of an earlier message, or not answered"] += len(comment.quotes) - len(passages)
        paragraphs, own_words = dict(paragraph_spans(comment.text)), _bare(comment.text)
        for start, (parent, quoted) in passages.items():
            reply = sentence_spans(comment.text, (start, paragraphs[start]))[0]
            if not SHORTEST_QUOTE <= quoted[1] - quoted[0] <= LONGEST_QUOTE:
                skipped["quote too short or too long"] += 1
            elif paragraphs[start] - start < SHORTEST_REPLY:
                skipped["reply too short"] += 1
            elif _bare(parent.text[slice(*quoted)]) in own_words:
                skipped["quote repeated in the reply's own words"] += 1
            elif any(first <= start < last for first, last in pasted_spans(comment.text, parent.text)):
                skipped["reply pasted from the quoted message"] += 1
            else:
                yield Link(
                    id=f"{comment.id}-{start}",
                    thread=comment.thread_id,
                    parent_kind=parent.kind,
                    parent=parent.text,
                    comment=comment.text,
                    reply_span=reply,
                    quoted_span=quoted,
                )


def same_passage(one: Link, other: Link) -> bool:
    """Whether two links quote overlapping passages of one parent."""
    (start, end), (other_start, other_end) = one.quoted_span, other.quoted_span
    return one.parent == other.parent and start < other_end and other_start < end


def five_way_rows(links: Sequence[Link], seed: int, other_comments: bool = False) -> Iterator[FiveWay]:
    """Set each link of one thread among replies to other passages, where there are enough of them."""
    links = sorted(links, key=lambda link: link.id)
    own_words = {link.comment: _bare(link.comment) for link in links}
    for link in links:
        draws = random.Random(digest_value([seed, link.id]))
        quotation = _bare(link.quotation)
        replies = {link.reply: link}
        for other in draws.sample(links, min(len(links), _MOST_LOOKED_AT)):
            if len(replies) > WRONG_REPLIES:
                break
            unfit = quotation in own_words[other.comment] or (
                other_comments and other.comment == link.comment
            )
            if not unfit and not same_passage(link, other):
                replies.setdefault(other.reply, other)
        if len(replies) > WRONG_REPLIES:
            shuffled = draws.sample(list(replies.values()), len(replies))
            yield FiveWay(
                id=link.id,
                thread=link.thread,
                forum=link.forum,
                parent_kind=link.parent_kind,
                quotation=link.quotation,
                quotation_context=link.parent,
                candidates=tuple(Candidate(reply=other.reply, context=other.comment) for other in shuffled),
                answer=shuffled.index(link),
            )


def split_of(thread: str, dev_share: float, test_share: float, seed: int) -> str:
    """Return the thread's split. No other thread has a say, and `dev_share` moves no test thread."""
    for_test, for_dev = (half / 2**32 for half in divmod(int(digest_value([seed, thread]), 16), 2**32))
    if for_test < test_share:
        return "test"
    return "dev" if for_dev * (1 - test_share) < dev_share else "train"

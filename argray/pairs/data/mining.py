"""Labels from a forum's own quotes: the paragraph after a quote answers the quoted passage."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from argray.corpus.messages import Message
from argray.corpus.text.quotes import match_quote
from argray.corpus.text.sentences import Span, paragraph_spans, sentence_spans
from argray.files import digest_value
from argray.pairs.data.rows import Candidate, FiveWay, Link

WRONG_REPLIES = 4
SHORTEST_QUOTE, LONGEST_QUOTE, SHORTEST_REPLY = 15, 600, 15
"""Characters."""

_MOST_LOOKED_AT = 200
_NOT_A_WORD = re.compile(r"[\W_]+")


def quoted_passages(parent: Message, comment: Message) -> dict[int, Span]:
    """For the start of each paragraph that comes right after a quote of the parent, the quoted passage."""
    found = ((quote.before, match_quote(quote.text, parent.text)) for quote in comment.quotes)
    return {before: span for before, span in found if span and before < len(comment.text)}


def _bare(text: str) -> str:
    return _NOT_A_WORD.sub(" ", text).lower().strip()


def mine_links(replies: Iterable[tuple[Message, Message]], skipped: Counter[str]) -> Iterator[Link]:
    """Links from (parent, comment) pairs. Quotes that make no fair label are counted in `skipped`."""
    for parent, comment in replies:
        if not comment.quotes:
            continue
        passages = quoted_passages(parent, comment)
        skipped["not a quote of the parent, or not answered"] += len(comment.quotes) - len(passages)
        paragraphs, own_words = dict(paragraph_spans(comment.text)), _bare(comment.text)
        for start, quoted in passages.items():
            reply = sentence_spans(comment.text, (start, paragraphs[start]))[0]
            if not SHORTEST_QUOTE <= quoted[1] - quoted[0] <= LONGEST_QUOTE:
                skipped["quote too short or too long"] += 1
            elif paragraphs[start] - start < SHORTEST_REPLY:
                skipped["reply too short"] += 1
            elif _bare(parent.text[slice(*quoted)]) in own_words:
                skipped["quote repeated in the reply's own words"] += 1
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
    (start, end), (other_start, other_end) = one.quoted_span, other.quoted_span
    return one.parent == other.parent and start < other_end and other_start < end


def five_way_rows(links: Sequence[Link], seed: int) -> Iterator[FiveWay]:
    """Set each link of one thread among replies to other passages, where there are enough of them."""
    links = sorted(links, key=lambda link: link.id)
    own_words = {link.comment: _bare(link.comment) for link in links}
    for link in links:
        chance = random.Random(digest_value([seed, link.id]))
        quotation = _bare(link.quotation)
        replies = {link.reply: link}
        for other in chance.sample(links, min(len(links), _MOST_LOOKED_AT)):
            leaks = quotation in own_words[other.comment]
            if len(replies) <= WRONG_REPLIES and not leaks and not same_passage(link, other):
                replies.setdefault(other.reply, other)
        if len(replies) > WRONG_REPLIES:
            shuffled = chance.sample(list(replies.values()), len(replies))
            yield FiveWay(
                id=link.id,
                thread=link.thread,
                forum=link.forum,
                parent_kind=link.parent_kind,
                quotation=link.quotation,
                quotation_context=link.parent,
                candidates=tuple(Candidate(reply=each.reply, context=each.comment) for each in shuffled),
                answer=shuffled.index(link),
            )


def split_of(thread: str, dev_share: float, test_share: float, seed: int) -> str:
    """No other thread has a say, so added inputs move none. Nor does `dev_share` change the test threads."""
    for_test, for_dev = (half / 2**32 for half in divmod(int(digest_value([seed, thread]), 16), 2**32))
    if for_test < test_share:
        return "test"
    return "dev" if for_dev * (1 - test_share) < dev_share else "train"

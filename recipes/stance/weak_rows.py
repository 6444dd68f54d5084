"""Weak labels: a reply's first words give its stance away, and are cut off so that the rest must tell it."""

import re
from collections.abc import Iterator, Mapping

from argray.corpus.messages import Message
from argray.corpus.text.sentences import paragraph_spans
from argray.tasks.pairs.data.rows import Stance
from argray.tasks.pairs.data.stances import StanceRow

_YES = "yes|yeah|yea|yep|yup|sure|true|right|absolutely|definitely|of course|ok|okay|maybe|perhaps|i agree"
_OPENERS: dict[Stance, str] = {
    "disagree": rf"(?:(?:{_YES})\W+)?(?:but|however|except)\b|(?:no|nope|nah|wrong|false|incorrect|nonsense"
    r"|bullshit|not (?:really|true|quite|necessarily|at all|exactly|always)|i disagree|disagree|um+|uh+|eh"
    r"|actually|so what|again|to be fair|that's not true|yta)[.,!?]",
    "agree": r"(?:exactly|agreed?|i agree|this|so true|true|yes|yeah|yea|yep|yup|absolutely|same|same here"
    r"|me too|right|seriously|indeed|totally|definitely|for real|good point|well said|i know|nta)[.,!?]",
    "neutral": r"(?:thanks|thank you|thanks so much|thank you so much|oh ok|oh okay|ah|oh|i see|gotcha|got it"
    r"|congrats|congratulations|hi|hey|hello|cool|nice|interesting|hm+|good luck|question|info|edit)[.,!:]",
}
_PATTERNS = {stance: re.compile(rf"(?i)(?:{opener})\W*") for stance, opener in _OPENERS.items()}
_ANSWER = re.compile(r"(?i)(?:yes|yeah|yea|yep|yup|no|nope|nah|not really)\b")
_TURN = re.compile(r"(?i)\b(?:but|though|however)\b")
_SHORTEST, _LONGEST = 25, 320


def exchanges(messages: Mapping[str, Message]) -> Iterator[tuple[Message, str, str]]:
    """Yield each comment, a passage that it surely answers, and that answer."""
    for comment in messages.values():
        if not (parent := messages.get(comment.parent_id or "")):
            continue
        ends = dict(paragraph_spans(comment.text))
        answered = {0: parent.title or parent.text} | {quote.before: quote.text for quote in comment.quotes}
        for start in sorted(answered.keys() & ends):
            yield comment, answered[start], comment.text[start : ends[start]]


def weak_rows(forum: str, messages: Mapping[str, Message]) -> Iterator[StanceRow]:
    for number, (comment, target, reply) in enumerate(exchanges(messages)):
        for stance, pattern in _PATTERNS.items():
            if not (found := pattern.match(reply)):
                continue
            rest = reply[found.end() :][:_LONGEST]
            if target.endswith("?") and _ANSWER.match(reply):
                stance = "neutral"
            if len(rest) >= _SHORTEST and not (stance == "agree" and _TURN.search(rest[:80])):
                yield StanceRow(
                    id=f"{forum}-{number}",
                    thread=comment.thread_id,
                    forum=forum,
                    quotation=target[:_LONGEST],
                    reply=rest,
                    stance=stance,
                )
            break

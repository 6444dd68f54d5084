"""Synthetic examples, for what real labels hold too seldom: repeats, bare denials and set phrases."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from argray.tasks.pairs.data.rows import Stance
from argray.tasks.pairs.data.stances import StanceRow

_VERBS = "is|are|was|were|should|would|could|has been|have been"
_CLAIM = re.compile(rf"((?:[A-Za-z]+ ){{1,5}}?(?:{_VERBS}))( [A-Za-z ,-]{{4,60}}\.)")
_UNFIT = re.compile(r"(?i)\b(?:not|no|never|nothing|i|you|your|my|if|but|this|that|it|what|why|how|so)\b")

_PHRASES: dict[Stance, str] = {
    "agree": """
        I agree. | You're right. | You're not wrong. | I don't disagree. | I couldn't agree more. | Can't
        argue with that. | That's true. | That is correct. | Fair enough, I stand corrected. | I was wrong,
        thanks for explaining. | No doubt. | Couldn't have said it better. | That makes sense. | I think so
        too. | Well put. | Spot on. | Good point, I hadn't thought of that. | No argument here. | You have a
        point. | I believe you are correct. | Seconded. | Isn't that the truth. | You've changed my mind. |
        Yes, and it goes further than that. | Precisely my view. | I support this. | That's a good argument.
        | Amen.
    """,
    "disagree": """
        I disagree. | I don't agree. | You're wrong. | You are not right. | That's not true. | That isn't
        correct. | I couldn't disagree more. | That doesn't make sense. | I don't think so. | I don't
        believe that. | Not a good point. | I doubt it. | That's false. | I can't agree with that. | Not
        exactly. | Says who? | Do you really believe that? | Are you serious? | And how is that relevant? |
        So what? | You can't be serious. | I'm not convinced. | True, but that misses the point. | I don't
        think you are correct. | I do not support this. | That's a bad argument. | Oh sure, because that
        worked so well last time. | How could anyone think that? | Did you even read it? | Agreed in part,
        but the conclusion doesn't follow.
    """,
    "neutral": """
        What do you mean by that? | Could you explain a bit more? | Do you have a link? I'd like to learn
        more. | When was this? | Which country is this in? | Thanks for the information. | I have no idea. |
        I'm not sure either way. | Can anyone recommend a book on this? | How does that work, exactly? Just
        curious. | Good luck! | Edit: typo. | I'll look into it. | Does anyone know where to find the
        numbers? | Happy birthday! | What happened next? | I've never looked into it. | Hello.
    """,
}


def synthetic_rows(sentences: Iterable[tuple[str, str]], claims: int) -> Iterator[StanceRow]:
    """`sentences` are real ones from training threads, each after its thread."""
    draws = random.Random(0)
    found = {text: (thread, parts) for thread, text in sentences if (parts := _CLAIM.fullmatch(text))}
    plain = sorted(text for text in found if not _UNFIT.search(text))
    phrases = [
        (stance, " ".join(phrase.split())) for stance, some in _PHRASES.items() for phrase in some.split("|")
    ]
    for number, claim in enumerate(draws.sample(plain, min(claims, len(plain)))):
        thread, parts = found[claim]
        negation = draws.choice([" not", "n't"])
        denial = re.sub(rf" been{negation}", rf"{negation} been", parts[1] + negation) + parts[2]
        said, opposite = draws.sample([claim, denial], 2)
        stance, phrase = phrases[number % len(phrases)]
        rows: list[tuple[str, str, Stance]] = [
            (said, said, "agree"),
            (said, opposite, "disagree"),
            (draws.choice([claim, claim, denial]), phrase, stance),
        ]
        for turn, (quotation, reply, stance) in enumerate(rows):
            yield StanceRow(
                id=f"made-{number}-{turn}",
                thread=thread,
                forum="made",
                quotation=quotation,
                reply=reply,
                stance=stance,
            )


_CONCESSIONS = ("Yes", "Yeah", "Yea", "Yep", "Sure", "True", "Right", "Maybe", "OK", "I agree", "That's true")
_OPENS_WITH_A_SIDE = re.compile(r"(?i)\W|(?:yes|yea|yep|yup|no|nope|nah|but|and|well|so|oh|ok|true|sure|lol)")
_TURNS: dict[Stance, tuple[str, int]] = {"disagree": ("but", 600), "agree": ("and", 200)}


def turned_rows(rows: Sequence[StanceRow]) -> Iterator[StanceRow]:
    """Put "Yes, but" or "Yes, and" before replies, so that a first "Yes" does not outweigh the rest."""
    draws = random.Random(0)
    for stance, (turn, count) in _TURNS.items():
        fit = [row for row in rows if row.stance == stance and len(row.reply) < 140]
        fit = [row for row in fit if not _OPENS_WITH_A_SIDE.match(row.reply)]
        for row in draws.sample(fit, min(count, len(fit))):
            reply = f"{draws.choice(_CONCESSIONS)}{draws.choice([',', ',', ''])} {turn} {row.reply}"
            yield row.model_copy(update={"reply": reply, "forum": "made-turns", "rating": None})

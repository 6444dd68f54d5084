"""Cutting a context into blocks at the least total cost."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from argray.corpus.text.sentences import Span

BLOCK_COST = 4
_COST_AFTER = {".": 1, "?": 1, "!": 1, ",": 2}
_COST_ELSEWHERE = 8
_INSIDE_A_WORD = 1e-6  # only breaks ties


def cut_costs(text: str, tokens: Sequence[Span]) -> list[float]:
    """Return the cost of a cut after each token but the last."""
    costs: list[float] = []
    for (start, end), (following, _) in pairwise(tokens):
        # Some tokenizers drop a line break, and some make a token of it.
        if "\n" in text[start:following]:
            costs.append(0)
        else:
            elsewhere = _COST_ELSEWHERE + (_INSIDE_A_WORD if following <= end else 0)
            costs.append(_COST_AFTER.get(text[end - 1 : end], elsewhere))
    return costs


def cheapest_cuts(costs: Sequence[float], longest: int) -> list[int]:
    """Return the cheapest boundaries, from 0 to the token count, for blocks of at most `longest` tokens."""
    total: list[float] = [0]
    previous = [0]
    reachable = deque([0])  # starts of the last block, cheapest first
    for end, cost in enumerate([*costs, 0], start=1):
        if reachable[0] < end - longest:
            reachable.popleft()
        previous.append(reachable[0])
        total.append(total[reachable[0]] + BLOCK_COST + cost)
        while reachable and total[reachable[-1]] >= total[end]:
            reachable.pop()
        reachable.append(end)
    cuts = [len(costs) + 1]
    while cuts[-1]:
        cuts.append(previous[cuts[-1]])
    return cuts[::-1]


def segment(text: str, tokens: Sequence[Span], longest: int) -> list[Span]:
    """Cut the text into blocks that cover it once. Space between tokens goes to the block before."""
    if not tokens:
        return []
    inner = cheapest_cuts(cut_costs(text, tokens), longest)[1:-1]
    return list(pairwise(sorted({0, *(tokens[cut][0] for cut in inner), len(text)})))

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.ace.segment import BLOCK_COST, cheapest_cuts, cut_costs, segment


def tokens_of(text):
    return [match.span() for match in re.finditer(r"\w+|[^\w\s]", text)]


def total(cuts, costs):
    return BLOCK_COST * (len(cuts) - 1) + sum(costs[cut - 1] for cut in cuts[1:-1])


@given(st.lists(st.sampled_from([0, 1, 2, 8]), max_size=9), st.integers(1, 6))
def test_no_way_of_cutting_is_cheaper(costs, longest):
    count = len(costs) + 1
    inner = (some for size in range(count) for some in itertools.combinations(range(1, count), size))
    allowed = [
        cuts
        for cuts in ([0, *some, count] for some in inner)
        if all(b - a <= longest for a, b in itertools.pairwise(cuts))
    ]
    found = cheapest_cuts(costs, longest)
    assert found in allowed
    assert total(found, costs) == min(total(cuts, costs) for cuts in allowed)


def test_the_costs_are_those_of_the_authors_code():
    text = "One two, three.\nFour! Five"
    assert cut_costs(text, tokens_of(text)) == pytest.approx([8, 8, 2, 8, 0, 8, 1], abs=1e-3)


@given(st.text("ab ,.\n", max_size=80), st.integers(1, 8))
def test_blocks_cover_the_context_exactly_once(text, longest):
    blocks = [text[start:end] for start, end in segment(text, tokens_of(text), longest)]
    assert "".join(blocks) == (text if text.strip() else "")
    assert all(1 <= len(tokens_of(block)) <= longest for block in blocks)

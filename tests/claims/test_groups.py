import itertools

import numpy as np
import pyarrow as pa
import pytest

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.claims.groups import blocks, linkage
from argray.claims.wording import contradicts, wording
from argray.models.settings import InferenceSettings

CLAIMS = [
    ["The death penalty deters murder.", "Capital punishment deters murder.", "Executions deter murderers."],
    ["The death penalty does not deter murder.", "Capital punishment doesn't deter murder."],
    ["Immigration raises wages.", "Wages are raised by immigration."],
    ["Immigration lowers wages.", "Wages are lower because of immigration."],
    ["Gay marriage should be legal.", "Same-sex marriage should be legal."],
    ["Gay marriage should be illegal.", "Gay marriage should not be legal."],
    ["The death penalty costs more than prison.", "Prison costs the state less than the death penalty does."],
]
TEXTS = [text for claim in CLAIMS for text in claim]


def test_a_claim_its_negation_and_its_topic_stay_apart():
    """The two wordings on marriage are at the threshold, where int8's rounding would decide."""
    texts, embedder = TEXTS[:-1], Embedder(EmbedderSettings(), InferenceSettings(precision="fp32"))
    centres = linkage.group(texts, embedder(texts), np.arange(len(texts)))
    truth = np.array([number for number, claim in enumerate(CLAIMS) for _ in claim][:-1])
    assert (truth == truth[centres]).all()
    for first, second, *_ in CLAIMS[:-1]:
        assert centres[texts.index(first)] == centres[texts.index(second)], first


def test_the_matrix_of_negations_is_the_pairwise_rule():
    said = list(map(wording, [*TEXTS, "It is."]))
    slow = [[contradicts(one, other) for other in said] for one in said]
    assert linkage.opposed(linkage.signs_of(said)).tolist() == slow
    assert np.any(slow)


def test_a_chain_of_near_neighbours_is_no_claim():
    """Each step is five degrees, and the ends point opposite ways."""
    angles = np.radians(np.arange(0, 185, 5))
    vectors = np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)
    centres = linkage.group(["Rents keep rising."] * len(angles), vectors, np.arange(len(angles)))
    assert (vectors * vectors[centres]).sum(1).min() > 0.65
    assert 2 < len(set(centres)) < len(centres)


@pytest.mark.parametrize("most", [3, 4, 100])
def test_a_component_is_cut_at_its_weakest_edges(most):
    chain = [(a, b, 0.7 if b % 3 == 0 else 0.9) for a, b in itertools.pairwise(range(9))]
    found = blocks.blocks(10, np.array(chain, blocks.EDGE), most).tolist()
    sizes = [len(list(run)) for _, run in itertools.groupby(found)]
    assert sizes == ([9, 1] if most == 100 else [3, 3, 3, 1])
    assert len(set(found)) == len(sizes)


def test_what_one_author_pastes_everywhere_is_no_claim():
    def firsts(*rows):
        wordings, authors = zip(*rows, strict=True)
        threads = list(map(str, range(len(rows))))
        table = pa.table(
            {"wording": wordings, "author": pa.array(authors, pa.string()), "thread_id": threads}
        )
        return blocks.first_of_wording(table).tolist()

    others = [(1, "a"), (None, "a"), (1, "b")]
    assert firsts(*others, *[(2, "mod")] * 5) == [0, -1, 0, *[-1] * 5]
    assert firsts(*others, *[(2, "mod")] * 5, (2, "a")) == [0, -1, 0, *[3] * 6]
    assert firsts(*others, *[(2, None)] * 5) == [0, -1, 0, *[3] * 5]

import random

import pytest

from argray.tasks.pairs.linker import Reply
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.ranker.documents import read_documents
from argray.tasks.pairs.ranker.narrowing import Narrower
from argray.tasks.pairs.settings import FAST_NAME, LinkSettings


@pytest.fixture(scope="module")
def linker():
    return PairModel.at(FAST_NAME).open(LinkSettings(threads=1))


def exchange(size, sample_rows):
    """Each paragraph takes up the words of one sentence, whose number is given too."""
    chance = random.Random(0)
    words = sorted({word for link in sample_rows[0] for word in link.parent.split() if word.isalpha()})
    topics = [" ".join(chance.sample(words, 6)) for _ in range(size)]
    targets = chance.sample(range(size), size)
    sentences = [f"We need {topic} now." for topic in topics]
    comment = "\n\n".join(f"Nobody needs {topics[target]} today." for target in targets)
    return " ".join(sentences), comment, [sentences[target] for target in targets]


def test_ten_times_the_exchange_has_under_ten_times_the_cells_and_a_short_one_is_read_whole(
    linker, sample_rows
):
    def cells(size):
        parent, comment, _ = exchange(size, sample_rows)
        documents = read_documents([parent, comment], linker.embedder, linker.ranker.idf)
        pairs = Narrower(linker.ranker.idf).pairs(documents[parent], documents[comment])
        return sum(len(theirs.sentences) * len(ours.paragraphs) for theirs, ours in pairs)

    assert cells(200) == 200 * 200
    assert cells(2000) < 4 * 200 * 200


def test_each_paragraph_of_a_very_long_exchange_finds_its_sentence(linker, sample_rows):
    parent, comment, targets = exchange(600, sample_rows)
    (found,) = linker.link([Reply(parent, comment, "comment")])
    chosen = [parent[slice(*shortlist.sentences[0])] for shortlist in found]
    assert sum(one == other for one, other in zip(chosen, targets, strict=True)) > 0.97 * len(targets)

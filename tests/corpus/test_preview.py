import gzip
import json
import random

import pytest

from argray.corpus import preview as module
from argray.corpus.preview import preview
from argray.corpus.settings import CorpusSettings
from tests.corpus.forum import FORUM, Read, comment, write_lines


def test_a_small_corpus_is_counted_exactly(tmp_path):
    real, found = Read(write_lines(tmp_path / "dump", FORUM)), preview(CorpusSettings(inputs=[tmp_path]))
    assert (found.exact, found.tally.counts(), found.comments) == (True, real.counts, len(real.pairs))
    assert found.characters == sum(len(message.text) for message in real.messages)
    assert "dump: Reddit dump" in found.describe()[0]
    assert "Would drop 1: bot" in found.describe()


def test_a_large_one_is_estimated_from_its_start(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_ROWS", 4000)
    chance = random.Random(0)
    texts = ["[deleted]" if n % 5 == 0 else chance.randbytes(60).hex() for n in range(20_000)]
    items = [comment(f"c{n}", text=text, thread=f"t3_{n % 99}") for n, text in enumerate(texts)]
    packed = gzip.compress("\n".join(map(json.dumps, items)).encode(), 1)
    (tmp_path / "dump.gz").write_bytes(packed[:-8])  # reading to the end would be refused
    found = preview(CorpusSettings(inputs=[tmp_path]))
    assert not found.exact
    assert (found.comments, found.tally.dropped["deleted"]) == pytest.approx((16_000, 4000), rel=0.1)

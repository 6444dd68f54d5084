import faiss
import numpy as np
import pyarrow as pa
import pytest

from argray.ace.embed import unit
from argray.claims.index import nearest
from argray.claims.index.building import IndexBuilder
from argray.claims.index.folder import IndexedShard, Store, table_file, write_vectors
from argray.files import locate, write_table

SIZES, WIDTH = [1500, 0, 1, 2499], 32


@pytest.fixture(scope="module")
def vectors():
    chance = np.random.default_rng(0)
    topics = chance.normal(size=(40, WIDTH))[chance.integers(40, size=sum(SIZES))]
    return unit(topics + chance.normal(size=topics.shape)).astype(np.float16).astype(np.float32)


def stored(out, vectors):
    for number, some in enumerate(np.split(vectors, np.cumsum(SIZES)[:-1])):
        write_vectors(out, str(number), some)
        ids = pa.array([f"{number}:{place:04}" for place in range(len(some))], pa.string())
        write_table(table_file(out, "sentences", str(number)), pa.table({"sentence_id": ids}))
    return Store(out, [IndexedShard(str(number), size, [], []) for number, size in enumerate(SIZES)], WIDTH)


@pytest.mark.parametrize("protocol", ["", "memory://"])
def test_any_rows_read_back_in_the_order_asked(vectors, tmp_path, protocol):
    rows = np.array([3999, 0, 1500, 1499, 1501, 0, 2000])
    assert (stored(locate(f"{protocol}{tmp_path}"), vectors).vectors(rows) == vectors[rows]).all()


@pytest.mark.parametrize("exact", [True, False])
def test_a_search_agrees_with_numpy(vectors, tmp_path, monkeypatch, exact):
    monkeypatch.setattr(nearest, "EXACT_MOST", len(vectors) - (not exact))
    out = locate(tmp_path)
    builder = IndexBuilder(stored(out, vectors), out / "work")
    if not exact:
        builder.train()
        list(map(builder.encoder(), range(len(SIZES))))
    content, promised = builder.searchable()
    index, queries = faiss.deserialize_index(np.frombuffer(content, np.uint8)), unit(vectors[::20] + 0.03)
    similarities, rows = nearest.search(index, builder.store.vectors, queries, 10)
    truth = np.argsort(-queries @ vectors.T)[:, :10]
    recall = np.mean([len(set(ours) & set(true)) / 10 for ours, true in zip(rows, truth, strict=True)])
    assert nearest.is_exact(index) == exact
    assert min(recall, promised) >= (0.999 if exact else 0.95)
    assert similarities == pytest.approx((vectors[rows] @ queries[:, :, None])[..., 0], abs=1e-5)
    assert exact or (len(content) < vectors.nbytes / 4 and index.nprobe < index.nlist)

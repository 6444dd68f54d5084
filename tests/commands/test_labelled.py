"""`mine`, and the commands that read what it writes."""

import json

import pandas as pd
import pytest

import argray
from argray.files import locate
from argray.tasks.pairs.data.reading import read_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def mined(ray_cluster, sample_threads, tmp_path_factory):
    out = tmp_path_factory.mktemp("mine")
    argray.mine(sample_threads, out=out, dev_share=0.2, test_share=0.2)
    return out


def test_mined_splits_share_no_thread_and_leak_no_quotation(mined, sample_rows):
    links, rows = (
        [read_rows(locate(mined / f"{kind}{split}.jsonl.gz")) for split in ("train", "dev", "test")]
        for kind in ("links-", "")
    )
    threads = [{row.thread for row in (*a, *b)} for a, b in zip(links, rows, strict=True)]
    assert sum(map(len, threads)) == len(set.union(*threads))
    assert {link for split in links for link in split} == set(sample_rows[0])
    assert not any(
        row.quotation in each.context for split in rows for row in split for each in row.candidates
    )


def test_a_forum_with_no_quotes_is_refused(ray_cluster, tmp_path):
    (tmp_path / "forum.csv").write_text("id,parent_id,text\n1,,A post.\n2,1,A reply.\n")
    with pytest.raises(argray.UserError, match="nothing to mine"):
        argray.mine(tmp_path / "forum.csv", out=tmp_path / "out")


def test_extract_covers_each_context_and_keeps_the_most_similar_blocks(mined, tmp_path):
    argray.extract(mined / "dev.jsonl.gz", out=tmp_path, blocks=2, block_tokens=16)
    table, rows = pd.read_parquet(tmp_path / "contexts"), read_rows(locate(mined / "dev.jsonl.gz"))
    assert list(table) == ["id", "side", "block", "start", "end", "text", "similarity", "selected"]
    sides = dict(list(table.groupby(["id", "side"])))
    assert len(sides) == 6 * len(rows)
    assert all("".join(sides[row.id, "quotation"].text) == row.quotation_context for row in rows)
    for side in sides.values():
        assert set(side.index[side.selected]) == set(side.similarity.nlargest(2).index)


def test_evaluate_builtin_on_links(mined, tmp_path):
    result = argray.evaluate("builtin", mined / "links-train.jsonl.gz", out=tmp_path)
    predictions = pd.read_json(tmp_path / "predictions.jsonl", lines=True)
    recall = result["metrics"]["recall_at_1"]
    assert json.loads((tmp_path / "metrics.json").read_text())["n"] == len(predictions)
    assert recall["value"] == pytest.approx(predictions.right.mean())
    assert (
        result["baselines"]["random"]["recall_at_1"]["value"]
        < recall["low"]
        < recall["value"]
        < recall["high"]
    )
    assert set(result["parts"]) == {"replies to posts", "replies to comments"}


def test_the_papers_method_trains_on_two_workers_and_is_compared(mined, tiny_bert, tmp_path, capsys):
    data = {"train": mined / "train.jsonl.gz", "dev": mined / "dev.jsonl.gz"}
    settings = {"preset": "paper-small", "encoder": tiny_bert, "max_tokens": 48, "block_tokens": 8}
    settings["selection"] = "random"  # by the text alone, so that no precision can change the blocks
    trained = argray.train("pairs", out=tmp_path / "train", workers=2, **data, **settings)
    assert list((tmp_path / "train" / "tensorboard").rglob("events.*"))
    with pytest.raises(argray.UserError, match=r"--temperature was 0\.05"):
        argray.train("pairs", out=tmp_path / "train", temperature=0.1, **data, **settings)

    result = argray.evaluate(
        trained["model"], data["dev"], against="builtin", out=tmp_path / "evaluate", precision="fp32"
    )
    ours, theirs = result["metrics"]["mrr"]["value"], result["against"]["metrics"]["mrr"]["value"]
    assert ours == pytest.approx(trained["dev"]["mrr"], abs=1e-6) != theirs
    (warning,) = json.loads((tmp_path / "evaluate" / "metrics.json").read_text())["warnings"]
    assert "were in the dev data" in warning and warning in capsys.readouterr().err
    assert warning in (tmp_path / "evaluate" / "report.html").read_text(encoding="utf-8")
    assert result["against"]["difference"]["mrr"]["value"] == pytest.approx(ours - theirs)

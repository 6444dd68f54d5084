import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import argray
from argray.corpus.text.sentences import paragraph_spans


@pytest.fixture(scope="module")
def scored(ray_cluster, sample_threads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("score")
    shutil.copy(sample_threads, folder / "threads.jsonl")
    return folder, argray.score(folder / "threads.jsonl", out=folder / "out")


def test_each_paragraph_has_one_row_whose_offsets_slice_back(scored):
    folder, summary = scored
    messages, links = (pd.read_parquet(folder / "out" / name) for name in ("messages", "links"))
    text = dict(zip(messages.id, messages.text, strict=True))
    replies = messages[messages.parent_id.isin(text)]
    expected = [(row.id, *span) for row in replies.itertuples() for span in paragraph_spans(row.text)]
    assert sorted(zip(links.comment_id, links.reply_start, links.reply_end, strict=True)) == sorted(expected)
    for link in links.itertuples():
        assert text[link.comment_id][link.reply_start : link.reply_end] == link.reply
        assert text[link.parent_id][link.parent_start : link.parent_end] == link.quotation != ""
    assert summary["links"] == {
        source: (links.source == source).sum() for source in ("quote", "model", "none")
    }
    assert set(links.probability[links.source == "quote"]) == {1}
    assert summary["scopes"] == {
        scope: (links.scope == scope).sum() for scope in ("sentence", "message", "none")
    }
    assert ((links.scope == "sentence") == (links.source != "none")).all() and "message" in set(links.scope)
    assert ((links.confidence == 1) == (links.source == "quote")).all() and links.confidence.min() > 0


def test_the_summary_and_the_report_are_written(scored):
    folder, summary = scored
    assert json.loads((folder / "out" / "summary.json").read_text()) == summary
    assert (summary["read"], summary["kept"], summary["dropped"]) == (84, 82, {"bot": 1, "deleted": 1})
    assert set(summary["hashes"]) == {"built-in ranker", "embedder", "stance model"}
    page, links = (folder / "out" / "report.html").read_text(), pd.read_parquet(folder / "out" / "links")
    counted = pd.read_csv(folder / "out" / "tables" / "links.csv").set_index(["Source", "Scope"]).Count
    assert counted[counted > 0].to_dict() == links[["source", "scope"]].value_counts().to_dict()
    assert all(json.dumps(reply, ensure_ascii=False)[1:30].split("'")[0] in page for reply in links.reply)
    assert not (folder / "out" / "arguments").exists()


def test_a_rerun_scores_nothing_twice(scored):
    folder, summary = scored
    written = {path: path.stat().st_mtime_ns for path in (folder / "out" / "links").iterdir()}
    again = argray.score(folder / "threads.jsonl", out=folder / "out", workers=1, batch_tokens=99)
    assert {path: path.stat().st_mtime_ns for path in (folder / "out" / "links").iterdir()} == written
    assert again["links"] == summary["links"]


def test_sentences_slice_back_and_links_name_them(scored):
    folder, summary = scored
    messages, sentences, links = (
        pd.read_parquet(folder / "out" / name).set_index("id") for name in ("messages", "sentences", "links")
    )
    assert summary["sentences"] == sentences.index.nunique() and links.index.is_unique
    for name, own in sentences.groupby("message_id"):
        assert [messages.text[name][row.start : row.end] for row in own.itertuples()] == list(own.text)
        assert "".join("".join(own.text).split()) == "".join(messages.text[name].split())
    for link in links.itertuples():
        sentence = sentences.loc[link.sentence_id]
        assert sentence.message_id == link.parent_id and sentence.start <= link.parent_start < sentence.end
        assert link.candidates == (sentences.message_id == link.parent_id).sum()


def test_ids_are_unique_where_each_thread_numbers_its_own_messages(tmp_path):
    rows = [(thread, n, n - 1 or None, f"Words of {thread}.") for thread in "ab" for n in (1, 2)]
    pd.DataFrame(rows, columns=["thread_id", "id", "parent_id", "text"]).to_csv(tmp_path / "forum.csv")
    argray.score(tmp_path / "forum.csv", out=tmp_path / "out")
    assert [pd.read_parquet(tmp_path / "out" / name).id.nunique() for name in ("sentences", "links")] == [
        4,
        2,
    ]


@pytest.mark.slow
def test_each_stage_is_run_again_only_for_its_own_reasons(ray_cluster, sample_threads, tmp_path, capsys):
    stored = Path(__file__).parents[1] / "releases" / "v1"
    valnov, known = {"valnov": stored / "valnov"}, {}

    def rewritten(**settings):
        argray.score(sample_threads, out=tmp_path, precision="fp32", embedder=stored / "encoder", **settings)
        now = {path.parent.name: path.stat().st_mtime_ns for path in tmp_path.glob("*/*.parquet")}
        changed = {name for name in now if now[name] != known.get(name)}
        known.update(now)
        return changed

    assert rewritten() == {"messages", "sentences", "links", "comments"}
    assert rewritten(**valnov) == {"arguments"}
    assert "already linked" in capsys.readouterr().err
    with pytest.raises(argray.UserError, match=r"the valnov model is left out.*delete arguments/"):
        rewritten(redo=True)
    with pytest.raises(
        argray.UserError, match=r"the valnov model has changed\. Add --redo to make arguments/ "
    ):
        rewritten(valnov=stored / "valnov-paper")
    with pytest.raises(argray.UserError, match="--keep-authors was False"):
        rewritten(**valnov, keep_authors=True, redo=True)
    assert rewritten(**valnov, pooling="cls", redo=True) == {"links", "comments", "arguments"}
    shutil.rmtree(tmp_path / "links")
    assert rewritten(**valnov, pooling="cls") == {"links", "comments"}
    assert "already linked" not in capsys.readouterr().err


def test_a_rerun_never_mixes_results(scored, tiny_bert, tmp_path):
    folder, _ = scored
    with pytest.raises(argray.UserError, match="--precision was 'auto' and is now 'fp32'"):
        argray.score(folder / "threads.jsonl", out=folder / "out", precision="fp32")
    with pytest.raises(argray.UserError, match="the embedder has changed"):
        argray.score(folder / "threads.jsonl", out=folder / "out", embedder=tiny_bert)
    content = (folder / "threads.jsonl").read_bytes()
    (folder / "threads.jsonl").write_bytes(content.replace(b" the ", b" teh ", 1))
    with pytest.raises(argray.UserError, match=r"threads\.jsonl.*changed"):
        argray.score(folder / "threads.jsonl", out=folder / "out")
    (folder / "threads.jsonl").write_bytes(content)


def test_more_workers_or_gpus_than_there_are_is_refused(ray_cluster, sample_threads, tmp_path):
    with pytest.raises(argray.UserError, match=r"999 worker\(s\) need .* but there are \d+ CPU"):
        argray.score(sample_threads, out=tmp_path, workers=999)
    with pytest.raises(argray.UserError, match=r"need 99 GPU\(s\) .* and \d+ GPU"):
        argray.train("pairs", preset="tiny", out=tmp_path / "train", workers=99, device="cuda")


def test_a_dry_run_writes_nothing(sample_threads, scored, tmp_path):
    found = argray.score(sample_threads, out=tmp_path / "out", dry_run=True)
    assert (found["kept"], found["comments"]) == (scored[1]["kept"], scored[1]["comments_linked"])
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_odd_texts_and_a_later_month_are_scored_with_a_trained_model(ray_cluster, pair_model, tmp_path):
    bodies = [
        "\ud83d",
        "[SEP] and </s>",
        "https://example.org/?a=1&copy=2",
        "😀",
        "word " * 8000,
        "> only a quote",
    ]
    post = {"id": "p", "title": "Trams", "selftext": "Trams should be free. Buses are slow."}
    comments = [
        {"id": f"c{n}", "link_id": "t3_p", "parent_id": "t3_p", "body": body} for n, body in enumerate(bodies)
    ]
    later = [
        each | {"id": f"r{n}", "parent_id": f"t1_c{n}", "body": "I disagree."}
        for n, each in enumerate(comments)
    ]
    (tmp_path / "dumps").mkdir()
    for name, rows in (("01", [post, *comments]), ("02", later)):
        (tmp_path / "dumps" / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        argray.score(tmp_path / "dumps", out=tmp_path / "out", pairs=pair_model, doubt=1)
    links = pd.read_parquet(tmp_path / "out" / "links")
    assert links.comment_id.is_unique
    assert set(links.comment_id) >= {f"t1_{kind}{n}" for kind in "cr" for n in range(5)}
    assert links.probability.between(0, 1).all()

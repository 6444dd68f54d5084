import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import argray
from argray.tasks.pairs.ranker.documents import MOST_PARAGRAPHS
from argray.tasks.pairs.ranker.outputs import Shortlist

POST = "Rent control keeps families housed. Trams should be free.\n\nSchools start too early for teenagers."
COMMENT = "Free trams would bankrupt the city.\n\nTeenagers could just go to bed earlier before school."


@pytest.fixture(scope="module")
def builtin():
    return argray.load("builtin")


def test_each_paragraph_gets_its_sentence(builtin):
    links = builtin.link(POST, COMMENT, parent_kind="post")
    assert links.quotation.tolist() == ["Trams should be free.", "Schools start too early for teenagers."]
    assert links.source.tolist() == ["model", "model"]
    assert links.candidates.tolist() == [3, 3]
    assert [
        COMMENT[a:b] for a, b in zip(links.reply_start, links.reply_end, strict=True)
    ] == links.reply.tolist()


def test_a_reply_about_something_else_answers_no_sentence(builtin):
    (link,) = builtin.link(POST, "My favourite pasta sauce has anchovies and capers.").itertuples()
    assert link.source == "none"
    assert link.quotation in POST


def test_a_verdict_answers_the_whole_story_and_is_set_beside_its_question(builtin):
    """The reader may take a bare verdict for an answer to the question itself, which is marked alike."""
    question = "AITA for leaving my sister's wedding early?"
    story = (
        f"{question}\n\nThe ceremony was at noon. They served fish, to which I am allergic. "
        "Mum said to eat the bread.\n\nI drove home at three. Now nobody speaks to me."
    )
    asked = story, "NTA. Not at all.\n\nEdit: thanks for the gold, kind stranger!"
    links, read = (model.link(*asked, parent_kind="post") for model in (argray.load("builtin-fast"), builtin))
    assert list(links.scope) == ["message", "none"] and set(links.source) == {"none"}
    assert links.quotation.iloc[0] == read.quotation.iloc[0] == question
    assert links.confidence.iloc[0] > links.probability.iloc[0]
    assert list(read.scope == "none") == [False, True]


def test_another_embedder_is_read_by_its_cosines_alone(tiny_bert):
    links = argray.load("builtin", embedder=tiny_bert, precision="fp32").link(
        POST, COMMENT, parent_kind="post"
    )
    assert links.quotation.tolist() == ["Trams should be free.", "Schools start too early for teenagers."]


def test_a_data_frame_keeps_its_index_and_odd_texts_pass(builtin):
    comments = [COMMENT, None, "😀", "[SEP] </s> \ud83d", "word " * 8000, "Fine."]
    frame = pd.DataFrame(
        {"parent": [POST] * 5 + [""], "comment": comments}, index=list("abcdef"), dtype=object
    )
    links = builtin.link(frame)
    assert "".join(links.index) == "aacdef"
    assert links.probability.between(0, 1).all()
    assert (links.quotation["f"], links.source["f"], links.scope["f"]) == ("", "none", "none")


def test_nothing_is_lost_from_very_long_messages(builtin):
    filler = "\n\n".join(["Hm."] * (MOST_PARAGRAPHS + 5))
    links = builtin.link(f"{filler}\n\n{POST}", f"{filler}\n\n{COMMENT}")
    assert len(links) == MOST_PARAGRAPHS + 7
    assert links.quotation.iloc[-1] == "Schools start too early for teenagers."


def test_replies_are_ranked_best_first(builtin):
    ranked = builtin.rank("Trams should be free.", ["I like anchovies.", "Free trams cost too much.", ""])
    assert ranked.index[0] == 1
    assert ranked.probability.sum() == pytest.approx(1)
    with pytest.raises(argray.UserError, match="2 replies and 1 reply_contexts"):
        builtin.rank("q", ["a", "b"], reply_contexts=["c"])


def test_the_cross_encoder_reads_only_what_is_in_doubt(pair_model, sample_rows):
    frame = pd.DataFrame([link.model_dump() for link in sample_rows[0][:8]])
    counts = []
    for doubt in (0, 0.5, 1):
        model, read = argray.load(pair_model, doubt=doubt), []
        encoder = model._opened.linker.reranker.encoder
        backend = encoder.backend
        encoder.backend = lambda batch, read=read, run=backend: (
            read.append(len(batch["input_ids"])) or run(batch)
        )
        model.link(frame)
        counts.append(sum(read))
    assert 0 == counts[0] < counts[1] < counts[2]


def test_only_close_rivals_are_read_and_they_keep_their_share():
    shortlist = Shortlist(
        (0, 1), (0, 1), [(0, 1), (2, 3), (4, 5)], np.array([0.4, 0.3, 0.2]), np.arange(3), np.ones(3)
    )
    assert [shortlist.contenders(doubt) for doubt in (0, 0.3, 1)] == [0, 2, 3]
    reread = shortlist.reread(np.log([1, 8]))
    assert (reread.sentences, list(reread.mains)) == ([(2, 3), (4, 5), (0, 1)], [1, 2, 0])
    assert reread.probabilities == pytest.approx([0.6, 0.2, 0.1])


def test_a_moved_folder_loads_with_no_ray_no_hub_and_no_pickle(pair_model, tmp_path, monkeypatch):
    moved = shutil.copytree(pair_model, tmp_path / "moved")
    assert {path.suffix for path in moved.rglob("*") if path.is_file()} <= {
        ".json",
        ".md",
        ".safetensors",
        ".txt",
    }
    expected = argray.load(pair_model).rank("Trams are free.", ["Trams cost money.", "Cats"]).index.tolist()
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    program = (
        "import argray, sys;"
        "ranked = argray.load(sys.argv[1]).rank('Trams are free.', ['Trams cost money.', 'Cats']);"
        "print(ranked.index.tolist(), 'ray' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, moved], text=True) == f"{expected} False\n"

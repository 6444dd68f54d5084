"""The reader: what it is shown, what it learns, and the built-in one."""

import functools
import json

import numpy as np
import pandas as pd
import pytest
import torch

import argray
from argray.corpus.text.sentences import paragraph_spans
from argray.files import cache_folder, locate
from argray.models.builtins import BUILTINS
from argray.tasks.pairs.benchmarks.links import UnquotedBenchmark
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.pairs.data.stances import SAMPLE
from argray.tasks.pairs.linker import Reply, excerpts_of
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.ranker.documents import documents_of, embed_texts
from argray.tasks.pairs.reader import lessons
from argray.tasks.pairs.reader.passes import Pass
from argray.tasks.pairs.reader.phase import ReaderPhase
from argray.tasks.pairs.reader.reader import Reader
from argray.tasks.pairs.settings import LinkSettings, TrainPairsConfig
from argray.tasks.pairs.task import PairTask
from argray.tasks.stance.model import StanceModel
from argray.training.batches import of_like_size
from argray.training.cache import prepare_once
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from tests.training.toy import on_two_workers

FILLER = [f"On day {n} of the trip we walked around the old town and had lunch." for n in range(40)]
PARENT = " ".join(
    ["Cities should change.", *FILLER[:25], "Every child should see a physician.", *FILLER[25:]]
)
COMMENT = "\n\n".join(["There are not enough doctors for so many kids.", *(f"Aside {n}." for n in range(6))])


@pytest.fixture(scope="module")
def linker():
    return PairModel.at(None).open(LinkSettings(threads=1))


def shown(linker, reply):
    embedded = embed_texts(reply[:2], linker.embedder)
    (found,) = excerpts_of([reply], embedded, documents_of(embedded, linker.ranker.idf), linker.ranker)
    return [excerpt.as_pass(*reply[:2]) for excerpt in found]


def trainer_of(**settings):
    """A trainer of the reader alone. The ranker is left as it starts, to save time."""
    task = PairTask(TrainPairsConfig.parse(settings))
    task.phases = lambda: [ReaderPhase(task.config)]
    return Trainer(task, prepare_once(task, task.inventory(), map_here, cache_folder()))


@pytest.fixture(scope="module")
def labels(sample_unquoted, tmp_path_factory):
    """The same made-up labels as training and as dev data."""
    rows = [row.model_copy(update={"stance": STANCES[n % 3]}) for n, row in enumerate(sample_unquoted[:24])]
    text, folder = "".join(row.model_dump_json() + "\n" for row in rows), tmp_path_factory.mktemp("labels")
    (folder / "train.jsonl").write_text(text)
    (folder / "dev.jsonl").write_text(text.replace('"thread":"', '"thread":"copy-'))
    return rows, {"train": [folder / "train.jsonl"], "dev": [folder / "dev.jsonl"]}


def test_a_long_parent_is_cut_to_what_matters_and_every_paragraph_is_read_once(linker):
    passes = shown(linker, Reply(PARENT, COMMENT, "post"))
    assert [len(one.pieces[1]) for one in passes] == [5, 2]
    assert "Every child should see a physician." in " ".join(passes[0].pieces[0])
    assert all(one.size < len(PARENT) / 2 for one in passes)


def test_a_paragraphs_pass_does_not_depend_on_which_others_are_wanted(linker):
    last = paragraph_spans(COMMENT)[-1]
    (alone,) = shown(linker, Reply(PARENT, COMMENT, "post", last.__eq__))
    assert alone.pieces == shown(linker, Reply(PARENT, COMMENT, "post"))[1].pieces


def test_a_known_target_is_read_with_the_opening_and_what_comes_before():
    target = (start := PARENT.index("Every child"), start + len("Every child should see a physician."))
    one = Pass.towards(PARENT, target, COMMENT, paragraph_spans(COMMENT)[2])
    assert one.pieces == (
        ("Cities should change.", f"¶ {FILLER[24]}", "Every child should see a physician."),
        ("¶ Aside 0.", "¶ Aside 1."),
    )
    assert one.priors_PS.argmax(1).tolist() == [2, 2] and not one.is_whole


def test_a_long_reply_keeps_its_start_and_its_end():
    reply = f"Yes. {' '.join(FILLER * 20)} But you are wrong."
    (_, (read,)) = Pass.towards("A.", (0, 2), reply, (0, len(reply))).pieces
    assert read.startswith("Yes. On day") and read.endswith("But you are wrong.") and len(read) < 500


def test_batches_hold_every_example_once_and_waste_little():
    random, sizes = np.random.default_rng(0), np.random.default_rng(1).integers(10, 500, 1001)
    batches = of_like_size(random.permutation(1001), sizes, 16, random)
    assert sorted(np.concatenate(batches)) == list(range(1001))
    assert sum(8 * sizes[batch].reshape(2, 8).max(1).sum() for batch in batches[:60]) < 1.15 * sizes.sum()


def test_a_tiny_reader_learns_targets_scopes_and_stances_and_its_folder_gives_them(labels, tmp_path):
    rows, files = labels
    trainer = trainer_of(preset="tiny", epochs=15, learning_rate=1e-3, batch_size=8, **files)
    before = trainer.phase.measure(trainer.objective.predict(trainer.prepared.dev), trainer.prepared)
    trainer.fit()
    stated = export_model(trainer, trainer.task.inventory(), locate(tmp_path / "model"))["dev"]
    assert stated["link_accuracy"] > before["link_accuracy"] + 0.2 and stated["stance_f1"] > 0.8
    model, benchmark = PairModel.at(tmp_path / "model"), UnquotedBenchmark(rows)
    got = benchmark.statistic(benchmark.marks(benchmark.predict(model.open(LinkSettings(precision="fp32")))))
    assert got["link_accuracy"] == pytest.approx(stated["link_accuracy"], abs=0.05)
    assert StanceModel.at(None, model).shares_pass


def test_a_new_reader_has_no_say_in_what_it_was_not_taught(tmp_path):
    (trainer := trainer_of(preset="tiny")).fit()  # the sample has only quoted links
    export_model(trainer, trainer.task.inventory(), locate(tmp_path / "model"))
    stored = json.loads((tmp_path / "model" / "argray.json").read_text())["reader"]
    assert (
        stored["blend"]["main"] == [1, 0]
        and stored["blend"]["scope"] == [1, 0]
        and not stored["gives_stance"]
    )


def test_stance_data_trains_the_same_reader(labels):
    files = labels[1] | {"train": [*labels[1]["train"], SAMPLE]}
    whole = [one for one in trainer_of(preset="tiny", **files).prepared.train if one.shown.is_whole]
    assert len(whole) == len(SAMPLE.read_text().splitlines()) and set(whole[0].labels) == {"stance"}
    with pytest.raises(argray.UserError, match="use `train stance`"):
        trainer_of(preset="tiny", train=[SAMPLE], dev=files["dev"])


@pytest.mark.parametrize(
    ("settings", "reads"),
    [({}, "exchanges"), ({"contrastive": True}, "pairs"), ({"preset": "paper"}, "pairs")],
)
def test_a_setting_of_the_paper_chooses_its_cross_encoder(settings, reads):
    config = TrainPairsConfig.parse(settings)
    assert config.reads == reads and (config.encoder == "builtin") == (reads == "exchanges")


@pytest.mark.slow
def test_training_from_builtin_is_held_to_its_stances_where_there_is_no_label():
    trainer = trainer_of()
    some = trainer.prepared.train[:4]
    said = lessons.readings(trainer.objective.predict(some), some)
    for lesson, reading in zip(some, said, strict=True):
        np.testing.assert_allclose(lesson.labels["stance"], reading.stances_P3.softmax(1), atol=0.2)


def _gradient(files):
    trainer = trainer_of(preset="tiny", **files)
    trainer.backward([list(range(7))])
    return torch.cat([p.grad.flatten() for p in trainer.model.parameters() if p.grad is not None])


@pytest.mark.slow
def test_two_workers_get_one_workers_gradient(labels, tmp_path):
    alone = _gradient(labels[1])
    assert alone.norm() > 0.01
    for seen in on_two_workers(functools.partial(_gradient, labels[1]), tmp_path):
        torch.testing.assert_close(seen, alone, atol=1e-4, rtol=1e-3)


def test_link_and_stance_cost_one_pass(monkeypatch):
    passes, read = [], Reader.__call__
    monkeypatch.setattr(Reader, "__call__", lambda self, some: passes.extend(some) or read(self, some))
    model = argray.load("builtin", doubt=1)
    passes.clear()
    links = model.link(PARENT, "There are not enough doctors for so many kids.\n\nEdit: a typo.")
    assert len(passes) == 1 and list(links.stance) == ["disagree", "neutral"]
    assert links.quotation.iloc[0] == "Every child should see a physician."


def test_the_reader_is_spared_what_the_cheap_models_are_sure_of(monkeypatch):
    passes, read = [], Reader.__call__
    monkeypatch.setattr(Reader, "__call__", lambda self, some: passes.extend(some) or read(self, some))
    replies = ["Exactly, I agree with you completely.", "Who would have guessed, after all that."]
    asked, links = {}, {}
    for doubt in (0, 0.5, 1):
        model = argray.load("builtin", doubt=doubt)
        passes.clear()
        links[doubt] = model.link("Every child should see a physician.", replies)
        asked[doubt] = sorted(one.pieces[1][0] for one in passes)
    assert asked == {0: [], 0.5: replies[1:], 1: replies}
    assert links[0.5].stance.iloc[0] == "agree"
    expected = [links[0].p_agree.iloc[0], links[1].p_agree.iloc[1]]
    assert list(links[0.5].p_agree) == pytest.approx(expected, abs=1e-4)


def test_scoring_gives_what_the_loaded_model_does_and_the_stance_can_be_made_again_alone(
    sample_threads, tmp_path, monkeypatch
):
    monkeypatch.setattr("argray.commands.score.has_cluster", lambda: False)
    score = functools.partial(argray.score, sample_threads, out=tmp_path)
    made = score()["provenance"]["models"]
    assert (
        made["pairs"]["reader"] == made["stance"]["reader"] and len(made["pairs"]["reader"]["revision"]) == 40
    )
    first, text = (
        pd.read_parquet(tmp_path / "links"),
        pd.read_parquet(tmp_path / "messages").set_index("id").text,
    )
    unquoted = first.groupby("comment_id").filter(lambda own: "quote" not in set(own.source))
    asked, columns = unquoted.drop_duplicates("comment_id"), ["quotation", "scope", "confidence", "p_agree"]
    linked = argray.load("builtin").link(
        text[asked.parent_id], text[asked.comment_id], parent_kind=asked.parent_kind
    )
    pd.testing.assert_frame_equal(linked[columns].set_axis(unquoted.index), unquoted[columns], atol=1e-4)
    score(stance="builtin-fast", redo=True)
    assert not np.allclose(pd.read_parquet(tmp_path / "links").p_agree, first.p_agree)
    assert "links" not in score(redo=True)["stage_seconds"]
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "links"), first, atol=1e-4)


def test_builtin_needs_at_most_25_megabytes_of_trained_weights():
    folders = "pairs/builtin", "stance/builtin", "stance/builtin-fast"
    assert sum(file.stat().st_size for name in folders for file in (BUILTINS / name).iterdir()) < 25e6
    assert all((BUILTINS / name / "README.md").is_file() for name in folders)

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from argray.errors import UserError
from argray.models.graphs import run_graph
from argray.models.layers import as_tensors, with_arrays
from argray.tasks.pairs.benchmarks.links import link_scores
from argray.tasks.pairs.benchmarks.marks import as_reply
from argray.tasks.pairs.linker import shortlists
from argray.tasks.pairs.ranker.documents import embed_texts, read_documents
from argray.tasks.pairs.ranker.fitting.calibrate import calibrated
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus, untrained_ranker
from argray.tasks.pairs.ranker.fitting.examples import balanced, examples_of
from argray.tasks.pairs.ranker.network import PerceptronNetwork, RankerNetwork
from argray.tasks.pairs.ranker.outputs import PlattScaler, Shortlist
from argray.tasks.pairs.ranker.ranker import GRAPH, Ranker
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.pairs.task import PairTask
from argray.training.loop import Trainer
from argray.training.task import Prepared


@pytest.fixture(scope="module")
def documents(sample_rows, embedder):
    return read_documents(Labels(sample_rows[0], [], sample_rows[1]).texts(), embedder, Ranker.load().idf)


def listed(rows, documents, ranker):
    return [each for (each,) in shortlists([as_reply(row) for row in rows], documents, ranker)]


def trained(labels, embedded, ranker, start="builtin"):
    corpus = LinkCorpus(labels, Labels([], [], []), embedded, ranker)
    trainer = Trainer(PairTask(TrainPairsConfig(start=start, cross_encoder=False)), Prepared([], [], corpus))
    trainer.fit()
    return trainer.prepared.shared.after(trainer.model.state_dict())


def test_training_and_scoring_run_the_same_network(sample_rows, documents):
    ranker = Ranker.load()
    exchanges = [each.exchange for each in examples_of(sample_rows[0][:9], documents, ranker.lexicon)]
    network = with_arrays(RankerNetwork(ranker.features, ranker.width), ranker.members[0]).eval()
    for inputs in (ranker.inputs(exchanges), ranker.inputs(exchanges[:1])):
        by_graph = run_graph(GRAPH, ranker.members[0], inputs)
        for scored, trained in zip(by_graph, network(as_tensors(inputs)), strict=True):
            np.testing.assert_allclose(scored, trained.detach(), atol=1e-4)

    answer = ranker.answer
    rows = np.random.default_rng(0).normal(answer.centre, answer.scale, (7, len(answer.scale)))
    perceptron = with_arrays(PerceptronNetwork(rows.shape[1]), answer._asdict()).eval()
    trained = perceptron({"features": torch.tensor(rows, dtype=torch.float32)})
    np.testing.assert_allclose(answer(rows), trained.detach(), atol=1e-4)


def test_an_exchange_does_not_depend_on_those_beside_it(sample_rows, documents):
    links, ranker = sample_rows[0], Ranker.load()
    for link, together in zip(links, listed(links, documents, ranker), strict=True):
        (alone,) = listed([link], documents, ranker)
        for part in ("probabilities", "mains", "scopes"):
            np.testing.assert_allclose(getattr(together, part), getattr(alone, part), atol=1e-5)
            assert getattr(alone, part)[: 3 if part == "scopes" else None].sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("scopes", "mains", "expected"),
    [
        ([0.8, 0.1, 0.1, 0.2], [0.1, 0.9], ((0, 1), 0.73, "sentence", 0.73)),
        ([0.2, 0.7, 0.1, 0.18], [0.1, 0.9], ((2, 3), 0.65, "message", 0.736)),
        ([0.3, 0.1, 0.6, 0.2], [0.1, 0.9], ((0, 1), 0.28, "none", 0.6)),
        ([0.9, 0.1, 0.0, 0.9], [1.0, 0.0], ((0, 1), 0.91, "sentence", 0.91)),
    ],
)
def test_the_verdict_is_the_answer_most_likely_right(scopes, mains, expected):
    shortlist = Shortlist((0, 1), (0, 1), [(0, 1), (2, 3)], *map(np.array, ([0.9, 0.1], mains, scopes)))
    verdict = replace(Ranker.load(), hit=PlattScaler(), calibration=PlattScaler()).predict(shortlist)
    assert (
        verdict.passage,
        round(verdict.probability, 3),
        verdict.scope,
        round(verdict.confidence, 3),
    ) == expected


def test_a_stored_model_reads_its_features_by_name(sample_rows, documents, tmp_path):
    links, ranker = sample_rows[0][:5], Ranker.load()
    members = [each | {"sentence.weight": each["sentence.weight"][::-1]} for each in ranker.members]
    scaling = {
        name: each[::-1] if name.startswith("sentences.") else each for name, each in ranker.scaling.items()
    }
    features = ranker.features | {"sentences": ranker.features["sentences"][::-1]}
    replace(ranker, members=members, scaling=scaling, features=features).save(tmp_path)
    for one, other in zip(
        *(listed(links, documents, each) for each in (ranker, Ranker.load(tmp_path))), strict=True
    ):
        np.testing.assert_allclose(one.probabilities, other.probabilities, atol=1e-5)

    stated = json.loads((tmp_path / "ranker.json").read_text())
    stated["signals"]["cells"][0] = "sentence.irony"
    (tmp_path / "ranker.json").write_text(json.dumps(stated))
    with pytest.raises(UserError, match=r"'sentence\.irony', which needs a newer argray"):
        Ranker.load(tmp_path)


def test_no_forum_rules(sample_rows, documents):
    comments = list({link.comment: link for link in sample_rows[0]}.values())[:9]
    rows = [link.model_copy(update={"forum": "small" if n else "tiny"}) for n, link in enumerate(comments)]
    weights = sorted(each.weight for each in balanced(examples_of(rows, documents, Ranker.load().lexicon)))
    assert weights == pytest.approx([0.75] * 8 + [3])


def test_a_ranker_from_nothing_learns(sample_rows, sample_unquoted, embedder):
    labels = Labels(sample_rows[0], sample_unquoted, sample_rows[1])
    embedded = embed_texts(labels.texts(), embedder)
    corpus = trained(labels, embedded, untrained_ranker(labels, embedded, embedder, 0, members=1), "nothing")
    scored = zip(corpus.five_way_scores(labels.five_way), labels.five_way, strict=True)
    assert np.mean([scores.argmax() == row.answer for scores, row in scored]) > 0.5
    found = corpus.shortlists(labels.quoted)
    guessing = np.mean([1 / len(each.sentences) for each in found])
    right = [
        each.sentences[0][0] in range(*row.quoted_span)
        for each, row in zip(found, labels.quoted, strict=True)
    ]
    assert np.mean(right) > guessing + 0.15
    with pytest.raises(UserError, match="needs unquoted links"):
        PairTask(TrainPairsConfig(start="nothing")).prepare(None, None)


def test_unquoted_labels_move_the_scope_and_quoted_ones_leave_it(
    sample_rows, sample_unquoted, documents, embedder
):
    embedded = embed_texts(documents, embedder)
    start, nothing = Ranker.load(), [row for row in sample_unquoted if row.scope == "none"]

    def chance_of_none(ranker):
        return np.mean([each.scopes[2] for each in listed(nothing, documents, ranker)])

    by_quotes, by_readers = (
        chance_of_none(trained(labels, embedded, start).ranker) - chance_of_none(start)
        for labels in (Labels(sample_rows[0], [], []), Labels([], nothing, []))
    )
    assert abs(by_quotes) < 0.02 < by_readers


def test_the_calibration_follows_the_dev_data(sample_unquoted, documents):
    rows, ranker = sample_unquoted * 10, Ranker.load()
    found = listed(sample_unquoted, documents, ranker) * 10
    after = calibrated(ranker, rows, found)
    assert (
        link_scores(rows, found, after)["calibration_error"]
        < link_scores(rows, found, ranker)["calibration_error"]
    )
    claimed = np.mean([after.predict(each).confidence for each in found])
    assert claimed == pytest.approx(link_scores(rows, found, after)["link_accuracy"], abs=0.04)

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from argray.errors import UserError
from argray.tasks.pairs.benchmarks.links import link_scores
from argray.tasks.pairs.benchmarks.marks import as_reply
from argray.tasks.pairs.linker import shortlists
from argray.tasks.pairs.ranker.documents import read_documents
from argray.tasks.pairs.ranker.fitting.calibrate import calibrated
from argray.tasks.pairs.ranker.fitting.fit import Labels, fit_ranker, untaught_ranker
from argray.tasks.pairs.ranker.fitting.fit_network import TorchOps
from argray.tasks.pairs.ranker.fitting.fit_perceptron import Case, fit_perceptron
from argray.tasks.pairs.ranker.fitting.lessons import balanced, lessons_of
from argray.tasks.pairs.ranker.judgement import PlattScaler, Shortlist
from argray.tasks.pairs.ranker.network import Layout, NumpyOps, forward
from argray.tasks.pairs.ranker.ranker import BUILTIN, Ranker


@pytest.fixture(scope="module")
def documents(sample_rows, embedder):
    return read_documents(Labels(sample_rows[0], [], sample_rows[1]).texts(), embedder, Ranker.load().rarity)


def listed(rows, documents, ranker):
    return [each for (each,) in shortlists([as_reply(row) for row in rows], documents, ranker)]


def test_the_built_in_model_is_small_and_has_a_card():
    assert sum(file.stat().st_size for file in BUILTIN.iterdir()) < 15e6
    assert (BUILTIN / "README.md").is_file()


def test_training_and_scoring_run_the_same_network(sample_rows, documents):
    ranker = Ranker.load()
    exchanges = [each.exchange for each in lessons_of(sample_rows[0][:9], documents, ranker.lexicon)]
    given = ranker.inputs(exchanges), Layout(exchanges)
    tensors = {name: torch.tensor(each) for name, each in ranker.members[0].items()}
    undropped = TorchOps()
    undropped.drop = NumpyOps().drop
    for plain, learnt in zip(
        forward(ranker.members[0], *given, NumpyOps()), forward(tensors, *given, undropped), strict=True
    ):
        np.testing.assert_allclose(plain, learnt, atol=1e-4)


def test_an_exchange_does_not_depend_on_those_beside_it(sample_rows, documents):
    links, ranker = sample_rows[0], Ranker.load()
    for link, together in zip(links, listed(links, documents, ranker), strict=True):
        (alone,) = listed([link], documents, ranker)
        for part in ("chances", "mains", "scopes"):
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
    verdict = replace(Ranker.load(), hit=PlattScaler(), calibration=PlattScaler()).verdict(shortlist)
    assert (
        verdict.passage,
        round(verdict.probability, 3),
        verdict.scope,
        round(verdict.confidence, 3),
    ) == expected


def test_a_stored_model_reads_its_signals_by_name(sample_rows, documents, tmp_path):
    links, ranker = sample_rows[0][:5], Ranker.load()
    members = [each | {"sentence.weight": each["sentence.weight"][::-1]} for each in ranker.members]
    scaling = {
        name: each[::-1] if name.startswith("sentences.") else each for name, each in ranker.scaling.items()
    }
    signals = ranker.signals | {"sentences": ranker.signals["sentences"][::-1]}
    replace(ranker, members=members, scaling=scaling, signals=signals).save(tmp_path)
    for one, other in zip(
        *(listed(links, documents, each) for each in (ranker, Ranker.load(tmp_path))), strict=True
    ):
        np.testing.assert_allclose(one.chances, other.chances, atol=1e-5)

    stated = json.loads((tmp_path / "ranker.json").read_text())
    stated["signals"]["cells"][0] = "sentence.irony"
    (tmp_path / "ranker.json").write_text(json.dumps(stated))
    with pytest.raises(UserError, match=r"'sentence\.irony', which needs a newer argray"):
        Ranker.load(tmp_path)


def test_no_forum_rules(sample_rows, documents):
    comments = list({link.comment: link for link in sample_rows[0]}.values())[:9]
    rows = [link.model_copy(update={"forum": "small" if n else "tiny"}) for n, link in enumerate(comments)]
    weights = sorted(each.weight for each in balanced(lessons_of(rows, documents, Ranker.load().lexicon)))
    assert weights == pytest.approx([0.75] * 8 + [3])


def test_a_perceptron_learns_which_signal_marks_the_right_candidate():
    drawn = np.random.default_rng(0).normal(size=(1100, 4, 3)).astype(np.float32)
    cases = [Case(rows, rows[:, 1] == rows[:, 1].max()) for rows in drawn]
    network = fit_perceptron(cases[:1000], seed=0)
    assert np.mean([case.right[network(case.rows).argmax()] for case in cases[1000:]]) > 0.9


def test_a_ranker_from_nothing_learns(sample_rows, sample_unquoted, embedder):
    labels = Labels(sample_rows[0], sample_unquoted, sample_rows[1])
    blank = untaught_ranker(labels, embedder)
    documents = read_documents(labels.texts(), embedder, blank.rarity)
    ranker = fit_ranker(labels, documents, blank, seed=0)
    found = listed(labels.quoted, documents, ranker)
    guessing = np.mean([1 / len(each.sentences) for each in found])
    right = [
        each.sentences[0][0] in range(*row.quoted_span)
        for each, row in zip(found, labels.quoted, strict=True)
    ]
    assert np.mean(right) > guessing + 0.15
    with pytest.raises(UserError, match="needs unquoted links"):
        untaught_ranker(labels._replace(unquoted=[]), embedder)


def test_unquoted_labels_move_the_scope_and_quoted_ones_leave_it(sample_rows, sample_unquoted, documents):
    start, nothing = Ranker.load(), [row for row in sample_unquoted if row.scope == "none"]

    def chance_of_none(ranker):
        return np.mean([each.scopes[2] for each in listed(nothing, documents, ranker)])

    by_quotes, by_readers = (
        chance_of_none(fit_ranker(labels, documents, start, seed=0)) - chance_of_none(start)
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
    claimed = np.mean([after.verdict(each).confidence for each in found])
    assert claimed == pytest.approx(link_scores(rows, found, after)["link_accuracy"], abs=0.04)

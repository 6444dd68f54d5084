import numpy as np
import pytest
import torch

from argray.tasks.valnov.data.examples import synthetic_rows, weighted
from argray.tasks.valnov.data.reading import Row
from argray.tasks.valnov.networks.heads import comparison_loss


def row(premise, conclusion, *labels, topic="pets"):
    return Row("1", topic, premise, (conclusion,), labels)


def test_synthetic_rows_borrow_within_a_topic_and_negate_only_plain_statements():
    rows = [
        row("cats", "Cats are calm", 1, -1),
        row("cats", "Cats are fish", -1, -1),
        row("dogs", "Dogs are never calm", 1, 1),
        row("trams", "Trams run", 1, 1, topic="transport"),
    ]
    assert [(each.premise, *each.conclusions, each.labels) for each in synthetic_rows(rows, 0.5)] == [
        ("cats", "Dogs are never calm", (-1, 1)),
        ("cats", "Cats are not calm", (-1, -1)),
        ("dogs", "Cats are calm", (-1, 1)),
    ]


def test_weights_even_out_the_classes_and_leave_out_borderline_labels():
    rows = [row("p", "c", 1, -1)] * 3 + [row("p", "c", -1, 1), row("p", "c", 0, 1)]
    weights = np.array([each.weights for each in weighted(rows, 1, 6)])
    assert weights[:, 0] == pytest.approx([1, 1, 1, 3, 0])
    assert weights[:, 1].sum() == pytest.approx(6)
    assert weights[4, 1] > 0


def test_the_three_outcomes_of_a_comparison_are_a_symmetric_distribution():
    differences, margin = torch.linspace(-30, 30, 13), torch.tensor(0.7)
    first, tie, second = ((-comparison_loss(differences, torch.tensor(n), margin)).exp() for n in (-1, 0, 1))
    torch.testing.assert_close(first + tie + second, torch.ones(13))
    torch.testing.assert_close(first, second.flip(0))
    assert second[-1] > 0.99

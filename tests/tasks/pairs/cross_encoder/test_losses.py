import math

import pytest
import torch

from argray.tasks.pairs.cross_encoder import losses


def by_double_loop(vectors, labels, temperature):
    def similarity(i, k):
        return math.exp(torch.cosine_similarity(vectors[i], vectors[k], dim=0).item() / temperature)

    total = 0
    for i in range(len(labels)):
        others = [k for k in range(len(labels)) if k != i]
        alike = [j for j in others if labels[j] == labels[i]]
        for j in alike:
            total -= math.log(similarity(i, j) / sum(similarity(i, k) for k in others)) / len(alike)
    return total / len(labels)


@pytest.mark.parametrize("labels", [[1, 0, 0, 1, 0, 0], [1, 0, 0, 0], [1, 0], [1], [0, 0, 0]])
def test_the_contrastive_loss_equals_its_double_loop(labels):
    vectors = torch.randn(len(labels), 8, generator=torch.Generator().manual_seed(0)).requires_grad_()
    loss = losses.contrastive(vectors, torch.tensor(labels).bool(), 0.05)
    assert loss.item() == pytest.approx(by_double_loop(vectors, labels, 0.05), abs=1e-4)
    assert torch.autograd.grad(loss, vectors)[0].isfinite().all()


def test_uncertainty_weighting_is_the_papers_formula():
    found = losses.by_uncertainty(torch.tensor([3.0, 5.0]), torch.tensor([2.0, 0.25]).log())
    assert found.item() == pytest.approx(3 / (2 * 2**2) + 5 / (2 * 0.25**2) + math.log(2 * 0.25))


def test_the_listwise_loss_counts_every_right_candidate():
    scores, right = torch.tensor([1.0, 2, 1, 1, 3]).log(), torch.tensor([True, True, False, True, False])
    assert losses.listwise(scores, right, [3, 2]).item() == pytest.approx(-math.log(3 / 4 * 1 / 4) / 2)

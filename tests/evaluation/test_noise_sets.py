import numpy as np
import pytest

from argray.evaluation.noise_sets import measure_conditions


class Accuracy:
    @staticmethod
    def groups():
        return [str(row // 2) for row in range(40)]

    @staticmethod
    def statistic(marks):
        return {"accuracy": marks.mean()}


def test_the_drop_is_paired_and_each_model_has_its_own():
    clean = np.arange(40) / 80
    marks, rival = {"clean": clean + 0.1, "swap@1": clean}, {"clean": clean + 0.5, "swap@1": clean + 0.2}
    found = measure_conditions(Accuracy, marks, rival, seed=0)
    assert "drop" not in found["clean"]
    noisy = found["swap@1"]
    assert [noisy["drop"]["accuracy"][key] for key in ("low", "value", "high")] == pytest.approx([0.1] * 3)
    assert noisy["metrics"]["accuracy"]["high"] - noisy["metrics"]["accuracy"]["low"] > 0.05
    assert noisy["against"]["drop"]["accuracy"]["value"] == pytest.approx(0.3)
    assert noisy["against"]["difference"]["accuracy"]["value"] == pytest.approx(-0.2)

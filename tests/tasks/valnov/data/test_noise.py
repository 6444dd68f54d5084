import pytest
from upath import UPath

import argray
from argray.evaluation.noise_settings import NOISES, Condition
from argray.files import SAMPLE
from argray.tasks.valnov.data.noise import ValnovNoiser
from argray.tasks.valnov.data.reading import Row, read_file

PREMISE = 'Shops gain trade; streets get "quiet",\nand the air clears.'
CONCLUSIONS = ("Cars should leave the centre.", "Cycling is good for people.")


@pytest.mark.parametrize("kind", [kind for kind in NOISES if kind not in ValnovNoiser.skipped])
@pytest.mark.parametrize("conclusions", [CONCLUSIONS[:1], CONCLUSIONS], ids=["task A", "task B"])
def test_a_noisy_set_keeps_topics_and_labels_and_reads_back(tmp_path, kind, conclusions):
    rows = [Row(str(id), "Ban cars, now!", PREMISE, conclusions, (id % 3 - 1, 1)) for id in range(1, 9)]
    noisy, changed = ValnovNoiser().test_set(rows, Condition(kind, 0.8), seed=0)
    (tmp_path / "set.csv").write_bytes(ValnovNoiser().file(noisy))
    assert read_file(UPath(tmp_path / "set.csv")) == noisy
    assert [(row.topic, row.labels) for row in noisy] == [(row.topic, row.labels) for row in rows]
    assert changed > 0.1 and any(row.premise != PREMISE for row in noisy)
    assert any(row.conclusions != conclusions for row in noisy) == (kind != "off-topic")


@pytest.mark.slow
def test_robustness_of_a_valnov_model(ray_cluster, trained, tiny_bert, tmp_path):
    _, model = trained(preset="tiny", encoder=tiny_bert)
    noise = ["no-context", "off-topic@0.5"]
    result = argray.robustness(model, SAMPLE / "valnov-dev.csv", noise=noise, workers=1, out=tmp_path)
    assert result["skipped"] == {"no-context": "A ValNov row has no context."}
    assert list(result["conditions"]["off-topic@0.5"]["drop"]) == ["valnov_f1", "validity_f1", "novelty_f1"]
    assert len(read_file(UPath(tmp_path / "noisy" / "off-topic@0.5.csv"))) == result["n"]


def test_a_noisy_set_holds_no_formula_and_is_scored_as_its_texts(tmp_path):
    row = Row("1", "@SUM(1)", "=1+1", ("-2+3 is no number",), (-1, 1))
    (tmp_path / "set.csv").write_bytes(ValnovNoiser().file([row]))
    (back,) = read_file(UPath(tmp_path / "set.csv"))
    assert [text[0] for text in (back.topic, back.premise, *back.conclusions)] == ["'"] * 3
    assert (back.arguments, back.group, back.labels) == (row.arguments, row.group, row.labels)

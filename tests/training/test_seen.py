import os
from pathlib import Path

import pytest

import argray
from argray.config import EvaluateConfig
from argray.evaluation.data_files import read_benchmark
from argray.files import locate
from argray.runtime.predictions import models_and_data
from argray.tasks.pairs.data.noise import LinksNoiser
from argray.tasks.pairs.data.stances import StanceRow, read_rows
from argray.training.seen import Seen, overlap, seen_by, seen_by_builtin
from argray.training.split import split_rows
from recipes.labels.join import read_labels
from recipes.valnov.data import written_rows

DATA = Path(os.environ.get("ARGRAY_TEST_DATA", "../shared/data"))


def rows(threads, text):
    return [StanceRow(id="1", thread=name, quotation=f"{text} {name}", reply="I agree.") for name in threads]


def test_a_number_names_a_seen_thread_only_in_the_same_corpus():
    own, other = "Trams should be free in town", "Cats are cleverer than dogs"
    record = Seen.from_json(Seen.of("thread", rows(["1", "2", "trams"], own), rows("3", own)).to_json())
    assert overlap([record], rows("14", own) + rows("23", other)) == ({"1", "2"}, {"3"})
    assert overlap([record], rows(["1", "2", "3", "trams"], other)) == ({"trams"}, set())


def test_the_built_in_models_know_their_threads_and_take_no_other_for_one():
    labelled = {label["thread"] for label in read_labels() if label["forum"] not in ("aita", "politics")}
    strangers = ["1", "t3_p10", "t3_1", "post"]
    for task in ("pairs", "stance"):
        assert overlap(seen_by_builtin(task), rows([*labelled, *strangers], "A" * 30))[0] == labelled
    written = written_rows(slice(3))
    assert overlap(seen_by_builtin("valnov"), written)[0] == {row.group for row in written}
    adapted = seen_by(Path(__file__).parents[1] / "releases/v2/pairs", "pairs")
    assert overlap(adapted, rows(["iac-10020"], ""))[0] == {"iac-10020"}


@pytest.mark.skipif(not DATA.is_dir(), reason="there is no real data")
def test_real_dev_sets_lose_no_row_and_training_sets_lose_all():
    for file in [*DATA.glob("*/*dev.jsonl.gz"), DATA / "unquoted" / "annotators.jsonl.gz"]:
        assert not overlap(seen_by_builtin("stance"), read_benchmark(str(file)).rows)[0], file
    for name in ("4forums", "masks"):
        trained = read_rows(locate(DATA / "stance" / f"{name}-train.jsonl.gz"))
        assert overlap(seen_by_builtin("stance"), trained)[0] == {row.thread for row in trained}


def test_dev_data_shares_no_thread_with_training_or_the_starting_model():
    def dev(train, given):
        split = split_rows(rows(train, ""), rows(given, ""), "thread", [Seen.of("thread", rows("xy", ""))])
        assert not {row.thread for row in split.train} & {row.thread for row in split.dev}
        return [row.thread for row in split.dev], split.left_out, any("flatters" in n for n in split.notes)

    assert dev("ab", "acx") == (["c"], 2, False)
    assert dev("xay", "") == (["a"], 0, False)
    assert dev("xa", "a") == (["a"], 1, False)
    assert dev("ab", "x") == (["x"], 0, True)


def test_evaluate_leaves_out_the_rows_of_trained_threads(sample_rows, tmp_path, capsys):
    fresh, file = sample_rows[0][:3], tmp_path / "links.jsonl"
    trained = [row.model_copy(update={"thread": "iac-10020"}) for row in sample_rows[0][3:5]]
    file.write_bytes(LinksNoiser().file([*trained, *fresh]))
    trial = models_and_data(EvaluateConfig.parse({"model": "builtin", "data": file}))
    assert trial.benchmark.rows == list(fresh) and "Left out 2 row(s) of 1 thread" in capsys.readouterr().err
    assert trial.overlap == {"left_out": {"rows": 2, "groups": 1, "unit": "thread"}, "warnings": []}
    file.write_bytes(LinksNoiser().file(trained))
    with pytest.raises(argray.UserError, match="all 2 rows are from threads that the model was trained on"):
        argray.evaluate("builtin", file, out=tmp_path / "out")

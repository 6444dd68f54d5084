import json

import pandas as pd
import pytest

import argray
from argray.ace.settings import MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.corpus.language import language_of
from argray.tasks.pairs.language import language_warnings
from argray.tasks.pairs.model import PairModel

DANISH = "Ulven hører hjemme i Danmark, og landmændene må lære at hegne deres får ordentligt ind."
ENGLISH = "The wolf belongs here, and farmers should learn to fence their sheep in properly."


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([DANISH] * 3 + [ENGLISH] * 2, "da"),
        ([DANISH] * 2 + [ENGLISH] * 3, "en"),
        (["免费公交比收车费更省钱。司机也不用再和乘客吵架。"] * 2, "zh"),
        (["मुफ़्त बसें किराया वसूलने से सस्ती पड़ेंगी। चालक यात्रियों से झगड़ना भी छोड़ देंगे।"], "hi"),
        (["Free buses cost less than collecting fares, says every transport study."] * 3, "en"),
        (["NTA", "lol ok", "https://example.org/ulven-hoerer-hjemme-i-danmark-og-saa-videre"] * 50, None),
        ([], None),
    ],
)
def test_the_language_is_that_of_most_of_the_text(texts, language):
    assert language_of(texts) == language


def test_only_a_model_that_is_known_to_be_english_is_warned_of(tmp_path):
    for name in (None, "builtin-fast"):
        assert "--pairs builtin-multilingual" in language_warnings("da", PairModel.at(name))[0]
        assert not language_warnings("en", PairModel.at(name)) + language_warnings(None, PairModel.at(name))
    own = PairModel.at(None, EmbedderSettings(embedder=MULTILINGUAL_EMBEDDER))
    for model in (PairModel.at("builtin-multilingual"), PairModel.at(tmp_path), own):
        assert not language_warnings("da", model)
        assert "validity and novelty" in language_warnings("da", model, valnov=True)[0]


def write_thread(path, text):
    rows = [
        {"id": f"{path.stem}{n}", "parent_id": f"{path.stem}0" if n else None, "text": f"{n}: {text}"}
        for n in range(3)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_user_who_names_the_english_model_is_warned(dry_run, tmp_path, capsys):
    danish = write_thread(tmp_path / "ulv.jsonl", DANISH)
    summary = argray.score(danish, out=tmp_path / "out", pairs="builtin", dry_run=dry_run)
    (warning,) = summary["warnings"]
    assert summary["language"] == "da" and "--pairs builtin-multilingual" in warning
    assert capsys.readouterr().err.count(warning) == 1
    if not dry_run:
        with pytest.raises(argray.UserError, match=r"other languages has changed\. Add --redo"):
            argray.score(danish, out=tmp_path / "out")


@pytest.mark.slow
def test_each_thread_is_scored_by_the_model_that_reads_it(tmp_path):
    files = {"builtin": write_thread(tmp_path / "wolf.jsonl", ENGLISH)}
    files["builtin-multilingual"] = write_thread(tmp_path / "ulv.jsonl", DANISH)
    argray.score(files["builtin"], out=(out := tmp_path / "out"), index=True)
    summary = argray.score(list(files.values()), out=out)
    assert summary["pair_models"] == dict.fromkeys(files, 2) and not summary["warnings"]
    assert summary["provenance"]["models"]["pairs_multilingual"]["revision"]
    languages = pd.read_parquet(out / "messages").groupby("thread_id").thread_language.unique()
    assert languages.map(list).to_dict() == {"ulv0": ["da"], "wolf0": ["en"]}
    links = pd.read_parquet(out / "links").set_index("id")
    for name, file in files.items():
        argray.score(file, out=tmp_path / name, pairs=name)
        alone = pd.read_parquet(tmp_path / name / "links").set_index("id")
        pd.testing.assert_frame_equal(links.loc[alone.index], alone, atol=1e-4)
    assert argray.score(list(files.values()), out=out)["stage_seconds"] == {}

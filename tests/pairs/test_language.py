import json

import pytest

import argray
from argray.ace.settings import MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.corpus.messages import Message
from argray.pairs.language import language_of, language_warnings
from argray.pairs.loading import PairModel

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
    assert (
        language_of([Message("c", "t", None, "comment", None, None, "", text, ()) for text in texts])
        == language
    )


def test_only_a_model_that_is_known_to_be_english_is_warned_of(tmp_path):
    for name in (None, "builtin-fast", "builtin-1"):
        assert "--pairs builtin-multilingual" in language_warnings("da", PairModel.at(name))[0]
        assert not language_warnings("en", PairModel.at(name)) + language_warnings(None, PairModel.at(name))
    own = PairModel.at(None, EmbedderSettings(embedder=MULTILINGUAL_EMBEDDER))
    for model in (PairModel.at("builtin-multilingual"), PairModel.at(tmp_path), own):
        assert not language_warnings("da", model)
        assert "validity and novelty" in language_warnings("da", model, valnov=True)[0]


@pytest.mark.parametrize("dry_run", [False, True])
def test_score_names_the_flag(dry_run, tmp_path, capsys):
    rows = [{"id": f"m{n}", "parent_id": "m0" if n else None, "text": f"{n}: {DANISH}"} for n in range(3)]
    (tmp_path / "ulv.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    summary = argray.score(tmp_path / "ulv.jsonl", out=tmp_path / "out", dry_run=dry_run)
    (warning,) = summary["warnings"]
    assert summary["language"] == "da" and "--pairs builtin-multilingual" in warning
    assert capsys.readouterr().err.count(warning) == 1

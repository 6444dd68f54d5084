from pathlib import Path

import pytest

from argray.ace.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from argray.errors import UserError
from argray.models.builtins import pinned_revision
from argray.models.checkpoint import find_checkpoint, fingerprint, hub_revision
from argray.models.hardware import precision_used
from argray.models.settings import InferenceSettings

TINY = Path(__file__).parents[1] / "releases" / "v1" / "encoder"


def test_the_pinned_embedder_is_the_first_releases():
    assert pinned_revision(MULTILINGUAL_EMBEDDER) and not pinned_revision("another/model")
    assert hub_revision(DEFAULT_EMBEDDER) == pinned_revision(DEFAULT_EMBEDDER)
    assert fingerprint(DEFAULT_EMBEDDER) in (TINY.parent / "scored" / "run.json").read_text()
    assert hub_revision(TINY) is None


@pytest.mark.parametrize(("online", "has_main"), [(True, True), (False, True), (False, False)])
def test_another_cached_commit_is_never_used(online, has_main, tmp_path, monkeypatch):
    for name in ("pinned", "main"):
        (tmp_path / name).mkdir()
        for file in ("config.json", "model.safetensors"):
            (tmp_path / name / file).touch()

    def download(name, revision, allow_patterns):
        if not online:
            raise ConnectionError("no network")
        return tmp_path / ("pinned" if revision == pinned_revision(name) else "main")

    def cached(name, file, revision):
        return str(tmp_path / "main" / file) if has_main and revision is None else None

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", cached)
    if online:
        assert hub_revision(DEFAULT_EMBEDDER) == "pinned"
    else:
        with pytest.raises(UserError, match="no network"):
            find_checkpoint(DEFAULT_EMBEDDER)


def test_the_precision_is_that_of_the_workers():
    auto, plain = InferenceSettings(), InferenceSettings(precision="fp32")
    asked = [auto.granted(1, 0), auto.granted(1, 1), plain.granted(1, 1), plain]
    assert [*map(precision_used, asked)] == ["int8", "fp16", "fp32", "fp32"]

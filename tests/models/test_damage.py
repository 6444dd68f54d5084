"""Damaged weights are refused, and damaged caches are made again."""

import hashlib
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from argray.ace.settings import EmbedderSettings
from argray.errors import UserError
from argray.models import checkpoint
from argray.models.builtins import BUILTINS, pinned_revision
from argray.models.cache import cached
from argray.models.conversions import derived
from argray.models.encoder import Encoder
from argray.models.folder import read_manifest
from argray.models.settings import InferenceSettings
from argray.models.weights import CHECKSUMS, check_weights, load_arrays
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import map_here
from argray.training.seen import seen_by
from scripts.record_checksums import recorded
from tests.damage import each_harm, zero

TINY = Path(__file__).parents[1] / "releases" / "v1" / "encoder"
PLAIN = InferenceSettings(precision="fp32", device="cpu")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(checkpoint, "_read_here", {})
    monkeypatch.setattr(checkpoint, "_read_by_driver", {})


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(TINY, tmp_path / "copy")


def test_a_checkpoint_with_no_tokenizer_is_refused(copy):
    for file in [*copy.glob("tokenizer.json"), *copy.glob("vocab.*")]:
        file.unlink()
    with pytest.raises(UserError, match="copy has no tokenizer"):
        Encoder(copy, "mean", PLAIN)
    (copy / "tokenizer_config.json").unlink()
    with pytest.raises(UserError, match="copy has no tokenizer"):
        Encoder(copy, "mean", PLAIN)


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (np.inf, "infinity"), (0, "is zeroed")])
def test_a_checkpoint_with_impossible_weights_is_refused(copy, value, message):
    weights = load_file(copy / "model.safetensors")
    max(weights.values(), key=np.size).reshape(-1)[301:601] = value
    save_file(weights, copy / "model.safetensors")
    with pytest.raises(UserError, match=rf"model\.safetensors is damaged.*{message}"):
        Encoder(copy, "mean", PLAIN)


def test_padding_rows_and_pruning_are_no_damage():
    padded, heads, sparse = np.random.default_rng(0).normal(0, 0.05, (3, 400, 400))
    padded[1], heads[:, 100:300], sparse[sparse < 0.1], sparse[7] = 0, 0, 0, 0
    for matrix in (padded, heads, sparse, np.eye(400), np.zeros((400, 400))):
        check_weights(matrix, "weight", "file")


def test_own_arrays_that_hold_nan_are_refused(tmp_path):
    save_file({"scale": np.array([1, np.nan])}, tmp_path / "ranker.safetensors")
    with pytest.raises(UserError, match="scale holds NaN"):
        load_arrays(tmp_path / "ranker.safetensors")


def test_every_built_in_model_describes_itself():
    folders = list(BUILTINS.glob("*/builtin*"))
    assert len(folders) == 8
    for folder in folders:
        manifest = read_manifest(folder, folder.parent.name)
        assert recorded(folder).items() <= manifest.items(), "run python -m scripts.record_checksums"
        assert manifest["base"]["revision"] == pinned_revision(manifest["base"]["checkpoint"])
        assert (folder / "README.md").is_file() and seen_by(folder, manifest["task"])


@each_harm
@pytest.mark.parametrize("name", ["ranker.json", "ranker.safetensors"])
def test_a_damaged_built_in_file_is_named(harm, name, tmp_path, monkeypatch):
    harm(shutil.copytree(BUILTINS / "pairs/builtin", tmp_path / "pairs/builtin") / name)
    for module in ("folder", "loader"):
        monkeypatch.setattr(f"argray.models.{module}.BUILTINS", tmp_path)
    with pytest.raises(UserError, match=f"{name} is (damaged|missing).*. Install argray again"):
        PairModel.at("builtin").files()


@each_harm
@pytest.mark.parametrize("name", ["model.onnx", CHECKSUMS])
def test_a_damaged_conversion_is_made_again(harm, name):
    made = []

    def convert():
        return derived(TINY, "int8", lambda draft: made.append((draft / "model.onnx").write_text("graph")))

    convert()
    harm(convert() / name)
    assert ((convert() / "model.onnx").read_text(), len(made)) == ("graph", 2)


@each_harm
def test_damaged_prepared_data_is_made_again(harm, tmp_path):
    assert cached(tmp_path, "key", lambda: b"first" * 9999) == cached(tmp_path, "key", bytes)
    harm(next(tmp_path.glob("*/*.pickle")))
    assert cached(tmp_path, "key", lambda: "second") == "second"


@each_harm
def test_damaged_vectors_are_embedded_again(harm, tmp_path):
    texts = [f"the {'a ' * (number % 20)} {number}" for number in range(300)]
    embedder = SharedEmbedder(EmbedderSettings(embedder=TINY), PLAIN, map_here, tmp_path)
    expected = embedder(texts)
    harm(embedder.file / "cache.db")
    np.testing.assert_allclose(embedder(texts), expected, atol=1e-3)


class Hub:
    """It has two commits of one model, and this machine has cached the one that `main` names."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.main, self.online = folder, "a" * 40, True
        monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", self.cached)
        monkeypatch.setattr("huggingface_hub.snapshot_download", self.snapshot)
        monkeypatch.setattr("huggingface_hub.hf_hub_download", self.file)

    def cached(self, name, file, revision):
        return str(self.folder / (revision or self.main) / file)

    def file(self, name, file, revision, **options):
        if not self.online:
            raise ConnectionError("no network")
        content = f"{file} of {revision}".encode()
        (blob := self.folder / hashlib.sha256(content).hexdigest()).write_bytes(content)
        (self.folder / revision).mkdir(exist_ok=True)
        (self.folder / revision / file).unlink(missing_ok=True)
        (self.folder / revision / file).symlink_to(blob)

    def snapshot(self, name, revision, allow_patterns):
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            self.file(name, file, revision or self.main)
        return self.folder / (revision or self.main)


def test_a_worker_reads_the_drivers_commit_or_none(tmp_path, monkeypatch):
    hub, first = Hub(tmp_path, monkeypatch), checkpoint.hub_revision("some/model")
    sent = pickle.dumps(InferenceSettings())
    checkpoint._read_here.clear()  # as in another process, on a node that has a later commit
    shutil.rmtree(tmp_path / first)
    hub.main = "b" * 40
    assert checkpoint.hub_revision("some/model") == hub.main
    pickle.loads(sent)
    hub.online = False
    with pytest.raises(UserError, match="no network"):
        checkpoint.hub_revision("some/model")
    hub.online = True
    assert checkpoint.hub_revision("some/model") == first


def test_a_damaged_download_is_fetched_again(tmp_path, monkeypatch):
    hub, weights = Hub(tmp_path, monkeypatch), checkpoint.find_checkpoint("some/model") / "model.safetensors"
    whole = weights.read_bytes()
    zero(weights)
    hub.online = False
    with pytest.raises(UserError, match=r"model\.safetensors is damaged"):
        checkpoint.find_checkpoint("some/model")
    hub.online = True
    checkpoint.find_checkpoint("some/model")
    assert weights.read_bytes() == whole

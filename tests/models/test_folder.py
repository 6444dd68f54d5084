import json
import shutil
from pathlib import Path

import pytest

from argray.errors import UserError
from argray.files import FORMAT_VERSION, locate
from argray.models.folder import copy_model, open_model, read_manifest
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.seen import seen_by
from tests.damage import each_harm
from tests.training.toy import ToyConfig, ToyTask


@pytest.fixture
def model(tmp_path):
    task = ToyTask(ToyConfig(epochs=1))
    trainer = Trainer(task, task.prepare(map_here, None))
    trainer.fit()
    export_model(trainer, task.inventory(), locate(tmp_path / "run" / "model"))
    return tmp_path / "run" / "model"


def test_a_model_describes_itself(model):
    manifest = read_manifest(model, "toy")
    assert (manifest["format_version"], manifest["threshold"]) == (FORMAT_VERSION, 0.5)
    assert f"| score | {manifest['dev_scores']['score']:.4f} |" in (model / "README.md").read_text()
    assert [path.name for path in model.parent.iterdir()] == ["model"]


def test_a_model_knows_the_threads_that_it_was_made_from_and_names_none(model):
    (record,) = seen_by(model, "toy")
    assert record.among("aabcde", []) == ({"a", "b"}, {"c"})
    assert '"b"' not in (model / "argray.json").read_text()
    assert not seen_by(Path(__file__).parents[1] / "releases/v1/pairs", "pairs")


def test_a_model_in_an_object_store_is_fetched(model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    copy_model(locate(model), locate("memory://bucket/toy"))
    local, _ = open_model("memory://bucket/toy")
    assert (local / "weights.txt").read_text() == (model / "weights.txt").read_text()


def test_a_copy_mends_a_broken_model_and_harms_no_whole_one(model, tmp_path):
    target = locate(tmp_path / "best")
    copy_model(locate(model), target)
    (target / "weights.txt").unlink()
    copy_model(locate(model), target)
    (target / "notes.txt").write_text("mine")
    copy_model(locate(model), target)
    with pytest.raises(UserError, match="is not a model folder"):
        copy_model(locate(tmp_path / "gone"), target)
    assert read_manifest(target) == read_manifest(model)
    assert (target / "notes.txt").read_text() == "mine"


def test_the_wrong_folder_or_task_is_named(model):
    with pytest.raises(UserError, match="Did you mean"):
        read_manifest(model.parent)
    with pytest.raises(UserError, match="holds a toy model"):
        read_manifest(model, "pairs")


def test_a_file_cut_short_is_named(model):
    (model / "weights.txt").write_text("")
    with pytest.raises(UserError, match=r"weights\.txt is missing or"):
        read_manifest(model)


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 99}, "Upgrade"), ({"files": {"../x": 1}}, "outside")]
)
def test_a_later_or_unsafe_manifest_is_refused(model, change, message):
    (model / "argray.json").write_text(json.dumps(read_manifest(model) | change))
    with pytest.raises(UserError, match=message):
        read_manifest(model)


@each_harm
@pytest.mark.parametrize("name", ["weights.txt", "argray.json"])
def test_a_damaged_file_is_named_and_its_cached_copy_is_fetched_again(
    model, harm, name, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    copy_model(locate(model), remote := locate(f"memory://bucket/{tmp_path.name}"))
    harm(open_model(remote)[0] / name)
    local, _ = open_model(remote)
    assert (local / name).read_bytes() == (model / name).read_bytes()
    shutil.rmtree(local)
    for folder in (model, remote):
        harm(folder / name)
        with pytest.raises(UserError, match=f"{name}.* Copy the model again"):
            open_model(folder)


@each_harm
@pytest.mark.parametrize("stored", ["v1/pairs", "v2/stance"])
def test_an_earlier_formats_model_is_checked_by_its_one_hash(harm, stored, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "releases" / stored, tmp_path / "model")
    name = max(files := read_manifest(folder)["files"], key=files.get)
    harm(folder / name)
    with pytest.raises(UserError, match=f"{name}.* Copy the model again"):
        read_manifest(folder)

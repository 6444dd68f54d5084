import atexit
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("RAY_ADDRESS", None)
os.environ.pop("ARGRAY_SALT", None)


def _use_own_cache():
    """Prepared data must come from this code. Downloads and exported models are kept between runs."""
    users = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    own = Path(tempfile.mkdtemp(prefix="argray-tests-"))
    atexit.register(shutil.rmtree, own, ignore_errors=True)
    (users / "argray" / "models").mkdir(parents=True, exist_ok=True)
    (own / "argray").mkdir()
    (own / "argray" / "models").symlink_to(users / "argray" / "models")
    os.environ.setdefault("HF_HOME", str(users / "huggingface"))
    os.environ.setdefault("PIP_CACHE_DIR", str(users / "pip"))
    os.environ["XDG_CACHE_HOME"] = str(own)
    os.environ["XDG_CONFIG_HOME"] = str(own / "config")  # the user's key stays out of the tests
    (own / "config" / "argray").mkdir(parents=True)
    (own / "config" / "argray" / "key").write_text("the key of every test")


_use_own_cache()
settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
# test_cluster.py runs these in a network of their own.
collect_ignore = [] if os.environ.get("ARGRAY_TEST_ISOLATED") else ["cluster"]


def pytest_collection_modifyitems(items):
    """The longest test starts first, and the others run beside it."""
    items.sort(key=lambda item: item.path.name != "test_cluster.py")


@pytest.fixture(scope="session")
def ray_cluster():
    """One embedded Ray for all tests: commands called from Python use it and leave it running."""
    from argray.runtime.cluster import cluster

    with cluster():
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("ARGRAY_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}: set ARGRAY_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def tiny_bert():
    return "google/bert_uncased_L-2_H-128_A-2"


@pytest.fixture(scope="session")
def sample_threads():
    return ROOT / "argray" / "sample" / "threads.jsonl"


@pytest.fixture(scope="session")
def forum(sample_threads, tmp_path_factory):
    """The sample many times over, under new ids: enough for a good many shards."""
    path = tmp_path_factory.mktemp("forum") / "forum.jsonl"
    with path.open("w") as file:
        for copy in range(40):
            for row in map(json.loads, sample_threads.read_text().splitlines()):
                ids = {name: f"{row[name]}x{copy}" for name in ("id", "link_id", "parent_id") if name in row}
                print(json.dumps(row | ids), file=file)
    return path


@pytest.fixture(scope="session")
def embedder():
    """The default embedder, on the tuned path."""
    from argray.ace.embed import Embedder
    from argray.ace.settings import EmbedderSettings
    from argray.models.settings import InferenceSettings

    return Embedder(EmbedderSettings(), InferenceSettings())


@pytest.fixture(scope="session")
def sample_rows():
    """The links and the five-way rows of the bundled sample."""
    from argray.tasks.pairs.data.reading import both_kinds, sample_links

    return both_kinds(list(sample_links()), seed=0)


@pytest.fixture(scope="session")
def sample_unquoted(sample_rows):
    """The sample's links as a reader's labels. Two in three are given other scopes, which are made up."""
    from argray.tasks.pairs.data.rows import SCOPES, Unquoted

    return [
        Unquoted(
            **link.model_dump(),
            scope=SCOPES[n % 3],
            target_spans=() if n % 3 else link.target_spans,
            main_span=(0, 1),
        )
        for n, link in enumerate(sample_rows[0])
    ]


@pytest.fixture(scope="session")
def pair_model(tmp_path_factory):
    """A folder with a tiny cross-encoder of pairs, trained on the bundled sample in this process."""
    from argray.files import cache_folder, locate
    from argray.tasks.pairs.settings import TrainPairsConfig
    from argray.tasks.pairs.task import PairTask
    from argray.training.cache import prepare_once
    from argray.training.export import export_model
    from argray.training.loop import Trainer
    from argray.training.mapper import map_here

    folder = tmp_path_factory.mktemp("pairs") / "model"
    task = PairTask(TrainPairsConfig.parse({"preset": "tiny", "reads": "pairs"}))
    trainer = Trainer(task, prepare_once(task, task.inventory(), map_here, cache_folder()))
    trainer.fit()
    export_model(trainer, task.inventory(), locate(folder))
    return folder


@pytest.fixture(scope="session")
def claim_readings():
    return {}


@pytest.fixture
def reading_once(monkeypatch, claim_readings):
    """The claim reader's real answers are remembered, for tests that index one corpus many times."""
    from argray.claims.reading.reader import ClaimReader

    def remembering(read):
        def remembered(reader, items):
            known = claim_readings.setdefault((read, reader.hash, reader.runtime.precision), {})
            if new := [item for item in items if item not in known]:
                known.update(zip(new, read(reader, new), strict=True))
            return np.array([known[item] for item in items]) if len(items) else read(reader, items)

        return remembered

    for name in ("grades", "relations", "counters"):
        monkeypatch.setattr(ClaimReader, name, remembering(getattr(ClaimReader, name)))

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("RAY_ADDRESS", None)

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def ray_cluster():
    """One embedded Ray for all tests: commands called from Python use it and leave it running."""
    from argray.pipelines.cluster import cluster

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

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def version():
    return "v1"


@pytest.fixture
def release(version, tmp_path, monkeypatch):
    """Work in a copy of what a release stored."""
    shutil.copytree(Path(__file__).with_name(version), tmp_path / version)
    monkeypatch.chdir(tmp_path / version)
    return tmp_path / version

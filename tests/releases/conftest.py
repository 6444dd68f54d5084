import shutil
from pathlib import Path

import pytest


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Work in a copy of what the first release stored."""
    shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1")
    monkeypatch.chdir(tmp_path / "v1")
    return tmp_path / "v1"

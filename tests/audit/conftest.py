import pytest

from tests.audit.corpus import write_scored


@pytest.fixture(scope="session")
def scored(tmp_path_factory):
    return write_scored(tmp_path_factory.mktemp("scored"))

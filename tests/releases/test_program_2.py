import pytest

from tests.releases import program_2


@pytest.mark.parametrize("version", ["v2"])
@pytest.mark.parametrize("part", program_2.PARTS)
def test_a_program_of_the_second_release_still_works(part, release, monkeypatch):
    for command in ("score", "index"):  # as for a user, whether or not another test has started Ray
        monkeypatch.setattr(f"argray.commands.{command}.has_cluster", lambda: False)
    part()

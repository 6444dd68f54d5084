import pytest

from tests.releases import program


@pytest.mark.parametrize(
    "part",
    [
        pytest.param(each, marks=[pytest.mark.slow] * (each != program.loaded_models))
        for each in program.PARTS
    ],
)
def test_a_program_of_the_first_release_still_works(part, release, ray_cluster):
    program.write_files()
    part()

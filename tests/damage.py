"""Three ways in which a stored file is lost."""

import pytest


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def zero(path):
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 4096] = bytes(len(content[middle : middle + 4096]))
    path.write_bytes(content)


def delete(path):
    path.unlink()


each_harm = pytest.mark.parametrize("harm", [cut, zero, delete])

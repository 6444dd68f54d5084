"""Each limit refuses by name in a process that may not have more than 2 GiB."""

import subprocess
import sys

import pytest
import zstandard

MIB = 1 << 20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from argray.cli import main
main(sys.argv[1:])
"""
RECORD = b'{"id": "a", "link_id": "t3_p", "parent_id": "t3_p", "body": "Hi."}\n'
HEADER = b"id,parent_id,text\n1,,Hi.\n"

# A start, and a mebibyte that is repeated to 3 GiB.
CASES = {
    "first line": (b'{"body": "', b"x" * MIB, "line 1: longer than the limit of 64 MiB"),
    "later line": (RECORD * 2000, b"x" * MIB, "line 2001: longer than the limit of 64 MiB"),
    "nothing but NUL": (b"", b"\0" * MIB, "line 1: longer than the limit of 64 MiB"),
    "table line": (HEADER, b"x" * MIB, "line 3: longer than the limit of 64 MiB"),
    "table row": (HEADER + b'2,1,"', (b"x" * 1023 + b"\n") * 1024, "line 3: a row over the limit of 64 MiB"),
    "document": (b"[\n", (b'"' + b"x" * 1020 + b'",\n') * 1024, "over the limit of 64 MiB"),
    "nesting": (RECORD + b"[" * 30 * MIB + b"\n", b"", "line 2: JSON nested deeper than the limit"),
    "closed nesting": (RECORD + b"[" * 5000 + b"]" * 5000, b"", "line 2: JSON nested deeper than the limit"),
    "nested document": (b'{"a":\n' * 5000 + b"1" + b"}" * 5000, b"", "JSON nested deeper than the limit"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("case", CASES)
def test_a_limit_refuses_under_a_memory_cap(tmp_path, case):
    start, repeated, message = CASES[case]
    (tmp_path / "big.zst").write_bytes(zstandard.compress(start) + zstandard.compress(repeated) * 3072)
    command = [sys.executable, "-c", CAPPED, "ingest", tmp_path / "big.zst", "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2, done.stderr
    assert "big.zst" in done.stderr
    assert message in done.stderr

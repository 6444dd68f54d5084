"""Bring each built-in model's manifest up to date with its files. Run this after fitting one again.

python -m scripts.record_checksums
"""

import json
from pathlib import Path
from typing import Any

from argray.files import digest_files, digest_value
from argray.models.builtins import BUILTINS
from argray.models.folder import CARD, MANIFEST, file_entries
from argray.tasks.pairs.light.model import FILE
from argray.tasks.pairs.model import FITTED_FILE
from argray.tasks.pairs.reader.cascade import LIGHT


def recorded(folder: Path) -> dict[str, Any]:
    """Return the manifest's entries that follow from the files. A fitted embedder is hashed apart."""
    files = sorted(file for file in folder.iterdir() if file.name not in (CARD, MANIFEST))
    own = digest_files(file for file in files if file.name != FITTED_FILE)
    reader = json.loads((folder / MANIFEST).read_bytes()).get("reader")
    if reader:  # the light stance model has a say in what it reads
        own = digest_value([own, reader, digest_files([LIGHT / FILE])])
    return {"hash": own} | file_entries(folder, files)


def main() -> None:
    for file in sorted(BUILTINS.glob(f"*/*/{MANIFEST}")):
        file.write_text(json.dumps(json.loads(file.read_bytes()) | recorded(file.parent), indent=2) + "\n")
        print(file)


if __name__ == "__main__":
    main()

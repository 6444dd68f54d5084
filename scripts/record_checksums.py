"""Record the checksums of the built-in weights.

Delete a folder's checksums.json before fitting its model again, and run this afterwards.

python -m scripts.record_checksums
"""

from pathlib import Path

from argray.models.weights import CHECKSUMS, write_checksums

PACKAGE = Path(__file__).parent.parent / "argray"
PATTERNS = ("*.safetensors", "ranker.json", "stance.json", "builtin*.json", "conclusion.json")


def builtin_files() -> dict[Path, list[Path]]:
    """The files of the built-in models, by folder."""
    files = sorted(file for pattern in PATTERNS for file in PACKAGE.rglob(pattern))
    return {file.parent: [other for other in files if other.parent == file.parent] for file in files}


def main() -> None:
    for folder, files in builtin_files().items():
        write_checksums(folder, files)
        print(folder / CHECKSUMS)


if __name__ == "__main__":
    main()

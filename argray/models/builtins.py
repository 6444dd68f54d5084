"""Where the built-in models are, and which hub commits they were fitted to."""

import json
from pathlib import Path

from argray.errors import UserError

BUILTINS = Path(__file__).resolve().with_name("builtin")
"""It holds the folder of each built-in model, as TASK/NAME."""
BUILTIN_NAME = "builtin"
MANIFEST = "argray.json"
REINSTALL = "Install argray again, with pip's --force-reinstall, or in a checkout restore the file with git."


def builtin_names(task: str = "*") -> list[str]:
    return sorted({file.parent.name for file in BUILTINS.glob(f"{task}/*/{MANIFEST}")})


def pinned_revision(checkpoint: str) -> str | None:
    """Return the hub commit of this checkpoint that a built-in model was fitted to, if any was."""
    for file in BUILTINS.glob(f"*/*/{MANIFEST}"):
        try:
            if (base := json.loads(file.read_bytes())["base"])["checkpoint"] == checkpoint:
                return base["revision"]
        except (ValueError, LookupError):
            raise UserError(f"{file} is damaged. {REINSTALL}") from None
    return None

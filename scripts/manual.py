"""MkDocs hooks: the README as the front page, the flags' reference, and the files that pages link to."""

import html
import re
from collections import defaultdict
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from argray.cli import help_for, value_name
from argray.config import COMMANDS
from argray.settings import Role, flag

ROOT = Path(__file__).parent.parent
_LINK = re.compile(r"(?<=\]\()(?![a-z]+:)[^)#]+")


def _cell(text: str) -> str:
    """Markdown leaves code as it stands, and takes a bar anywhere else for the cell's end."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [html.escape(part, quote=False).replace("|", "&#124;") for part in parts[::2]]
    return "`".join(parts)


def flags_page() -> str:
    lines = [
        "# Commands and flags\n",
        "`argray COMMAND --help` prints the same. Each flag is also a key of `--config FILE.yaml` and a "
        "keyword of the [Python function](python.md), with underscores for its hyphens.",
    ]
    for command, config in COMMANDS.items():
        rows = defaultdict(list)
        for name, field in config.model_fields.items():
            positional = config.has_role(name, Role.POSITIONAL)
            shown = name.upper() if positional else f"{flag(name)} {value_name(field) or ''}".strip()
            rows[positional].append(f"| `{shown}` | {_cell(help_for(field))} |")
        lines += [f"\n## argray {command}\n\n{config.__doc__}\n\n| Argument | Meaning |\n|---|---|"]
        lines += [*rows[True], *sorted(rows[False])]
    return "\n".join(lines)


def _place(source: Path) -> str:
    """In the site, of a file of the project."""
    if source == ROOT / "README.md":
        return "index.md"
    inside = source.is_relative_to(ROOT / "docs")
    return str(source.relative_to(ROOT / "docs") if inside else "project" / source.relative_to(ROOT))


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Links are written for a reader of the repository, so each is led to its file's place in the site."""
    waiting, seen = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], set()
    while waiting:
        if (source := waiting.pop()) in seen or not source.is_file():
            continue
        seen.add(source)
        if copied := files.get_file_from_path(place := _place(source)):
            files.remove(copied)
        content: str | bytes = source.read_bytes()
        if source.suffix == ".md":
            targets = {link: (source.parent / link).resolve() for link in _LINK.findall(source.read_text())}
            waiting += targets.values()
            content = source.read_text()
            for link, target in targets.items():
                led = "../" * place.count("/") + _place(target)
                content = re.sub(rf"(?<=\]\(){re.escape(link)}(?=[)#])", led, content)
        files.append(File.generated(config, place, content=content))
    files.append(File.generated(config, "flags.md", content=flags_page()))
    return files

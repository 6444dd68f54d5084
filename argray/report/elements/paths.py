"""Local paths as a page shows them. A page is sent to others, who need not learn its author's folders."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

_START = r"(?:file://|~[\w.-]*|\.\.)?/"
_WHOLE = re.compile(_START)
_FOLDERS_IN_TEXT = re.compile(rf"(?<![\w./:~<-]){_START}(?:[^/\s,]+/)+")


def _short(path: str) -> str:
    """Return a path's last part. Every training writes a `model`, so that keeps its run's name too."""
    parsed = PurePosixPath(path)
    is_model = parsed.name == "model" and parsed.parent.name not in ("", Path.home().name)
    return f"{parsed.parent.name}/model" if is_model else parsed.name


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from _paths([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _paths(part)
    elif isinstance(value, str) and _WHOLE.match(value):
        yield value


def without_folders(value: Any) -> Any:
    """Return a JSON value in which each local path has lost its folders."""
    if isinstance(value, Mapping):
        return {without_folders(name): without_folders(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_folders, value))
    if not isinstance(value, str):
        return value
    return _short(value) if _WHOLE.match(value) else _FOLDERS_IN_TEXT.sub("", value)


def sentences_without_folders(sentences: Sequence[str], settings: Any) -> list[str]:
    """Strip local folders from sentences. Paths with spaces are found through `settings`."""
    spaced = (path for path in _paths(settings) if re.search(r"[\s,]", path)) if sentences else ()
    folders = {f"{folder}/" for path in spaced for folder in (path, path.rpartition("/")[0]) if folder}
    for folder in sorted(folders, key=len, reverse=True):
        sentences = [sentence.replace(folder, "") for sentence in sentences]
    return [_FOLDERS_IN_TEXT.sub("", sentence) for sentence in sentences]

"""A model's answers, each stored as it comes, so that no row is paid for twice."""

import threading
import uuid
from typing import Literal, NamedTuple

from upath import UPath

from argray.checksums import json_if_intact
from argray.concurrency import map_in_threads
from argray.files import names_in, remove, write_json

Fault = Literal["refused", "cut_off", "outside_schema"]
_LOOSE_FILES = 1000
"""How many files of single answers are joined into one."""


class Answer(NamedTuple):
    fields: dict[str, str] | None
    fault: Fault | None
    """Why there are no fields."""
    served: str | None
    """The model's name as the server gives it, which often has a version."""
    date: str
    prompt_tokens: int | None
    completion_tokens: int | None


class AnswerStore:
    """Answers by their request's key. An object store cannot append, so each is first a file of its own."""

    def __init__(self, folder: UPath) -> None:
        self.folder, self.answers, self._lock = folder, dict[str, Answer](), threading.Lock()
        self._loose = dict[UPath, list[str]]()
        paths = [folder / name for name in sorted(names_in(folder)) if name.endswith(".json")]
        for path, stored in zip(paths, map_in_threads(json_if_intact, paths), strict=True):
            for key, values in stored.items():
                if key not in self.answers or self.answers[key].fault:  # it may have been asked again
                    self.answers[key] = Answer(**values)
            if 0 < len(stored) < _LOOSE_FILES:
                self._loose[path] = list(stored)

    def _write(self, keys: list[str]) -> UPath:
        path = self.folder / f"{uuid.uuid4().hex}.json"
        write_json(path, {key: self.answers[key]._asdict() for key in keys})
        return path

    def add(self, key: str, answer: Answer) -> None:
        """Store an answer. Several threads may call this at once."""
        self.answers[key] = answer
        path = self._write([key])
        with self._lock:
            self._loose[path] = [key]
            if len(self._loose) >= _LOOSE_FILES:
                self.join()

    def join(self) -> None:
        """Put the small files' answers in one file. They are removed only once that is whole."""
        if len(self._loose) > 1:
            self._write([key for keys in self._loose.values() for key in keys])
            for path in self._loose:
                remove(path)
            self._loose = {}

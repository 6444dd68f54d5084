"""The files of rows that the built-in stance model is trained on."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from argray.corpus.text.sentences import all_sentence_spans
from argray.files import locate
from argray.tasks.pairs.data.stances import LinkedRow, read_rows
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.classifier import columns_of
from argray.tasks.stance.data.examples import question_of
from argray.tasks.stance.model import StanceModel
from recipes.labels.forums import training_messages
from recipes.labels.join import joined, read_labels
from recipes.stance.labelled_rows import labelled_rows, unlabelled_rows
from recipes.stance.synthetic_rows import synthetic_rows
from recipes.stance.weak_rows import weak_rows
from recipes.steps import write_rows

_KINDS = "unquoted", "short", "weak", "unlabelled", "synthetic"


def row_files(sources: dict[str, Path], config: Mapping[str, Any], folder: Path) -> list[Path]:
    """Return a file for each of `_KINDS`. Those of an earlier run in this folder are kept."""
    files = [folder / f"{kind}.jsonl" for kind in _KINDS]
    if files[-1].exists():
        return files
    rows: dict[str, list[Any]] = {kind: [] for kind in _KINDS}
    sentences = []
    for forum, source in sources.items():
        messages = {message.id: message for message in training_messages(forum, source)}
        part = config["one_thread_in"].get(forum, 1)
        some = {m.id: m for m in messages.values() if zlib.crc32(m.thread_id.encode()) % part == 0}
        rows["unquoted"] += [LinkedRow(**row) for row in joined(read_labels(), forum, source)]
        rows["short"] += labelled_rows(forum, messages)
        rows["weak"] += weak_rows(forum, some)
        rows["unlabelled"] += unlabelled_rows(forum, some, config["unlabelled"] // len(sources))
        for message in list(some.values())[:30_000]:
            sentences += [(message.thread_id, message.text[a:b]) for a, b in all_sentence_spans(message.text)]
    rows["synthetic"] += synthetic_rows(sentences, config["claims"])
    return list(map(write_rows, files, rows.values()))


def labelled_by(teacher: Path, unlabelled: Path, file: Path) -> Path:
    """Write the rows with the teacher's probabilities, unless an earlier run has."""
    if not file.exists():
        rows, classifier = read_rows(locate(unlabelled)), StanceModel.at(str(teacher)).open(LinkSettings())
        said = map(columns_of, classifier([question_of(row) for row in rows]))
        write_rows(file, (row.model_copy(update=columns) for row, columns in zip(rows, said, strict=True)))
    return file

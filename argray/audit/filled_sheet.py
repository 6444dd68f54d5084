"""`sample.csv` as it comes back: filled in part or whole, and saved by any spreadsheet."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from upath import UPath

from argray.audit.exchange import LinkToLabel
from argray.audit.labels import MODEL_MARK, Label
from argray.audit.same_text import shows
from argray.audit.scored import ScoredLinks
from argray.codebook import NO_CODES, SHEET_COLUMNS, Codebook
from argray.corpus.read.csv_files import read_rows
from argray.corpus.read.lines import open_bytes
from argray.errors import UserError
from argray.tasks.pairs.data.rows import STANCES, Scope

Warn = Callable[[str], None]

_SCOPES: dict[str, Scope] = {"whole": "message", "w": "message", "message": "message", "none": "none"}
_STANCES = {word: stance for stance in STANCES for word in (stance, stance[0], f"{stance}s")}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True, eq=False)
class FilledSheet:
    name: str
    labels: dict[str, Label]
    """The rows that have a target, a stance or a code, by link."""
    labellers: frozenset[str]
    """The names in the column `labeller`, which the page fills with a random one."""
    model: str | None = None
    """The language model that filled it. None means a person."""


class _Row(NamedTuple):
    line: int
    cells: dict[str, str]

    def typed(self, column: str) -> str:
        """Return a cell's text without the apostrophe that keeps a spreadsheet from converting it."""
        return self.cells.get(column, "").strip().lstrip("'’").strip()

    def answer(self, column: str) -> str:
        """Return a label's cell normalised: in lower case, and with no full stop at its end."""
        return unicodedata.normalize("NFKC", self.typed(column)).lower().rstrip(".")

    @property
    def model(self) -> str | None:
        """Return the name of the language model that the column `labeller` marks, if it marks one."""
        if not self.answer("labeller").startswith(MODEL_MARK):
            return None
        return self.typed("labeller")[len(MODEL_MARK) :].strip() or "unnamed"


def _rows(path: UPath, encoding: str, codebook: Codebook) -> list[_Row]:
    with open_bytes(path) as (stream, _):
        start = stream.read(4)
    if start in _WORKBOOKS:
        raise UserError(f"{path} is a workbook. Save its sheet as CSV.")
    if start.startswith(b"{"):
        raise UserError(f"{path} is JSON, for `train` and `evaluate`. --labels takes the filled CSV.")
    required = ["id"] if codebook else ["id", "target", "stance"]
    return [_Row(*row) for row in read_rows(path, required, [*SHEET_COLUMNS, *codebook], encoding)]


def _decimal(first: int, digits: str, count: int, warn: Warn) -> list[int]:
    """Recover sentence numbers from a cell such as `1,2` that a spreadsheet took for a decimal."""
    if not (stem := digits.rstrip("0")):
        return [first]
    fitting = [number for zeros in range(4) if first != (number := int(stem) * 10**zeros) <= count]
    second = int(digits) if int(digits) in fitting or not fitting else fitting[0]
    if others := [number for number in fitting if number != second]:
        warn(f"read as {first} and {second}, though a spreadsheet saves {first},{others[0]} the same way")
    return [first, second]


def sentence_numbers(text: str, count: int, warn: Warn) -> tuple[int, ...]:
    """Parse a cell such as `3`, `3 5` or `2-4` as numbers up to `count`, or raise `ValueError`."""
    text = text.strip("[]() ")
    if found := re.fullmatch(r"(\d{1,6})\.(\d{1,6})|(\d{1,6}),(0+|\3)", text):
        first, digits = filter(None, found.groups())
        numbers = _decimal(int(first), digits, count, warn)
    elif found := re.fullmatch(r"([1-9]\d{0,3}) ?[-–] ?([1-9]\d{0,3})", text):
        start, end = sorted(map(int, found.groups()))
        numbers = list(range(start, end + 1))
    elif re.fullmatch(r"\d{1,6}(?:(?:[\s,;+&\[\]]|and)+\d{1,6})*[,;]?", text):
        numbers = list(map(int, re.findall(r"\d+", text)))
    elif re.search(r"^\d+[-/.:] ?\w|^\w+[-/]\d", text):
        raise ValueError("a spreadsheet may have made a date of it. Put spaces between sentence numbers")
    else:
        raise ValueError("expected sentence numbers such as 3 or 3 5, or as a target whole or none")
    if outside := [number for number in numbers if not 1 <= number <= count]:
        raise ValueError(f"the parent has no sentence {outside[0]}: it has {count}, numbered from 1")
    return tuple(dict.fromkeys(numbers))


def _is_of(row: _Row, exchange: LinkToLabel, targets: Sequence[int] = ()) -> bool | None:
    """Whether a row was drawn from these texts. None means that nothing is left in it to tell by."""
    parent, numbered = (
        exchange.parent,
        dict(re.findall(r"^\[(\d+)\] (.*)", row.typed("parent"), re.MULTILINE)),
    )
    verdicts = [
        row.answer("check") == exchange.check if row.typed("check") else None,
        shows(row.typed("reply"), exchange.reply),
        shows(row.typed("parent"), parent.numbered),
        shows(row.typed("context"), exchange.comment.as_written),
        *(shows(numbered.get(str(number), ""), parent.sentences[number - 1]) for number in targets),
    ]
    return False if False in verdicts else any(verdicts) or None


def _codes(row: _Row, codebook: Codebook, where: str) -> dict[str, str]:
    """Parse a row's answers to the codes, leaving out the blank ones."""
    drawn_with = re.search(r"\(codebook (\w+)\)$", row.typed("codebook"))
    if codebook and drawn_with and drawn_with[1] != codebook.digest:
        raise UserError(
            f"{where}: it was labelled by another codebook. Give that one as --codebook, or, if the labels "
            "hold for this one too, delete the column codebook."
        )
    found = {}
    for name, code in codebook.items():
        if typed := row.typed(name):
            if (answer := code.answer_for(typed)) is None:
                raise UserError(f"{where}: {name} {typed[:40]!r}: expected {', '.join(code.answers)}.")
            found[name] = answer
    return found


def _label(row: _Row, exchange: LinkToLabel, codebook: Codebook, where: str, warn: Warn) -> Label:
    """Parse one row of the sheet as a link's label, or refuse it."""

    def numbers(column: str) -> tuple[int, ...]:
        about = f"{where}: {column} {row.typed(column)[:40]!r}"
        try:
            return sentence_numbers(
                row.answer(column), len(exchange.parent.spans), lambda doubt: warn(f"{about}: {doubt}.")
            )
        except ValueError as error:
            raise UserError(f"{about}: {error}.") from None

    target, stance = row.answer("target"), row.answer("stance")
    if stance and stance not in _STANCES:
        raise UserError(f"{where}: stance {row.typed('stance')[:40]!r}: expected {', '.join(STANCES)}.")
    scope = _SCOPES.get(target, "sentence") if target else None
    targets = numbers("target") if scope == "sentence" else ()
    main = numbers("main")[0] if row.typed("main") else None

    return Label(
        exchange, scope, targets, main, _STANCES.get(stance), _codes(row, codebook, where), row.model
    )


def _with_neutral(labels: Mapping[str, Label]) -> dict[str, Label]:
    """Give the stance neutral to each row that has the target `none` and no stance.

    Only where most other rows have a stance: otherwise the neutral ones would skew the shares.
    """
    others = [label for label in labels.values() if label.scope != "none" and (label.scope or label.stance)]
    given = [label.stance is not None for label in others]
    if 2 * sum(given) <= len(given):
        return dict(labels)
    return {
        name: label._replace(stance=label.stance or "neutral") if label.scope == "none" else label
        for name, label in labels.items()
    }


def is_sheet_of(path: UPath, exchanges: Sequence[LinkToLabel], encoding: str, codebook: Codebook) -> bool:
    """Whether a file has these links and no other, and a column for each code, however it was edited."""
    try:
        rows = {row.typed("id"): row for row in _rows(path, encoding, codebook)}
    except UserError:
        return False
    if rows.keys() != {exchange.id for exchange in exchanges}:
        return False
    if not all(row.cells.keys() >= codebook.keys() for row in rows.values()):
        return False
    verdicts = [_is_of(rows[exchange.id], exchange) for exchange in exchanges]
    return any(verdicts) and False not in verdicts


def _check_corpus(path: UPath, labels: Sequence[Label], drawn: Mapping[str, str]) -> None:
    """Refuse a sheet with no texts, unless its draw or its ids tie it to this corpus."""
    same = [drawn[link.id] == link.check for link, *_ in labels if link.id in drawn]
    if not all(same):
        raise UserError(
            f"{path}: its links were drawn from another corpus, or this one has changed since. Name the "
            "folder that they were drawn from, or draw again."
        )
    if not same and all(link.thread.isdecimal() for link, *_ in labels):
        raise UserError(
            f"{path} holds no text, and other corpora have ids such as {labels[0].exchange.id} too. Keep "
            "the column check or reply in it, or give the --out of its draw."
        )


def _filled_rows(path: UPath, encoding: str, codebook: Codebook) -> list[_Row]:
    """Return the rows that have a label. All are a person's, or all are one model's."""
    every = _rows(path, encoding, codebook)
    if not (rows := [row for row in every if any(map(row.typed, ("target", "stance", *codebook)))]):
        if not codebook and any(row.typed("codebook") for row in every):
            raise UserError(f"{path} has no target or stance. To read its codes, give --codebook.")
        wanted = f"an answer under {' or '.join(codebook)}" if codebook else "a target or a stance"
        raise UserError(f"{path}: no row has {wanted}. Fill it in, or save it from audit.html.")
    if other := next((row for row in rows if row.model != rows[0].model), None):
        first, second = (f"the model {row.model}" if row.model else "a person" for row in (rows[0], other))
        raise UserError(
            f"{path}, line {other.line}: this label is by {second}, and that of line {rows[0].line} by "
            f"{first}. They are never merged: give each one's labels in a file of their own."
        )
    return rows


def read_labels(
    path: UPath,
    scored: ScoredLinks,
    encoding: str,
    warn: Warn,
    drawn: Mapping[str, str],
    codebook: Codebook = NO_CODES,
) -> FilledSheet:
    """Read and check a filled sheet. `drawn` has the digest of each link in its draw, if known."""
    rows, ids = _filled_rows(path, encoding, codebook), []
    for row in rows:
        written = row.cells["id"]
        known = (name for name in (written, written.strip(), row.typed("id")) if name in scored.links.index)
        if (found := next(known, None)) is None:
            hint = "" if written.isascii() else " If its letters look wrong, name the file's --encoding."
            raise UserError(f"{path}, line {row.line}: {scored.path} has no link {written[:80]!r}.{hint}")
        ids.append(found)
    labels, vouched = dict[str, Label](), False
    for row, exchange in zip(rows, scored.exchanges(ids), strict=True):
        where = f"{path}, line {row.line}"
        label = _label(row, exchange, codebook, where, warn)
        if (verdict := _is_of(row, exchange, label.targets)) is False:
            raise UserError(
                f"{where}: its text is not that of link {exchange.id}. The sheet is another corpus's, some "
                "columns were sorted without the others, or the corpus has changed since the draw. If you "
                "edited the text, delete the columns parent, reply and context."
            )
        vouched |= bool(verdict)
        if labels.setdefault(exchange.id, label) != label:
            raise UserError(
                f"{where}: link {exchange.id} has another label in an earlier row. Give each person's "
                "labels in a file of their own."
            )
    if not vouched:
        _check_corpus(path, list(labels.values()), drawn)
    labels = _with_neutral(labels)
    if halves := sum(bool(label.scope) != bool(label.stance) for label in labels.values()):
        warn(f"{path}: a row with only a target or only a stance counts for that alone ({halves:,} such).")
    for name in codebook:
        if name not in rows[0].cells:
            warn(f"{path} has no column {name}.")
        elif blank := sum(name not in label.codes for label in labels.values()):
            warn(
                f"{path}: {name} is blank in {blank:,} of {len(labels):,} labelled rows. Only the rest count."
            )
    names = frozenset(filter(None, (row.answer("labeller") for row in rows)))
    return FilledSheet(str(path), labels, names, rows[0].model)

"""The shared task's CSV files: task A labels a conclusion, and task B compares two."""

from dataclasses import dataclass
from typing import NamedTuple

from upath import UPath

from argray.corpus.read.csv_files import MissingColumns, read_rows
from argray.corpus.store.export import no_formula
from argray.errors import UserError

ASPECTS = ("validity", "novelty")
ONE_CONCLUSION = ("Conclusion",)
TWO_CONCLUSIONS = ("Conclusion 1", "Conclusion 2")

_LABELS = ("Validity", "Novelty")
_CONFIDENCES = ("Validity-Confidence", "Novelty-Confidence")
_WEIGHTS = {"": 1.0, "very confident": 1.0, "confident": 0.8, "majority": 0.5, "defeasible": 0.25}


class Argument(NamedTuple):
    topic: str
    premise: str
    conclusion: str

    @property
    def pair(self) -> tuple[str, str]:
        """Return the two texts that the model reads: `topic: premise`, and the conclusion."""
        return f"{self.topic}: {self.premise}" if self.topic else self.premise, self.conclusion

    def tidied(self) -> "Argument":
        """Collapse white space, which differs with how a file was saved and must not move a score."""
        return Argument(*(" ".join(text.split()) for text in self))


def _unguarded(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from taking a text for a formula."""
    return cell[1:] if no_formula(cell[1:]) == cell else cell


@dataclass(frozen=True)
class Row:
    """The texts are exactly as in the file, since the prediction file must repeat them."""

    id: str
    topic: str
    premise: str
    conclusions: tuple[str, ...]
    """Task A has one conclusion, and task B two."""
    labels: tuple[int, ...] = ()
    """Validity and novelty, or nothing. Task A: 1 yes, -1 no, 0 borderline.
    Task B: -1 the first, 1 the second, 0 a tie."""
    weights: tuple[float, ...] = (1.0, 1.0)
    """The weights say how sure the annotators were of each label."""

    @property
    def compares(self) -> bool:
        """Whether the row compares two conclusions (task B), and does not label a single one."""
        return len(self.conclusions) == 2

    @property
    def group(self) -> str:
        """Return the key that keeps training and dev data apart: the topic, or else the premise."""
        return " ".join(_unguarded(self.topic if self.topic.strip() else self.premise).split()).casefold()

    @property
    def texts(self) -> tuple[str, ...]:
        """Return the premise, by which a row that was trained on is recognised."""
        return (self.premise,)

    @property
    def arguments(self) -> list[Argument]:
        """Return a (topic, premise, conclusion) argument for each of the row's conclusions."""
        texts = ((self.topic, self.premise, conclusion) for conclusion in self.conclusions)
        return [Argument(*map(_unguarded, three)).tidied() for three in texts]


def _label(cell: str, column: str, where: str) -> int:
    """Parse a cell as the label -1, 0 or 1, or refuse it."""
    try:
        value = float(cell.replace("−", "-").replace(",", "."))  # as a spreadsheet may write it: −1,0
    except ValueError:
        value = None
    if value not in (-1, 0, 1):
        raise UserError(f"{where}: {column} is {cell!r}, and must be -1, 0 or 1")
    return int(value)


def _weight(cell: str, column: str, where: str) -> float:
    """Turn a cell that names the annotators' confidence into the label's weight, or refuse it."""
    key = " ".join(cell.split()).casefold()
    if key not in _WEIGHTS:
        raise UserError(
            f"{where}: {column} is {cell!r}, and must be empty or one of: {', '.join(filter(None, _WEIGHTS))}"
        )
    return _WEIGHTS[key]


def _cells(path: UPath, encoding: str) -> tuple[tuple[str, ...], list[tuple[int, dict[str, str]]]]:
    """Read the CSV file, and return the names of its conclusion columns and its rows."""
    faults = []
    for conclusions in (TWO_CONCLUSIONS, ONE_CONCLUSION):
        try:
            optional = ("topic", *_LABELS, *_CONFIDENCES)
            return conclusions, list(read_rows(path, ("Premise", *conclusions), optional, encoding))
        except MissingColumns as fault:
            faults.append(fault)
    two, one = faults
    raise two if two.found > one.found else one


def read_file(path: UPath, encoding: str = "utf-8") -> list[Row]:
    """Read a file of task A or B, in which either every row has both labels or none has any."""
    if not path.is_file():
        raise UserError(f"{path}: there is no such file")
    conclusions, lines = _cells(path, encoding)
    if not lines:
        raise UserError(f"{path} has a header but no rows")
    labelled = any(cells.get(column, "").strip() for _, cells in lines for column in _LABELS)
    if labelled and (absent := [column for column in _LABELS if column not in lines[0][1]]):
        raise UserError(f"{path}: no column called {absent[0]}. Labelled data has both Validity and Novelty.")
    rows = []
    for number, (line, cells) in enumerate(lines, 1):
        where = f"{path}, line {line}"
        if empty := [column for column in ("Premise", *conclusions) if not cells[column].strip()]:
            raise UserError(f"{where}: {empty[0]} is empty")
        labels = tuple(_label(cells[column], column, where) for column in _LABELS if labelled)
        weights = tuple(_weight(cells.get(column, ""), column, where) for column in _CONFIDENCES)
        texts = tuple(cells[column] for column in conclusions)
        rows.append(Row(str(number), cells.get("topic", ""), cells["Premise"], texts, labels, weights))
    return rows

"""A researcher's codebook: questions about a reply's paragraph, each of which takes exactly one answer."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn, Self

import yaml

from argray.config_file import yaml_errors
from argray.corpus.read.csv_files import column_key
from argray.errors import UserError
from argray.files import digest_value, locate_input

SHEET_COLUMNS = (
    "id",
    "parent",
    "reply",
    "codebook",
    "target",
    "stance",
    "main",
    "context",
    "labeller",
    "check",
)
"""The columns of an audit's sheet, whose names no code may take."""
_LONGEST_NAME = 60
_SYNTAX = ". Indent with spaces, and put quotation marks around a text that holds ': ' or starts with a sign."
_EXAMPLE = "NAME: {question: TEXT, answers: {ANSWER: MEANING, ANSWER: MEANING}}"


def _answer_key(text: str) -> str:
    """Normalise an answer, so that what a typist or a spreadsheet changes in it makes no difference."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).lstrip("'’").rstrip(".")
    key = key.replace("−", "-")
    is_number = re.fullmatch(r"[+-]?\d+([.,]\d+)?", key)
    return str(Decimal(key.replace(",", ".")).normalize()) if is_number else key


def share_name(code: str, answer: str) -> str:
    """Return the name that an answer's share has in `metrics.json`."""
    return f"share_{code}_{answer}"


def code_field(code: str) -> str:
    """Return the key under which `metrics.json` has a code beside `scope` and `stance`."""
    return f"code_{code}"


class Code(NamedTuple):
    question: str
    answers: dict[str, str]
    """Each answer with its meaning, which may be empty, in the codebook's order."""

    def answer_for(self, typed: str) -> str | None:
        """Return the answer that a cell such as `Yes`, `TRUE` or `1.0` stands for, or None."""
        return next((answer for answer in self.answers if _answer_key(answer) == _answer_key(typed)), None)


class Codebook(Mapping[str, Code]):
    """The codes by name, in the file's order."""

    def __init__(self, codes: Mapping[str, Code]) -> None:
        self._codes = dict(codes)

    def __getitem__(self, name: str) -> Code:
        return self._codes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._codes)

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def digest(self) -> str:
        """Return a hash of the names and the wording. Order, comments and layout leave it as it is."""
        return digest_value(self.as_dict())

    def in_words(self) -> str:
        """Return the questions, and the answers with their meanings, as a labeller reads them."""
        lines = []
        for name, (question, answers) in self.items():
            lines.append(f"{name}: {question}")
            lines += (
                f"  {answer}: {meaning}" if meaning else f"  {answer}" for answer, meaning in answers.items()
            )
        return "\n".join(lines)

    def as_dict(self) -> dict[str, dict[str, Any]]:
        """Return the codebook as JSON or YAML holds it. `from_dict` reads that back."""
        return {name: code._asdict() for name, code in self.items()}

    def record(self) -> dict[str, Any]:
        """Return the `codebook` entry of a `summary.json` or `metrics.json`, or nothing if it is empty."""
        return {"codebook": {"digest": self.digest, "codes": self.as_dict()}} if self else {}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Mapping[str, Any]]) -> Self:
        return cls({name: Code(code["question"], dict(code["answers"])) for name, code in stored.items()})

    @classmethod
    def read(cls, address: str | os.PathLike[str], encoding: str = "utf-8") -> Self:
        """Read a YAML codebook, in which every value is text. A fault is refused with its line."""
        with yaml_errors(address, _SYNTAX):
            content = locate_input(os.fspath(address)).read_bytes()
            root = yaml.compose(decoded(content, address, encoding), yaml.BaseLoader)
        if root is None:
            raise UserError(f"{address}, line 1: the codebook has no code. Expected {_EXAMPLE}")
        return cls(_Reader(str(address)).codes(root))


NO_CODES = Codebook({})


def decoded(content: bytes, address: object, encoding: str) -> str:
    """Decode a file that the user typed. `encoding` is that of their other files, so UTF-8 is tried first."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            return content.decode(encoding)
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{address}, line {line}: not UTF-8. Save it so, or name its --encoding.") from None


class _Reader(NamedTuple):
    """Checks YAML's nodes, which know their lines and have not been given types."""

    address: str

    def refuse(self, node: yaml.Node, cause: str) -> NoReturn:
        raise UserError(f"{self.address}, line {node.start_mark.line + 1}: {cause}")

    def text(self, node: yaml.Node, what: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            self.refuse(node, f"{what} must be one text. Put quotation marks around it.")
        return unicodedata.normalize("NFC", " ".join(node.value.split()))

    def named(
        self, entries: list[tuple[yaml.Node, Any]], what: str, key: Callable[[str], str]
    ) -> Iterator[tuple[str, yaml.Node, Any]]:
        """Yield each entry's name, that name's node and its value. Names must differ by `key`."""
        seen = set()
        for node, value in entries:
            name = self.text(node, f"the name of {what}")
            if not key(name) or len(name) > _LONGEST_NAME or not name.isprintable():
                self.refuse(node, f"{what} needs a name of 1 to {_LONGEST_NAME} printable characters")
            if key(name) in seen:
                self.refuse(node, f"{name} is given twice as {what}")
            seen.add(key(name))
            yield name, node, value

    def answers(self, node: yaml.Node, code: str) -> dict[str, str]:
        """Read a code's answers: a mapping to their meanings, or a list."""
        if isinstance(node, yaml.ScalarNode):
            self.refuse(node, f"the answers of {code} must be lines of the form 'ANSWER: MEANING', or a list")
        entries: list[tuple[Any, Any]] = []
        for item in [node] if isinstance(node, yaml.MappingNode) else node.value:
            entries += item.value if isinstance(item, yaml.MappingNode) else [(item, None)]
        answers = {
            answer: "" if meaning is None else self.text(meaning, f"the meaning of {answer}")
            for answer, _, meaning in self.named(entries, f"an answer of {code}", _answer_key)
        }
        if len(answers) < 2:
            self.refuse(node, f"{code} needs at least two answers")
        return answers

    def code(self, name: str, name_node: yaml.Node, node: yaml.Node) -> Code:
        if not name[0].isalnum() or column_key(name) in SHEET_COLUMNS:
            self.refuse(
                name_node,
                f"a code cannot be called {name}. Its name starts with a letter or a digit, and is none of "
                f"the sheet's columns: {', '.join(SHEET_COLUMNS)}.",
            )
        if not isinstance(node, yaml.MappingNode):
            self.refuse(name_node, f"{name} needs a question and answers, indented under it")
        fields = {}
        for field, field_node, value in self.named(node.value, f"a field of {name}", str):
            if field not in Code._fields:
                self.refuse(field_node, f"{name} has a field {field}, and may have only question and answers")
            fields[field] = value
        if "question" not in fields or not (question := self.text(fields["question"], "a question")):
            self.refuse(name_node, f"{name} has no question")
        if "answers" not in fields:
            self.refuse(name_node, f"{name} has no answers")
        return Code(question, self.answers(fields["answers"], name))

    def codes(self, root: yaml.Node) -> dict[str, Code]:
        if not isinstance(root, yaml.MappingNode) or not root.value:
            self.refuse(root, f"expected codes of the form {_EXAMPLE}")
        codes, owners = dict[str, Code](), dict[str, str]()
        for name, name_node, node in self.named(root.value, "a code", column_key):
            codes[name] = self.code(name, name_node, node)
            for share in (share_name(name, answer) for answer in codes[name].answers):
                if owners.setdefault(share, name) != name:
                    self.refuse(name_node, f"{owners[share]} and {name} would both give {share}. Rename one.")
        return codes

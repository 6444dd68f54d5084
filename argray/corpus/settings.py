"""How forum files are read."""

import json
import os
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from upath import UPath

from argray.corpus.declarations import Declaration, checked
from argray.corpus.privacy import CHECK_PREFIX, salt_check
from argray.corpus.text.markups import Markup
from argray.settings import Locations, Role, RunSettings, Settings


def _as_names(value: Any) -> Any:
    """Read a flag that may repeat or hold several names, as a sorted list."""
    given = [
        item for item in (value if isinstance(value, list | tuple | set) else [value]) if item is not None
    ]
    if not all(isinstance(item, str | int) and not isinstance(item, bool) for item in given):
        raise ValueError("expected a name, or a list of names")
    return sorted({name.strip().casefold() for item in given for name in str(item).split(",")} - {""})


def _as_subreddits(value: Any) -> Any:
    return sorted({name.strip("/").removeprefix("r/") for name in _as_names(value)})


def _as_columns(value: Any) -> Any:
    given = value if isinstance(value, list | tuple | set) else [value]
    if not all(isinstance(item, str | None) for item in given):
        raise ValueError("expected a column's name, or a list of them")
    names = {name.strip() for item in given for name in (item or "").split(",")} - {""}
    if not all(map(str.isprintable, names)):
        raise ValueError("a column's name cannot hold such a character")
    return sorted(names)


def _as_entries(value: Any) -> Any:
    """Read the entries of `per_file`, each of which a flag gives as JSON."""
    entries = []
    for field in value if isinstance(value, list | tuple) else [] if value is None else [value]:
        entry = json.loads(field) if isinstance(field, str) and field.startswith("{") else field
        if not isinstance(entry, dict | FileSettings):
            raise ValueError("expected a list of entries, each with `file` and that file's settings")
        if isinstance(entry, dict):
            entry = {str(name).replace("-", "_"): setting for name, setting in entry.items()}
            if unknown := sorted(entry.keys() - FileSettings.model_fields.keys()):
                raise ValueError(f"{unknown[0]!r} cannot be set for one file")
            if "file" not in entry:
                raise ValueError("each entry needs `file`, a name or a pattern")
        entries.append(entry)
    return entries


def _as_declarations(value: Any) -> Any:
    """Read the declarations of `source`, each of which a flag gives as JSON."""
    given = value if isinstance(value, list | tuple) else [] if value is None else [value]
    try:
        return [
            checked(Declaration.model_validate(json.loads(entry) if isinstance(entry, str) else entry))
            for entry in given
        ]
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc'])) or 'a source'}: {fault['msg']}") from None


def _as_instant(value: Any) -> Any:
    if value is None:
        return None
    try:
        instant = datetime.fromisoformat(str(value))
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (OverflowError, ValueError):
        raise ValueError("expected a date such as 2024-01-31, or a time such as 2024-01-31T18:00") from None


def _known_date_format(text: str) -> str:
    if "%" not in text and text not in ("seconds", "days", "none"):
        raise ValueError("expected a pattern such as '%d/%m/%Y %H:%M', or seconds, days or none")
    return text


def _given_salt(salt: SecretStr | None, others: ValidationInfo) -> SecretStr | None:
    """Take the salt from `$ARGRAY_SALT` if none is given, and refuse an empty one."""
    if salt is None and "ARGRAY_SALT" in os.environ and not others.data.get("keep_authors"):
        salt = SecretStr(os.environ["ARGRAY_SALT"])
        if not os.environ["ARGRAY_SALT"].strip():
            raise ValueError("$ARGRAY_SALT is empty. Set it to a secret, or unset it to use your own key")
    if salt is not None and not salt.get_secret_value().strip():
        raise ValueError("it is empty")
    if salt and salt.get_secret_value().startswith(CHECK_PREFIX):
        raise ValueError("this is the check value that results hold, not the salt itself")
    return salt


Salt = Annotated[
    SecretStr | None,
    AfterValidator(_given_salt),
    PlainSerializer(salt_check, when_used="json"),
    Role.SECRET,
    Role.OPERATIONAL,
]
Names = Annotated[list[str], BeforeValidator(_as_names)]
Encoding = Annotated[str, *RunSettings.model_fields["encoding"].metadata]
Instant = Annotated[datetime | None, BeforeValidator(_as_instant)]
ExportFormat = Literal["aif", "convokit", "csv", "deposit", "graphml", "jsonl"]
Exports = Annotated[list[ExportFormat], BeforeValidator(_as_names), Role.OPERATIONAL]


class Layout(Settings):
    """Where a file's fields are, and how they are written."""

    id_column: str = "id"
    """A table's column of message ids."""
    parent_column: str = "parent_id"
    """A table's column of the ids replied to."""
    text_column: str = "text"
    """A table's column of texts."""
    thread_column: str = "thread_id"
    """A table's column of thread ids. Without one, threads follow from the parents."""
    author_column: str = "author"
    """A table's column of authors."""
    created_column: str = "created"
    """A table's column of times."""
    title_column: str = "title"
    """A table's column of titles."""
    score_column: str = "score"
    """A table's column of votes."""
    community_column: str = "community"
    """A table's column of subreddits, boards or sites."""
    markup: Markup | None = None
    """How the texts are written. Default: the format's own, or for a table what its first texts show."""
    flat: bool = False
    """Read a Reddit export that has no parent ids: a comment answers the one it quotes, else the post."""
    date_format: Annotated[str, AfterValidator(_known_date_format)] | None = None
    """How times are written: a pattern such as '%d/%m/%Y %H:%M', or seconds, days (a spreadsheet's), none."""

    def named_columns(self) -> dict[str, str]:
        """Map each field whose column was given another name to that name."""
        fields = {name: field for name, field in Layout.model_fields.items() if name.endswith("_column")}
        named = (name for name, field in fields.items() if getattr(self, name) != field.default)
        return {name.removesuffix("_column"): getattr(self, name) for name in named}

    @property
    def is_flat(self) -> bool:
        """Whether the settings allow replies that name no parent."""
        return self.flat or not self.parent_column or self.thread_column != "thread_id"


class FileSettings(Layout):
    file: str
    """A file's name, or the end of its path. `*` stands for anything."""
    encoding: Encoding = "utf-8"

    def matches(self, path: UPath) -> bool:
        """Whether this `per_file` entry applies to the file at this path."""
        pattern = self.file.removeprefix("./")
        return f"/{path}".endswith(f"/{pattern}") or fnmatchcase(f"/{path}", f"*/{pattern}")


class ReadSettings(Layout, RunSettings):
    """Which rows of a file are wanted, and where their fields are."""

    subreddit: Annotated[list[str], BeforeValidator(_as_subreddits)] = Field(default=[])
    """Keep only this subreddit. May repeat."""
    since: Instant = None
    """Keep messages written from this date on (UTC), such as 2024-01-01."""
    until: Instant = None
    """Keep messages written before this date (UTC)."""
    sample: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Share of the threads to keep, chosen by --seed."""
    keep: Annotated[list[str], BeforeValidator(_as_columns), Role.OPERATIONAL] = Field(default=[])
    """A column or field of the inputs to keep in `messages`, as text. May repeat, and a rerun may add one."""
    per_file: Annotated[list[FileSettings], BeforeValidator(_as_entries), Role.OPERATIONAL] = Field(
        default=[]
    )
    """Columns, markup, date format or encoding for some files only. Each entry names its `file`."""
    source: Annotated[list[Declaration], BeforeValidator(_as_declarations)] = Field(default=[])
    """A source that argray lacks: its `name`, where its `records` are, and a JMESPath for each field."""
    as_is: Annotated[bool, Role.OPERATIONAL] = False
    """Go on even if most rows are dropped, or most replies have no parent among the messages."""

    def own_to(self, path: UPath) -> dict[str, Any]:
        """Merge the entries of `per_file` that match a file. A later entry overrides an earlier one."""
        entries = (entry.model_dump(exclude_unset=True) for entry in self.per_file if entry.matches(path))
        return {name: value for entry in entries for name, value in entry.items() if name != "file"}

    def of_file(self, path: UPath) -> Self:
        """Return the settings with the `per_file` entries for this file applied."""
        return self.model_copy(update=self.own_to(path)) if self.per_file else self

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("--since must be before --until, which is the first moment left out")
        return self


class CleanSettings(Settings):
    """Whose messages are dropped, and how names are hidden."""

    bots: Names = Field(default=["automoderator", "deltabot"])
    """Authors whose messages are dropped. May repeat; '' keeps every author."""
    keep_authors: bool = False
    """Keep every name as it is: no pseudonyms, and no masking."""
    salt: Salt = Field(default=None, validate_default=True)
    """The secret behind the pseudonyms. Default: $ARGRAY_SALT, else a random key in your config folder."""
    mask_mentions: Annotated[bool | None, Role.OPERATIONAL] = None
    """Replace the names and addresses in texts with pseudonyms. That is the default."""

    @model_validator(mode="after")
    def _names_kept_or_hidden(self) -> Self:
        if self.keep_authors and (self.salt or self.mask_mentions):
            raise ValueError(
                "--keep-authors shows the names that --salt and --mask-mentions hide. Choose one."
            )
        return self


class CorpusSettings(CleanSettings, ReadSettings):
    inputs: Annotated[Locations, Field(min_length=1), Role.POSITIONAL, Role.READ, Role.OPERATIONAL]
    """Forum files, folders or globs, or a folder that `ingest` wrote."""
    join: Annotated[Locations, Role.READ, Role.OPERATIONAL] = Field(default=[])
    """A table of your own, with a column id or thread_id, whose other columns go into `messages`.
    May repeat, and a rerun may add or change one."""

    @model_validator(mode="after")
    def _no_names_kept_unasked(self) -> Self:
        if not self.keep_authors and {"author", self.author_column.casefold()} & set(
            map(str.casefold, self.keep)
        ):
            raise ValueError(
                "`author` has the authors' pseudonyms without --keep. For their names, give --keep-authors."
            )
        return self

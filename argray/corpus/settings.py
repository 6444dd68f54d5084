"""How forum files are read."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from argray.settings import Locations, Role, RunSettings


def _as_names(value: Any) -> Any:
    """A flag may repeat or hold several names, and their order means nothing."""
    given = [
        each for each in (value if isinstance(value, list | tuple | set) else [value]) if each is not None
    ]
    if not all(isinstance(each, str | int) and not isinstance(each, bool) for each in given):
        raise ValueError("expected a name, or a list of names")
    return sorted({name.strip().casefold() for each in given for name in str(each).split(",")} - {""})


def _as_subreddits(value: Any) -> Any:
    return sorted({name.strip("/").removeprefix("r/") for name in _as_names(value)})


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


Names = Annotated[list[str], BeforeValidator(_as_names)]
Instant = Annotated[datetime | None, BeforeValidator(_as_instant)]
ExportFormat = Literal["convokit", "csv", "jsonl"]
Exports = Annotated[list[ExportFormat], BeforeValidator(_as_names), Role.OPERATIONAL]


class CorpusSettings(RunSettings):
    inputs: Annotated[Locations, Field(min_length=1), Role.POSITIONAL, Role.READ, Role.OPERATIONAL]
    """Forum files, folders or globs, or a folder that `ingest` wrote."""
    subreddit: Annotated[list[str], BeforeValidator(_as_subreddits)] = Field(default=[])
    """Keep only this subreddit. May repeat."""
    since: Instant = None
    """Keep messages written from this date on (UTC), such as 2024-01-01."""
    until: Instant = None
    """Keep messages written before this date (UTC)."""
    sample: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Share of the threads to keep, chosen by --seed."""
    bots: Names = Field(default=["automoderator", "deltabot"])
    """Authors whose messages are dropped. May repeat; '' keeps every author."""
    keep_authors: bool = False
    """Write authors' names as they are, not hashed."""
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
    date_format: Annotated[str, AfterValidator(_known_date_format)] | None = None
    """How times are written: a pattern such as '%d/%m/%Y %H:%M', or seconds, days (a spreadsheet's), none."""

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("--since must be before --until, which is the first moment left out")
        return self

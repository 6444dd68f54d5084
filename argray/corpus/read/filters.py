"""Which part of a large dump is wanted."""

from collections.abc import Collection

from argray.corpus.records import KEYS, Record, thread_key
from argray.corpus.settings import ReadSettings
from argray.errors import UserError


class Filters:
    def __init__(self, settings: ReadSettings) -> None:
        self.subreddits = set(settings.subreddit)
        self.found: set[str] = set()
        """These are the wanted subreddits that some row has matched."""
        self.dated = bool(settings.since or settings.until)
        self.since = settings.since.timestamp() if settings.since else float("-inf")
        self.until = settings.until.timestamp() if settings.until else float("inf")
        self.sample, self.salt = settings.sample, f"sample {settings.seed}"

    def is_other_subreddit(self, subreddit: object) -> bool:
        if (name := str(subreddit or "").strip().casefold().removeprefix("r/")) in self.subreddits:
            self.found.add(name)
        return name not in self.subreddits

    def outside_dates(self, record: Record) -> str | None:
        """Say why --since and --until leave a record out, if they do."""
        if record.created is None:
            return "no_date" if self.dated else None
        return None if self.since <= record.created < self.until else "outside_dates"

    def is_sampled(self, thread: str) -> bool:
        """Whether a thread falls within the share that --sample keeps."""
        return self.sample == 1 or thread_key(thread, self.salt) < self.sample * KEYS

    def reason_to_drop(self, record: Record) -> str | None:
        """Say why a filter drops a record. One that needs its thread to be placed is dated only later."""
        if record.withheld == "service":  # its replies must first be told from those to a message
            return None
        if record.is_placed and record.thread_id and (reason := self.outside_dates(record)):
            return reason
        return None if not record.thread_id or self.is_sampled(record.thread_id) else "not_sampled"


def check_matched(settings: ReadSettings, matched: Collection[str]) -> None:
    """Refuse a `--subreddit` or `--keep` that matched no row. This is known only once all inputs are read."""
    for flag, names, fault in (
        ("--subreddit", settings.subreddit, "no row of the inputs is of that subreddit"),
        ("--keep", settings.keep, "no message has that column or field"),
    ):
        if missing := [name for name in names if f"{flag} {name}" not in matched]:
            raise UserError(f"{flag} {', '.join(missing)}: {fault}. Check the spelling, or leave it out.")

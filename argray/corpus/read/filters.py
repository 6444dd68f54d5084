"""Which part of a large dump is wanted."""

import re

from argray.corpus.records import KEYS, Record, thread_key
from argray.corpus.settings import ReadSettings


class Filters:
    def __init__(self, settings: ReadSettings) -> None:
        self.subreddits = set(settings.subreddit)
        self.dated = bool(settings.since or settings.until)
        self.since = settings.since.timestamp() if settings.since else float("-inf")
        self.until = settings.until.timestamp() if settings.until else float("inf")
        self.sample, self.salt = settings.sample, f"sample {settings.seed}"
        names = b"|".join(re.escape(name.encode(errors="replace")) for name in settings.subreddit)
        self.wanted_line = re.compile(rb'"subreddit"\s*:\s*"(?i:%b)"' % names) if names else None
        """A dump's line without this is of another subreddit, and need not be parsed."""

    def is_other_subreddit(self, subreddit: object) -> bool:
        return str(subreddit or "").strip().casefold().removeprefix("r/") not in self.subreddits

    def reason_to_drop(self, record: Record) -> str | None:
        if self.dated and record.created is None:
            return "no_date"
        if record.created is not None and not self.since <= record.created < self.until:
            return "outside_dates"
        if (
            self.sample < 1
            and record.thread_id
            and thread_key(record.thread_id, self.salt) >= self.sample * KEYS
        ):
            return "not_sampled"
        return None

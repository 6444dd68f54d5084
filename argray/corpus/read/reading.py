"""Forum files to records, and to messages where the corpus fits in memory."""

from collections.abc import Iterator
from dataclasses import replace

from upath import UPath

from argray.corpus.advice import check_tree, losses
from argray.corpus.ancestry import cut_from_notices, find_threads, look_up
from argray.corpus.language import language_of
from argray.corpus.mail_threads import MailThreads
from argray.corpus.messages import Message
from argray.corpus.privacy import Pseudonyms
from argray.corpus.read.containers import Skipped
from argray.corpus.read.filters import Filters, check_matched
from argray.corpus.read.formats import Pushshift
from argray.corpus.read.formats.base import NO_OTHER_INPUTS, OtherInputs
from argray.corpus.read.inputs import find_inputs, pseudonyms_for
from argray.corpus.read.json_files import Broken
from argray.corpus.read.line_filter import LineFilter
from argray.corpus.read.lines import OnProgress
from argray.corpus.read.recognition import EXPECTED, recognise
from argray.corpus.records import Malformed, OtherKind, Record, first_place, from_table, to_table
from argray.corpus.settings import CorpusSettings, ReadSettings
from argray.corpus.store.threads import by_thread, count_unlinked
from argray.corpus.tally import Tally
from argray.corpus.text.cleaning import clean_thread
from argray.errors import UserError

_TOLERATED_LINES = 10
_TOLERATED_SHARE = 0.01


class _RecordReader:
    def __init__(
        self, path: UPath, settings: ReadSettings, pseudonyms: Pseudonyms, tally: Tally, beside: OtherInputs
    ) -> None:
        self.pseudonyms = pseudonyms
        self.container, self.format, _ = recognise(path, settings.of_file(path), beside)
        self.beside = beside
        self.filters, self.tally = Filters(settings), tally
        self.faults, self.first_fault, self.before = 0, "", tally.read

    def _where(self, number: int) -> str:
        return f"{self.container.path}, {self.container.unit} {number}"

    def _fault(self, number: int, reason: str, cause: str) -> None:
        """Count a dropped item, and note a warning that says where it is and why."""
        self.faults += 1
        self.first_fault = self.first_fault or f"{self.container.unit} {number}: {cause}"
        self.tally.dropped[reason] += 1
        self.tally.warn(f"{self._where(number)}: dropped, {cause}")

    def _placed(self, record: Record) -> Record:
        """Give a record its order among all the inputs, and its file's prefix if ids repeat across files."""
        record = record._replace(order=first_place(self.beside.rank) + self.tally.read - self.before)
        if not (scope := self.beside.scope):
            return record
        if record.thread_id and not record.kind:  # they may also be pages of one thread
            apart = "another input has its threads' ids with other messages, so the threads are kept apart"
            self.format.warn("threads", apart)
        thread, parent = (name and scope + name for name in (record.thread_id, record.parent_id))
        return record._replace(id=scope + record.id, thread_id=thread, parent_id=parent, scope=scope)

    def _with_hidden_ids(self, record: Record) -> Record:
        hide = self.pseudonyms.of_id
        quotes = record.quotes and tuple(quote._replace(of=hide(quote.of)) for quote in record.quotes)
        ids = {name: hide(getattr(record, name)) for name in ("id", "thread_id", "parent_id")}
        if record.references:
            ids["references"] = " ".join(str(hide(name)) for name in record.references.split())
        return record._replace(quotes=quotes, **ids)  # type: ignore[arg-type]

    def _records_in(self, item: dict[str, object], number: int) -> Iterator[Record]:
        for message in self.format.unpack(item):
            if message is None:
                self.tally.noted["more_stubs"] += 1
                continue
            self.tally.read += 1
            try:
                if self.filters.subreddits and self.filters.is_other_subreddit(
                    self.format.subreddit(message)
                ):
                    self.tally.dropped["other_subreddit"] += 1
                    continue
                record = self.format.record(message)
            except OtherKind:
                self.tally.dropped["other_kind"] += 1
                continue
            except Malformed as error:
                self._fault(number, "malformed", str(error))
                continue
            except UserError as error:
                raise UserError(f"{self._where(number)}: {error}") from None
            if not (record.hidden or self.format.is_reddit):
                record = self._with_hidden_ids(record)
            if record.order is not None:
                record = self._placed(record)
            if reason := self.filters.reason_to_drop(record):
                self.tally.dropped[reason] += 1
            else:
                yield record

    def records(self, on_progress: OnProgress | None) -> Iterator[Record]:
        subreddits = self.filters.subreddits
        wanted = LineFilter(subreddits) if subreddits and type(self.format) is Pushshift else None
        for number, item in self.container.items(on_progress, wanted):
            if isinstance(item, dict):
                yield from self._records_in(item, number)
            elif isinstance(item, Skipped):
                self.tally.read += item.lines
                self.tally.dropped["other_subreddit"] += item.lines
            else:
                self.tally.read += 1
                fault = (
                    ("not_json", item.cause) if isinstance(item, Broken) else ("malformed", "not an object")
                )
                self._fault(number, *fault)
        read = self.tally.read - self.before
        self.tally.matched |= {f"--subreddit {name}" for name in self.filters.found}
        self.tally.matched |= {f"--keep {name}" for name in self.format.kept_found}
        for warning in self.format.warnings.values():
            self.tally.warn(f"{self.container.path}: {warning}")
        if self.faults > max(_TOLERATED_LINES, _TOLERATED_SHARE * read):
            raise UserError(
                f"{self.container.path}: {self.faults:,} of {read:,} {self.container.unit}s are no messages, "
                f"which is over {_TOLERATED_SHARE:.0%}. The first is {self.first_fault}."
            )


def read_records(
    path: UPath,
    settings: ReadSettings,
    pseudonyms: Pseudonyms,
    tally: Tally,
    on_progress: OnProgress | None = None,
    beside: OtherInputs = NO_OTHER_INPUTS,
) -> Iterator[Record]:
    """Stream the records of one file that pass the filters, and count the rest."""
    return _RecordReader(path, settings, pseudonyms, tally, beside).records(on_progress)


def with_threads(records: list[Record]) -> list[Record]:
    """Give each record that names no thread the one that its ancestors lead to."""
    if all(record.thread_id for record in records):
        return records
    mails = [record for record in records if record.references is not None]
    table = to_table(list(map(MailThreads(lambda: mails).completed, records)))
    table = cut_from_notices(table, table)
    loose = table["thread_id"].is_null()
    threads = find_threads(table.filter(loose), table.filter(table["thread_id"].is_valid()))
    found = zip(from_table(table), look_up(threads, table["id"]).to_pylist(), strict=True)
    return [record._replace(thread_id=record.thread_id or thread) for record, thread in found]


def clean_records(
    records: list[Record], settings: CorpusSettings, pseudonyms: Pseudonyms, tally: Tally
) -> list[Message]:
    """Turn whole threads of records into their messages, in the order of thread and id."""
    filters, messages = Filters(settings), list[Message]()
    for name, thread in by_thread(records).items():
        if not filters.is_sampled(name):  # a thread found from parents is sampled only now
            tally.dropped["not_sampled"] += len(thread)
        elif all(map(filters.outside_dates, thread)):
            tally.dropped.update(str(filters.outside_dates(record)) for record in thread)
        else:
            cleaned = clean_thread(thread, settings, pseudonyms, tally, filters.outside_dates)
            count_unlinked(cleaned, tally)
            language = language_of([message.text for message in cleaned])
            messages += (replace(message, thread_language=language) for message in cleaned)
    return messages


def no_messages(settings: CorpusSettings, tally: Tally) -> UserError:
    """Return the error for inputs that gave no message, with the likely cause."""
    said = [f"{tally.describe()}.", *(f"So {loss}" for loss in losses(tally)), *tally.warnings[:1]]
    why = " ".join(said) if tally.read else EXPECTED
    return UserError(f"no messages in {', '.join(settings.inputs)[:300]}. {why}")


def read_messages(settings: CorpusSettings, tally: Tally | None = None) -> list[Message]:
    """Read the messages that `ingest` would write, in this process, and hold them in memory."""
    tally = tally or Tally()
    files = find_inputs(settings).files
    pseudonyms = pseudonyms_for(settings, files)
    records = [
        record
        for file in files
        for record in read_records(file.path, settings, pseudonyms, tally, None, file.beside)
    ]
    if records:
        check_matched(settings, tally.matched)
    if not (messages := clean_records(with_threads(records), settings, pseudonyms, tally)):
        raise no_messages(settings, tally)
    replies = sum(message.kind == "comment" for message in messages)
    linked = replies - tally.noted["missing_parents"] - tally.noted["cyclic_parents"]
    check_tree(tally, linked, settings, (file.format for file in files))
    return messages

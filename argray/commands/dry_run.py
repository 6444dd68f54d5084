"""`argray score --dry-run`: what a run would do, and how long it would take here. It starts no Ray."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from argray.config import ScoreConfig
from argray.corpus.language import language_of
from argray.corpus.messages import Message
from argray.corpus.preview import Preview, preview
from argray.corpus.store.shards import units_to_table
from argray.corpus.store.threads import Thread
from argray.models.hardware import resolve
from argray.runtime.out_folder import out_folder
from argray.runtime.progress import say
from argray.stages.base import Batch, Stage
from argray.stages.plan import run_chain
from argray.tasks.pairs.language import MOST_MESSAGES, chooses_by_language, language_warnings
from argray.tasks.pairs.model import PairModel

_TIMED_SECONDS, _TIMED_SHARE = 2, 0.1
"""Timing ends after these seconds or this share of the text, so that it is quicker than the run."""
_WARM_UP_CHARACTERS, _PIECE_CHARACTERS = 1000, 40_000
_PIECE = 60
"""The most replies of one thread that are timed."""
_START_UP_SECONDS = 15


def _opening(message: Message, characters: int) -> Message:
    """Cut a message down to its first characters."""
    quotes = tuple(quote for quote in message.quotes if quote.before < characters)
    return replace(message, text=message.text[:characters], quotes=quotes)


def _pieces(found: Preview, characters: int) -> Iterator[tuple[Thread, int]]:
    """Yield pieces of threads of about `characters` at most, each with the characters that it holds."""
    for thread in found.threads:
        replies, messages = [], dict[str, Message]()
        alone = [(message,) for message in thread.new[:_PIECE]]
        work: Sequence[tuple[Message, ...]] = thread.replies[:_PIECE] or alone
        for pair in work:
            if sum(len(message.text) for message in messages.values()) >= characters:
                break
            messages |= {message.id: _opening(message, characters // 2) for message in pair}
            replies += [(messages[pair[0].id], messages[pair[-1].id])] * (len(pair) > 1)
        piece = replace(thread, messages=messages, replies=replies, new=list(messages.values()))
        yield piece, sum(len(message.text) for message in messages.values())


def _score(stages: Sequence[Stage], piece: Thread) -> None:
    run_chain(stages, Batch({"messages": units_to_table([piece])}, piece.messages.values))


def _seconds_a_character(stages: Sequence[Stage], found: Preview) -> float:
    """Time the stages on a sample of the corpus, and return the seconds for each character."""
    for piece, _ in _pieces(found, _WARM_UP_CHARACTERS):
        if piece.replies:
            _score(stages, piece)  # untimed, since it opens the models
            break
    started, characters = time.monotonic(), 0
    enough = max(_WARM_UP_CHARACTERS, int(found.characters * _TIMED_SHARE))
    for piece, size in _pieces(found, min(enough, _PIECE_CHARACTERS)):
        _score(stages, piece)
        characters += size
        if characters >= enough or time.monotonic() - started > _TIMED_SECONDS:
            break
    return (time.monotonic() - started) / max(1, characters)


def dry_run(config: ScoreConfig, chain: Callable[[ScoreConfig], Sequence[Stage]]) -> dict[str, Any]:
    """Describe the input and estimate the run's time, by timing the stages of `chain` on a sample."""
    out = out_folder("score", config)
    found, pairs = preview(config, out), PairModel.at(config.pairs, config)
    language = language_of(
        [message.text for thread in found.threads for message in thread.new], MOST_MESSAGES
    )
    only = None if chooses_by_language(config.pairs, config) else pairs
    found.tally.warnings[:0] = language_warnings(language, only, bool(config.valnov))
    for line in found.describe():
        say(line)
    here = resolve(config.model_copy(update={"threads": None}))
    on_gpu = here.device == "cuda" and any(stage.accelerated for stage in chain(config))
    threads = config.threads or 1
    workers = config.workers or (1 if on_gpu else max(1, (here.threads or 1) // threads))
    runtime = config.granted(threads, on_gpu)
    seconds = round(
        _START_UP_SECONDS + found.characters * _seconds_a_character(chain(runtime), found) / workers
    )
    say(f"Scoring would take roughly {timedelta(seconds=seconds)} with {workers} worker(s).")
    return found.counts() | {"language": language, "estimated_seconds": seconds}

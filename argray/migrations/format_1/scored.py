"""A scored folder of format 1 gains sentences, scopes and stances. Its stored rows stay as they are."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from upath import UPath

from argray.corpus.store.catalogue import open_corpus, read_catalogue
from argray.corpus.store.revision import settle
from argray.corpus.store.shards import Shard
from argray.corpus.text.sentences import all_sentence_spans
from argray.corpus.text.stops import simple_stops
from argray.errors import UserError
from argray.files import FORMAT_VERSION, locate_input, read_json, read_table, write_json, write_table
from argray.migrations.format_1.conclusions import first_release_scores
from argray.migrations.format_1.ranker import WHOLE_PARENT
from argray.runtime.locks import locked
from argray.runtime.progress import say
from argray.runtime.run_record import read_record, write_record
from argray.runtime.stage_runner import run_stages
from argray.stages.arguments import Arguments
from argray.stages.base import Batch, Stage, keys_of
from argray.stages.links import Links
from argray.stages.plan import as_stored, run_chain, shard_file, stored_marks
from argray.stages.scoring import link_counts, scoring_stages
from argray.stages.sentences import Split
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import FAST_NAME, LinkSettings
from argray.tasks.stance.model import KEY, StanceModel
from argray.tasks.valnov.arguments import ArgumentFinder

_SPLIT = partial(all_sentence_spans, rule=simple_stops)


class _Arguments(Arguments):
    @cached_property
    def finder(self) -> ArgumentFinder:
        """Build what picks out each message's conclusion and premise, by the first release's rules."""
        embedder = self.linker.model.embedder
        return ArgumentFinder(embedder, partial(first_release_scores, embedder), _SPLIT)


def _with_scope(row: dict[str, Any]) -> dict[str, Any]:
    """Add the `scope` and `confidence` columns to a link of format 1."""
    if not row["quotation"]:
        return row | {"scope": "none", "confidence": 1.0}
    if row["source"] == "none":
        return row | {"scope": "message", "confidence": WHOLE_PARENT}
    return row | {"scope": "sentence", "confidence": row["probability"]}


def _complete_links(links: Stage, shard: Shard, out: UPath) -> None:
    """Rewrite a shard's links of format 1 with today's columns."""
    file = shard_file(out, links.name, shard)
    if file.exists() and stored_marks(file) == {}:
        run_chain([Split(_SPLIT)], batch := Batch(shard.tables()))
        table = Links.with_ids(map(_with_scope, read_table(file).to_pylist()), batch)
        write_table(file, as_stored(links, {links.name: table}))


def continued(stages: Sequence[Stage], shards: Sequence[Shard], out: UPath, first_format: int) -> list[Stage]:
    """Return the stages for a folder. One of format 1 keeps its rules for sentences and conclusions."""
    if first_format > 1:
        return list(stages)
    for shard in shards:
        _complete_links(next(stage for stage in stages if isinstance(stage, Links)), shard, out)
    return [
        Split(_SPLIT)
        if isinstance(stage, Split)
        else _Arguments(stage.classifier, stage.picker, stage.linker, stage.key)
        if isinstance(stage, Arguments)
        else stage
        for stage in stages
    ]


def bring_up_to_date(address: str) -> None:
    """Do for a finished folder of format 1 what a rerun of `score` would, with no need of its inputs."""
    out = locate_input(address)
    try:
        summary = read_json(out / "summary.json")
        if summary["format_version"] > 1 or "comments_linked" not in summary:
            return
    except (OSError, KeyError, TypeError, UserError):  # the command says what is wrong with it
        return
    say(f"{out} is of format 1, and gains sentences and stances.")
    stance = StanceModel.at(FAST_NAME, pairs := PairModel.at(None))
    stages = scoring_stages(pairs, stance, None, LinkSettings(precision=summary["config"]["precision"]))
    with locked(out):
        catalogue, record = read_catalogue(out), read_record(out)
        if not (record and catalogue.additions):
            raise UserError(f"{address} lacks its run.json or _work/. Copy the whole folder.")
        settle(out, catalogue, [])
        shards = open_corpus(out).shards
        if missing := [file for shard in shards if not (file := shard_file(out, "links", shard)).exists()]:
            raise UserError(f"{missing[0]} is missing. Run its `argray score` command again.")
        record.format_version = FORMAT_VERSION
        record.contents[KEY] = stance.own_hash()
        record.keys |= {"sentences": [], "links/stance": [*record.keys["links"], KEY]}
        record.names = list(dict.fromkeys([*record.names, *keys_of(stages)]))
        write_record(out, record)
        done = run_stages([(continued(stages, shards, out, 1), shards)], out, None, "Upgrading", "comments")
        summary |= link_counts(done.counts) | {"format_version": FORMAT_VERSION, "hashes": record.contents}
        write_json(out / "summary.json", summary)

"""`argray score`."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any

from upath import UPath

from argray.claims.groups.given import read_claims
from argray.claims.settings import EMBEDDINGS, INSIDE_SCORED
from argray.commands import index
from argray.commands.dry_run import dry_run
from argray.commands.ingest import ingest_into
from argray.config import IndexConfig, ScoreConfig, scoring_tasks
from argray.corpus.read.inputs import Inputs, find_inputs
from argray.corpus.store.catalogue import read_catalogue
from argray.corpus.store.export import export, export_names
from argray.corpus.store.reading import added_inputs
from argray.corpus.store.shards import Shard
from argray.errors import UserError
from argray.files import SAMPLE, existing, locate, remove
from argray.migrations.format_1.scored import continued
from argray.migrations.models import embedding_model
from argray.migrations.records import RETIRED_MODELS
from argray.models.loader import is_builtin, model_type
from argray.models.settings import InferenceSettings
from argray.report.deposit.writing import write_deposit
from argray.report.score import write_score_report
from argray.runtime.cluster import cluster, has_cluster
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import say
from argray.runtime.run_record import exported_before, read_record
from argray.runtime.stage_runner import run_stages
from argray.runtime.workers import Workers
from argray.stages.base import keys_of
from argray.stages.comments import Comments, WholeThreads
from argray.stages.plan import shard_file
from argray.stages.scoring import link_counts, scoring_stages
from argray.tasks.pairs.language import (
    MULTILINGUAL_KEY,
    chooses_by_language,
    corpus_language,
    language_warnings,
    multilingual_hash,
)
from argray.tasks.pairs.model import BUILTIN_KEY, PairModel
from argray.tasks.pairs.settings import BUILTIN_NAME, FAST_NAME, MULTILINGUAL_NAME, LinkSettings
from argray.tasks.stance.model import StanceModel
from argray.tasks.valnov.model import CONCLUSIONS, PICKER_KEY, ValnovModel
from argray.training.seen import record_lineages

SMALL_BYTES = 1 << 20
"""The driver scores an input of at most this size itself, since workers would not repay Ray's start."""


def _retired_models(config: ScoreConfig, out: UPath, inputs: Inputs) -> dict[str, str]:
    """Return the recorded hashes of built-in models that no longer ship, if their tables are finished."""
    if config.dry_run or not (record := read_record(out)):
        return {}
    retired = {key: recorded for key, recorded in record.contents.items() if recorded in RETIRED_MODELS}
    if embedding_model(RETIRED_MODELS.get(retired.get(BUILTIN_KEY, ""))) != (config.pairs or BUILTIN_NAME):
        retired.pop(BUILTIN_KEY, None)
    if not config.valnov:
        retired.pop(PICKER_KEY, None)
    if not (config.valnov and is_builtin(config.valnov)):
        retired.pop("valnov model", None)
    # A folder of format 1 goes on choosing conclusions by its own rule.
    lasting = {key: retired[key] for key in retired if key == PICKER_KEY and record.first_format == 1}
    if not retired or config.redo:
        return lasting
    catalogue = read_catalogue(out)
    if added_inputs(inputs.files, catalogue.inputs, out, config):
        return lasting
    tables = {key: "links" if key == BUILTIN_KEY else "arguments" for key in retired}
    files = {key: {shard_file(out, tables[key], shard) for shard in catalogue.shards(out)} for key in retired}
    return lasting | {key: retired[key] for key in retired if existing(files[key]) == files[key]}


def _with_multilingual(keys: dict[str, list[str]]) -> dict[str, list[str]]:
    """Each table that depends on the built-in model depends on its multilingual sibling too."""
    return {
        name: sorted({*key, MULTILINGUAL_KEY}) if BUILTIN_KEY in key else key for name, key in keys.items()
    }


def _has_foreign_results(out: UPath) -> bool:
    """Whether an earlier run has begun on threads that are not in English."""
    record = read_record(out)
    shards = [shard for shard in read_catalogue(out).shards(out) if not shard.slice.english] if record else []
    stored = (
        shard_file(out, table, shard) for shard in shards for table in ("links", "arguments", EMBEDDINGS)
    )
    return bool(record and MULTILINGUAL_KEY in record.contents) or bool(existing(stored))


def _by_language(folder: Folder, english: PairModel, shards: Sequence[Shard]) -> dict[PairModel, list[Shard]]:
    """Give each shard to the built-in model that reads it, and record the second model if it is needed."""
    found = {english: [shard for shard in shards if shard.slice.english]}
    if foreign := [shard for shard in shards if not shard.slice.english]:
        found[multilingual := PairModel.at(MULTILINGUAL_NAME)] = foreign
        count = sum(shard.slice.messages for shard in foreign)
        say(f"{count:,} message(s) are in threads that are not in English, which {MULTILINGUAL_NAME} reads.")
        try:
            multilingual.hashes()
        except UserError as error:
            raise UserError(
                f"{error} With --pairs {BUILTIN_NAME}, the English model reads every thread."
            ) from None
        folder.add_contents({MULTILINGUAL_KEY: multilingual_hash()}, _with_multilingual(folder.record.keys))
    return {model: some for model, some in found.items() if some}


def _count_comments(out: UPath, links_changed: bool) -> int:
    """Bring `comments/` up to date, and return its number of rows. It needs no model and no worker."""
    sources = WholeThreads.all_in(out)
    for source in sources if links_changed else ():
        remove(shard_file(out, Comments.name, source))
    return run_stages([([Comments()], sources)], out, None, "Counting", "messages").counts[Comments.name]


def _index(config: ScoreConfig, out: UPath, workers: Workers | None) -> None:
    """Run `argray index` on the folder that was just scored."""
    shared = config.model_dump(
        include={"claims", "encoding", "redo", "workers", "seed", *InferenceSettings.model_fields}
    )
    index.run(IndexConfig(**shared, scored=str(out), out=str(out / INSIDE_SCORED)), workers)


def run(config: ScoreConfig) -> dict[str, Any]:
    started, out = time.monotonic(), out_folder("score", config)
    pairs = PairModel.at(config.pairs, config)
    by_language = chooses_by_language(config.pairs, config)
    inputs = find_inputs(config, out)
    retired = _retired_models(config, out, inputs)
    stance = StanceModel.at(config.stance or (FAST_NAME if BUILTIN_KEY in retired else None), pairs)
    valnov = ValnovModel.at(config.valnov) if config.valnov else None
    others = [model_type(task).at(name) for task in scoring_tasks() if (name := getattr(config, task))]
    if config.claims:
        read_claims(config.claims, config.encoding)  # so that a fault in it costs no scoring
    # An index that an earlier run made is renewed, not left stale.
    indexing = (
        config.index
        or bool(config.claims)
        or bool((earlier := read_record(out)) and EMBEDDINGS in earlier.keys)
    )
    chain = partial(scoring_stages, pairs, stance, valnov, indexing=indexing, others=others)
    if config.dry_run:
        return dry_run(config, chain)
    contents, keys = stance.hashes(), keys_of([*chain(config), Comments()])
    for added in [valnov, CONCLUSIONS, *others] if valnov else others:
        contents |= added.hashes()
    if by_language and _has_foreign_results(out):
        contents, keys = contents | {MULTILINGUAL_KEY: multilingual_hash()}, _with_multilingual(keys)
    use_gpu = config.use_gpu if any(stage.accelerated for stage in chain(config)) else bool(config.use_gpu)
    contents |= retired
    small = sum(file.size for file in inputs.files) <= SMALL_BYTES
    alone = small and not (valnov or config.workers or has_cluster())
    tables = ["messages", *(name for name in keys if "/" not in name and name != EMBEDDINGS)]
    formats = sorted({*config.export, *exported_before(out, "messages")})

    with ExitStack() as stack:
        folder = stack.enter_context(
            open_folder("score", config, contents, keys, export_names(formats, tables), config.redo)
        )
        if indexing and not alone:
            stack.enter_context(cluster())  # one Ray for both
        with nullcontext() if alone else folder.workers(config.workers, config.threads, use_gpu) as workers:
            corpus = ingest_into(folder, config, inputs)
            models = _by_language(folder, pairs, corpus.shards) if by_language else {pairs: corpus.shards}
            language = corpus_language(corpus.shards)
            for warning in language_warnings(
                language, pairs if list(models) == [pairs] else None, bool(valnov)
            ):
                corpus.tally.warnings.insert(0, warning)
                say(f"Warning: {warning}")
            runtime = (config.granted(workers.cpus, workers.gpus) if workers else config).only(LinkSettings)
            work = []
            for model, shards in models.items():
                stages = scoring_stages(
                    model,
                    stance if model == pairs else StanceModel.at(config.stance, model),
                    valnov,
                    runtime,
                    indexing,
                    others,
                )
                work.append((continued(stages, shards, out, folder.record.first_format), shards))
            with folder.timed("score"):
                done = run_stages(work, out, workers, "Scoring", "comments")
                comments = _count_comments(out, bool(done.computed["stance"]))
        linked = done.computed["links"]
        found = corpus.counts() | {"arguments": 0} | link_counts(done.counts)
        found |= {
            "comments": comments,
            "language": language,
            "comments_linked": sum(shard.comments for shard in corpus.shards),
            "comments_per_second": (rate := round(linked / (time.monotonic() - started), 1)),
            "stage_seconds": done.seconds,
            "sample": any(file.path.parent == locate(SAMPLE) for file in inputs.files),
        }
        if by_language and BUILTIN_KEY not in retired:
            found["pair_models"] = {
                model.name: sum(shard.comments for shard in shards) for model, shards in models.items()
            }
        summary = folder.save("summary.json", found)
        record_lineages(out, summary["provenance"]["models"].values())
        write_score_report(out, summary)
        if indexing:
            _index(config, out, workers)
        if "deposit" in formats:
            say(write_deposit(out, summary))
        exported = export(out, formats, tables)

    if linked:
        say(f"Linked {linked:,} comment{'s' * (linked > 1)}, {rate:,} a second.")
    elif found["comments_linked"]:
        say("Every comment was already linked.")
    if classified := done.computed["stance"] - linked:
        say(f"Gave a stance to the stored links of {classified:,} comments.")
    folder.announce(*(f"{name}/" for name in tables), *exported, "summary.json", "report.html")
    return summary

"""`argray index`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.checksums import json_if_intact
from argray.claims.groups import tables
from argray.claims.groups.answers import Embed, likes, reranked
from argray.claims.groups.finder import VERSION, Ask, ClaimFinder
from argray.claims.groups.given import GivenClaims, read_claims
from argray.claims.groups.key_points import LEAST_SIMILARITY, widened
from argray.claims.index.building import IndexBuilder
from argray.claims.index.damage import (
    RESULTS,
    damaged,
    file_checksums,
    forget_pieces,
    outdated_replies,
    piece_names,
    read_index_manifest,
    remove_shards,
    stored_shards,
)
from argray.claims.index.folder import FAISS_FILE, Store, gathered, table_file
from argray.claims.index.gather import ShardEmbedder
from argray.claims.index.isolation import isolated, run_isolated
from argray.claims.index.scored import MODEL_SETTINGS, ScoredCorpus, embedder_hashes
from argray.claims.reading.reader import ClaimReader
from argray.claims.settings import MANIFEST
from argray.config import IndexConfig
from argray.corpus.store.export import export, export_names
from argray.errors import UserError
from argray.files import (
    FORMAT_VERSION,
    digest_value,
    remove,
    write_bytes,
    write_json,
    write_table,
)
from argray.migrations.format_1.scored import bring_up_to_date
from argray.migrations.format_2.index import RETIRED_WORK
from argray.models.settings import InferenceSettings
from argray.report.claims import write_claims_report
from argray.report.elements.tables import counted
from argray.runtime.cluster import has_cluster
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import say
from argray.runtime.run_record import exported_before, read_record
from argray.runtime.runner import Job, Pool, outcomes, run_jobs
from argray.runtime.workers import Workers, on_cpus
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import MULTILINGUAL_NAME, LinkSettings

SMALL_TO_EMBED, SMALL_EMBEDDED = 3000, 20_000
"""The driver indexes up to this many sentences itself, sooner than Ray would start."""
_TABLES = list(tables.SCHEMAS)
_CLAIMS_A_JOB = 2000
_GIVEN = "_work/given.json"
"""The user's own claims, for a rerun that does not name them."""
_CORPUS = "_work/corpus.json"
"""The identity of the corpus whose shards the folder holds."""
_OF_VECTORS = ["embedder", "pooling", "precision"]
_KEYS = {"sentences": _OF_VECTORS, "replies": [*_OF_VECTORS, "link or stance model"]}

Json = dict[str, Any]
SetUp = Callable[[], Callable[..., None]]


class _Hashes(NamedTuple):
    contents: dict[str, str]
    """The hash of each model."""
    made: str
    """The hash of the models and their precision. An index with the same one can still be searched."""
    state: str
    """The hash of the models, the corpus and the user's claims. An index with the same one is up to date."""

    @classmethod
    def of(cls, scored: ScoredCorpus, pairs: PairModel, precision: str, given: list[str]) -> Self:
        """Hash all that an index depends on, to tell when it is out of date."""
        embedder = digest_value([embedder_hashes(pairs), pairs.embedding.pooling])
        contents = {"embedder": embedder, "link or stance model": scored.links_hash}
        made = digest_value([contents, precision])
        state = digest_value(
            [made, scored.identity, VERSION, _reader(pairs, InferenceSettings()).hash, given]
        )
        return cls(contents, made, state)


def _reader(pairs: PairModel, runtime: InferenceSettings) -> ClaimReader:
    return ClaimReader(runtime, english=pairs.name != MULTILINGUAL_NAME)


def _runtime(config: IndexConfig, workers: Workers | None) -> LinkSettings:
    granted = config.granted(workers.cpus, workers.gpus) if workers else config
    return LinkSettings(**granted.model_dump(include=set(InferenceSettings.model_fields)))


def _step(title: str, unit: str, jobs: Sequence[Job], set_up: SetUp, workers: Workers | None) -> None:
    """Run one step of the index. Each job's shard holds the arguments of the work."""

    def unpacking() -> Callable[[Sequence[Any]], None]:
        work = set_up()
        return lambda arguments: work(*arguments)

    run_jobs(title, unit, jobs, Pool(unpacking, workers))


def _gather(
    folder: Folder, scored: ScoredCorpus, pairs: PairModel, config: IndexConfig, workers: Workers | None
) -> Store:
    """Store each shard's sentences, vectors and replies in the index's folder, and open them."""
    out = folder.path
    if (reuses := scored.has_vectors_of(pairs)) or pairs.is_static:
        workers = on_cpus(workers)
    gatherer = ShardEmbedder(scored.path, out, partial(pairs.open, _runtime(config, workers)), reuses)
    jobs = [
        Job((shard,), shard.slice.messages, table_file(out, "replies", shard.name).exists)
        for shard in scored.shards
    ]
    _step("Embedding", "messages", jobs, lambda: gatherer, workers)
    return gathered(out, [shard.name for shard in scored.shards])


def compress(builder: IndexBuilder, workers: Workers | None) -> None:
    """Train the compressed index, and encode each shard's vectors with it."""
    training = Job((), 1, builder.trained_file.exists)
    _step("Training", "indexes", [training], lambda: partial(run_isolated, builder.train), workers)
    parts = enumerate(builder.store.parts)
    jobs = [Job((number,), part.sentences, builder.codes_file(number).exists) for number, part in parts]
    _step("Compressing", "sentences", jobs, partial(isolated, builder.encoder), workers)


class _Grouping(NamedTuple):
    """The steps from an index's sentences to its claims and their answers."""

    finder: ClaimFinder
    here: ClaimReader
    """The reader for this process."""
    workers: Workers | None

    def _run(self, title: str, unit: str, work: Callable[..., None], pieces: Mapping[UPath, Any]) -> None:
        finder, workers = self.finder, self.workers
        jobs = [Job(piece, 1, piece[0].exists) for piece in pieces.items()]
        # A step may run in this process, and a model that it opened could not be sent to the next one.
        _step(title, unit, jobs, lambda: partial(work, deepcopy(finder) if workers else finder), workers)

    def _read(self, what: str, ask: Ask, texts: pd.Series, key_points: pd.Series) -> np.ndarray:
        """Read each text against its key point."""
        pieces = self.finder.readings(what, [*zip(texts, key_points, strict=True)])
        self._run(f"Reading {what}", "jobs", partial(ClaimFinder.read, ask=ask), pieces)
        return self.finder.answers(pieces, ask)

    def claims(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Group the sentences by key points, and return the claims and their members."""
        finder = self.finder
        self._run("Finding claims", "shards", ClaimFinder.find_candidates, finder.bundles())
        self._run("Grouping", "cells", ClaimFinder.group, finder.cells())
        keys = tables.key_points(members := finder.members())
        self._run("Comparing key points", "cells", ClaimFinder.compare, meetings := finder.meetings(keys))
        into, denials = tables.merged(keys, finder.relations(meetings))
        moved = members[members["key"].isin(into)]
        new_keys = moved["key"].map(into).map(keys.set_index("key")["text"])
        relations = self._read("merged claims", ClaimReader.relations, moved["text"], new_keys)
        members.loc[moved.index, "probability"] = same = widened(relations, moved["breadth"].to_numpy())
        members = members.drop(moved.index[same < self.here.merge])
        opposite, denied = tables.given_denials(finder.given, self.here)
        members["key"] = members["key"].map(into | opposite).astype("str").fillna(members["key"])
        return tables.named(members, denied + denials, finder.given)

    def answers(self, claims: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
        """Return a reply for each claim and person who answers it, the strongest first."""
        answers = tables.answers_to(members, self.finder.store.tables("replies"))
        counters = answers[answers["stance"] == "disagree"]
        key_points = counters["claim_id"].map(claims.set_index("id")["text"])
        return reranked(answers, self._read("counters", ClaimReader.counters, counters["reply"], key_points))


def _with_likes(
    answers: pd.DataFrame, embedder: Callable[[], Embed], workers: Workers | None
) -> pd.DataFrame:
    """Give each counter the rank of the strongest counter of its claim that says much the same."""

    def set_up() -> Callable[[pd.DataFrame], pd.Series]:
        embed = embedder()
        return lambda some: some.groupby("claim_id")["reply"].transform(lambda own: likes(list(own), embed))

    counters = answers[answers["stance"] == "disagree"]
    jobs = [
        Job(some, len(some))
        for _, some in counters.groupby(counters.groupby("claim_id").ngroup() // _CLAIMS_A_JOB)
    ]
    found = [ranks for _, ranks in outcomes("Comparing counters", "replies", jobs, Pool(set_up, workers))]
    return answers.assign(like=pd.concat([pd.Series(dtype="Int64"), *found]).astype("Int64") + 1)


def _embedder(pairs: PairModel, runtime: LinkSettings) -> Embed:
    return pairs.open(runtime).embedder


def _claims(
    builder: IndexBuilder, pairs: PairModel, config: IndexConfig, given: list[str], workers: Workers | None
) -> dict[str, pa.Table]:
    """Find the claims and their answers, and return their tables."""
    store, here, runtime = builder.store, _runtime(config, None), _runtime(config, workers)
    centres = run_isolated(builder.cell_centres, ClaimFinder.cell_count(store))
    vectors = _embedder(pairs, here)(given) if given else np.empty((0, store.width), np.float32)
    finder = ClaimFinder(store, builder.work, centres, _reader(pairs, runtime), GivenClaims(given, vectors))
    grouping = _Grouping(finder, _reader(pairs, here), workers)
    claims, members = grouping.claims()
    answers = _with_likes(grouping.answers(claims, members), partial(_embedder, pairs, runtime), workers)
    return tables.claim_tables(claims, members, answers)


def _build(
    folder: Folder, builder: IndexBuilder, find: Callable[[], dict[str, pa.Table]], workers: Workers | None
) -> Json:
    """Build and store the index and its claims, and return the manifest's entries."""
    out, store = folder.path, builder.store
    builder.forget_damaged()
    if not builder.is_exact:
        with folder.timed("compress"):
            compress(builder, workers)
    with folder.timed("group"):
        results = find()
    with folder.timed("merge"):
        index, recall = run_isolated(builder.searchable)
    for name in (MANIFEST, "summary.json", "report.html"):
        remove(out / name)
    write_bytes(out / FAISS_FILE, index)
    for name, table in results.items():
        write_table(table_file(out, name, "all"), table)
    found = {
        "sentences": len(store),
        "claims": len(results["claims"]),
        "given": sum(results["claims"]["given"].to_pylist()),
        "members": len(results["members"]),
        "exact": builder.is_exact,
        "recall_at_10": round(recall, 3),
        "bytes_per_sentence": round(len(index) / len(store), 1),
    }
    parts = [part._asdict() for part in store.parts]
    return {"found": found, "bytes": len(index), "width": store.width, "parts": parts}


def _names_a_model(config: IndexConfig) -> bool:
    """Whether the user gave any setting that chooses the model."""
    return any(getattr(config, name) != IndexConfig.model_fields[name].default for name in MODEL_SETTINGS)


def _earlier_corpus(out: UPath, scored: ScoredCorpus) -> Json:
    """Return the identity of the corpus indexed before. Refuse one that `scored` does not continue."""
    if not scored.continues(earlier := json_if_intact(out / _CORPUS)):
        raise UserError(f"{out} is the index of another corpus than {scored.path}. Choose another --out.")
    return earlier


def _given_before(out: UPath) -> list[str]:
    return json_if_intact(out / _GIVEN).get("claims", [])


def _inputs_changed_the_model(out: UPath, scored: ScoredCorpus, earlier: Json, hashes: _Hashes) -> bool:
    """Whether added inputs brought another language, and with it another built-in model."""
    has_grown = 0 < len(earlier.get("inputs", ())) < len(scored.identity["inputs"])
    record = read_record(out)
    return bool(has_grown and scored.pair_models and record and record.contents != hashes.contents)


def _forget_outdated(out: UPath, scored: ScoredCorpus, hashes: _Hashes) -> Json:
    """Remove the shards' files that are damaged or of other content. Returns the manifest, if it holds."""
    manifest = read_index_manifest(out)
    manifest = manifest if manifest.get("made") == hashes.made else {}
    earlier = _earlier_corpus(out, scored) or (
        scored.identity if manifest.get("state") == hashes.state else {}
    )
    stored, shards = stored_shards(out), {shard.name for shard in scored.shards}
    outdated = stored & scored.shards_since(earlier)
    listed = {part["name"] for part in manifest.get("parts", ())}
    spoilt = damaged(out, piece_names((shards & (stored | listed)) - outdated), manifest)
    spoilt += outdated_replies(out, shards - outdated, spoilt)
    if not manifest or outdated & listed or listed & {path.stem for path in spoilt}:
        manifest = {}
        remove(out / MANIFEST)
    forget_pieces(out, shards, spoilt)
    remove_shards(out, outdated)
    write_json(out / _CORPUS, scored.identity)
    return manifest


def _workers(
    folder: Folder, scored: ScoredCorpus, pairs: PairModel, config: IndexConfig, granted: Workers | None
) -> AbstractContextManager[Workers | None]:
    """Provide the workers for indexing, or None if the corpus is small enough for this process."""
    small = scored.sentences <= (SMALL_EMBEDDED if scored.has_vectors_of(pairs) else SMALL_TO_EMBED)
    if small and not (config.workers or has_cluster()):
        return nullcontext()
    if granted:
        folder.gpus = granted.gpus
        return nullcontext(granted)
    return folder.workers(config.workers, config.threads, config.use_gpu)


def _renewed(
    folder: Folder,
    scored: ScoredCorpus,
    pairs: PairModel,
    config: IndexConfig,
    hashes: _Hashes,
    given: list[str],
    granted: Workers | None,
) -> Json:
    """Bring the index up to date, and return its counts."""
    out, shards = folder.path, [shard.name for shard in scored.shards]
    manifest = _forget_outdated(out, scored, hashes)
    intact = manifest.get("files", {})
    if manifest.get("state") == hashes.state and not damaged(out, RESULTS, manifest):
        say("Every sentence was already indexed.")
    else:
        with _workers(folder, scored, pairs, config, granted) as workers:
            with folder.timed("embed"):
                store = _gather(folder, scored, pairs, config, workers)
            work = folder.work / "graph" / hashes.state
            builder = IndexBuilder(store, work, config.seed, bool(workers and workers.gpus))
            manifest = _build(
                folder, builder, partial(_claims, builder, pairs, config, given, workers), workers
            )
        intact = {name: checksum for name, checksum in intact.items() if name not in RESULTS}
    manifest |= {
        "format_version": FORMAT_VERSION,
        "made": hashes.made,
        "state": hashes.state,
        "pairs": pairs.address or pairs.name,
        "embedding": config.model_dump(include={"embedder", "pooling"}),
        "files": file_checksums(out, shards, intact),
    }
    write_json(out / MANIFEST, manifest)
    remove_shards(out, stored_shards(out) - set(shards))
    for name in ("graph", *RETIRED_WORK):
        remove(folder.work / name)
    return manifest["found"]


def run(config: IndexConfig, granted: Workers | None = None) -> Json:
    """Index a scored folder. `score` passes its workers as `granted`, so they are not planned again."""
    bring_up_to_date(config.scored)
    scored, out = ScoredCorpus.at(config.scored), out_folder("index", config)
    earlier = _earlier_corpus(out, scored)
    if not (is_named := _names_a_model(config)):
        config = config.model_copy(update=scored.model_settings())
    pairs = PairModel.at(config.pairs, config)
    given = read_claims(config.claims, config.encoding) if config.claims else _given_before(out)
    hashes = _Hashes.of(scored, pairs, config.precision, given)
    redo = config.redo or (not is_named and _inputs_changed_the_model(out, scored, earlier, hashes))
    formats = sorted({*config.export, *exported_before(out, "claims")})
    exports = export_names(formats, _TABLES)

    with open_folder("index", config, hashes.contents, _KEYS, exports, redo) as folder:
        if given:
            write_json(out / _GIVEN, {"claims": given})
        found = _renewed(folder, scored, pairs, config, hashes, given, granted)
        source = {"scored": str(scored.path), "sample": scored.summary["sample"], "scoring": scored.summary}
        reader = _reader(pairs, config)
        used = {"hash": reader.hash, **reader.thresholds, "least_similarity": LEAST_SIMILARITY}
        summary = folder.save("summary.json", found | source, {"claim_reader": used})
        write_claims_report(out, summary, scored.path)
        exported = export(out, formats, _TABLES, scored.path)

    claims = counted(
        found["claims"] - found["given"], "recurring claim"
    ) + f" beside your {len(given)}" * bool(given)
    say(f"Indexed {counted(found['sentences'], 'sentence')}, and found {claims}.")
    folder.announce(*(f"{name}/" for name in _TABLES), FAISS_FILE, *exported, "summary.json", "report.html")
    return summary

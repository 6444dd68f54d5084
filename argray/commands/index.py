"""`argray index`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from upath import UPath

from argray.checksums import json_if_intact
from argray.claims.groups.linkage import VERSION
from argray.claims.groups.tables import claim_tables
from argray.claims.index.building import IndexBuilder
from argray.claims.index.damage import (
    RESULTS,
    damaged,
    file_checksums,
    forget_pieces,
    piece_names,
    read_index_manifest,
    remove_shards,
    stored_shards,
)
from argray.claims.index.folder import FAISS_FILE, Store, gathered, table_file
from argray.claims.index.gather import ShardEmbedder
from argray.claims.index.isolation import isolated, run_isolated
from argray.claims.index.scored import MODEL_SETTINGS, ScoredCorpus, embedder_hashes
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
from argray.runtime.runner import Job, Pool, run_jobs
from argray.runtime.workers import Workers, on_cpus
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings

SMALL_TO_EMBED, SMALL_EMBEDDED = 3000, 100_000
"""The driver indexes up to this many sentences itself, sooner than Ray would start."""
_TABLES = ("claims", "members")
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
    """The hash of the models and the corpus. An index with the same one is up to date."""

    @classmethod
    def of(cls, scored: ScoredCorpus, pairs: PairModel, precision: str) -> Self:
        """Hash the models and the corpus that an index depends on, to tell when it is out of date."""
        embedder = digest_value([embedder_hashes(pairs), pairs.embedding.pooling])
        contents = {"embedder": embedder, "link or stance model": scored.links_hash}
        made = digest_value([contents, precision])
        state = digest_value([made, scored.identity, VERSION])
        return cls(contents, made, state)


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
    granted = config.granted(workers.cpus, workers.gpus) if workers else config
    runtime = LinkSettings(**granted.model_dump(include=set(InferenceSettings.model_fields)))
    gatherer = ShardEmbedder(scored.path, out, partial(pairs.open, runtime), reuses)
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


def group(builder: IndexBuilder, workers: Workers | None) -> tuple[np.ndarray, np.ndarray]:
    """Group the sentences into claims, and return each one's central row and similarity to it."""

    def run(title: str, set_up: SetUp, pieces: Sequence[Any], workers: Workers | None) -> None:
        _step(
            title,
            "sentences",
            [Job(piece, len(piece[-1]), piece[0].exists) for piece in pieces],
            set_up,
            workers,
        )

    nodes, firsts = builder.nodes()
    if not builder.nodes_file.exists():
        run_isolated(builder.index_nodes, nodes)
    searchers = workers if builder.is_exact else on_cpus(workers)  # FAISS's fast scan has no GPU code
    run("Finding neighbours", partial(isolated, builder.edge_finder), builder.edge_pieces(nodes), searchers)
    run("Grouping", lambda: builder.find_groups, pieces := builder.group_pieces(nodes), on_cpus(workers))
    return builder.centres(firsts, [path for path, *_ in pieces])


def _build(folder: Folder, builder: IndexBuilder, workers: Workers | None) -> Json:
    """Build and store the index and its claims, and return the manifest's entries."""
    out, store = folder.path, builder.store
    builder.forget_damaged()
    if not builder.is_exact:
        with folder.timed("compress"):
            compress(builder, workers)
    with folder.timed("group"):
        claims, members = claim_tables(store, *group(builder, workers))
    with folder.timed("merge"):
        index, recall = run_isolated(builder.searchable)
    for name in (MANIFEST, "summary.json", "report.html"):
        remove(out / name)
    write_bytes(out / FAISS_FILE, index)
    write_table(table_file(out, "claims", "all"), claims)
    write_table(table_file(out, "members", "all"), members)
    found = {
        "sentences": len(store),
        "claims": len(claims),
        "members": len(members),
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
    return folder.workers(config.workers, config.threads, not pairs.is_static and config.use_gpu)


def _renewed(
    folder: Folder,
    scored: ScoredCorpus,
    pairs: PairModel,
    config: IndexConfig,
    hashes: _Hashes,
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
            manifest = _build(
                folder, IndexBuilder(store, work, config.seed, bool(workers and workers.gpus)), workers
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
    hashes = _Hashes.of(scored, pairs, config.precision)
    redo = config.redo or (not is_named and _inputs_changed_the_model(out, scored, earlier, hashes))
    formats = sorted({*config.export, *exported_before(out, "claims")})
    exports = export_names(formats, _TABLES)

    with open_folder("index", config, hashes.contents, _KEYS, exports, redo) as folder:
        found = _renewed(folder, scored, pairs, config, hashes, granted)
        source = {"scored": str(scored.path), "sample": scored.summary["sample"], "scoring": scored.summary}
        summary = folder.save("summary.json", found | source)
        write_claims_report(out, summary, scored.path)
        exported = export(out, formats, _TABLES, scored.path)

    sentences, claims = counted(found["sentences"], "sentence"), counted(found["claims"], "recurring claim")
    say(f"Indexed {sentences}, and found {claims}.")
    folder.announce("claims/", "members/", FAISS_FILE, *exported, "summary.json", "report.html")
    return summary

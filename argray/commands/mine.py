"""`argray mine`."""

import functools
import gzip
import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from upath import UPath

from argray.commands.ingest import MINED, ingest_into
from argray.config import MineConfig
from argray.corpus.read.inputs import find_inputs
from argray.corpus.read.json_files import read_json_lines
from argray.corpus.store.shards import Shard
from argray.errors import UserError
from argray.files import read_json, write_bytes, write_json
from argray.runtime.cluster import has_cluster
from argray.runtime.out_folder import open_folder, out_folder
from argray.runtime.progress import say
from argray.runtime.runner import Job, Pool, run_jobs
from argray.tasks.pairs.data.mining import exchanges, five_way_rows, mine_links, split_of
from argray.tasks.pairs.data.rows import Link

SPLITS = ("train", "dev", "test")
SMALL_BYTES = 1 << 20
"""An input up to this size is mined sooner than Ray would start, so the driver does it."""


def _mine(shard_and_file: tuple[Shard, UPath]) -> None:
    """Mine one shard's quotes for labelled links, and write them to its file."""
    (shard, file), skipped = shard_and_file, Counter[str]()
    links = mine_links((exchange for thread in shard.threads() for exchange in exchanges(thread)), skipped)
    write_json(file, {"links": [link.model_dump() for link in links], "skipped": skipped})


class _Mined:
    """The shards' links, read back a thread at a time."""

    def __init__(self, files: Sequence[UPath]) -> None:
        self.skipped: Counter[str] = Counter()
        self.files: dict[str, set[UPath]] = defaultdict(set)
        for file in files:
            found = read_json(file)
            self.skipped += Counter(found["skipped"])
            for link in found["links"]:
                self.files[link["thread"]].add(file)

    def threads(self) -> Iterator[list[Link]]:
        read = functools.lru_cache(maxsize=8)(read_json)
        for thread, files in sorted(self.files.items()):
            links = [
                Link(**link) for file in files for link in read(file)["links"] if link["thread"] == thread
            ]
            yield sorted(links, key=lambda link: link.id)


def _earlier_splits(out: UPath) -> dict[str, str]:
    """Return the split of each thread mined before. It stays there, as a model may have trained on it."""
    files = {split: out / f"links-{split}.jsonl.gz" for split in SPLITS}
    rows = (
        (row, split) for split, file in files.items() if file.exists() for _, row in read_json_lines(file)
    )
    return {row["thread"]: split for row, split in rows if isinstance(row, dict) and "thread" in row}


def _write_splits(out: UPath, mined: _Mined, config: MineConfig) -> dict[str, int]:
    """Write each split's five-way file and links file, and return the number of rows in each."""
    splits = {
        thread: split_of(thread, config.dev_share, config.test_share, config.seed) for thread in mined.files
    }
    splits |= _earlier_splits(out)
    packed = {f"{kind}{split}.jsonl.gz": io.BytesIO() for kind in ("", "links-") for split in SPLITS}
    files = {name: gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) for name, buffer in packed.items()}
    rows = dict.fromkeys(packed, 0)
    for links in mined.threads():
        five_way = list(five_way_rows(links, config.seed, config.other_comments))
        for kind, some in (("", five_way), ("links-", links)):
            name = f"{kind}{splits[links[0].thread]}.jsonl.gz"
            files[name].writelines(row.model_dump_json(exclude_none=True).encode() + b"\n" for row in some)
            rows[name] += len(some)
    for name, file in files.items():
        file.close()
        write_bytes(out / name, packed[name].getvalue())
    return rows


def run(config: MineConfig) -> dict[str, Any]:
    inputs = find_inputs(config, out_folder("mine", config))
    with open_folder("mine", config, {}) as folder:
        small = sum(file.size for file in inputs.files) <= SMALL_BYTES
        alone = small and not (config.workers or has_cluster())
        with nullcontext() if alone else folder.workers(config.workers, 1) as workers:
            corpus = ingest_into(folder, config, inputs)
            files = {shard: folder.path / MINED / f"{shard.name}.json" for shard in corpus.shards}
            jobs = [Job((shard, file), shard.comments, file.exists) for shard, file in files.items()]
            with folder.timed("mine"):
                run_jobs("Mining", "comments", jobs, Pool(lambda: _mine, workers))
        mined = _Mined(list(files.values()))
        if not mined.files:
            raise UserError("nothing to mine: no comment quotes an earlier message and then answers")
        with folder.timed("write"):
            rows = _write_splits(folder.path, mined, config)
        found = {"rows": rows, "quotes_skipped": dict(mined.skipped), "threads_with_links": len(mined.files)}
        summary = folder.save("summary.json", corpus.counts() | found)
    for split, share in zip(SPLITS, (1, config.dev_share, config.test_share), strict=True):
        links, five_way = rows[f"links-{split}.jsonl.gz"], rows[f"{split}.jsonl.gz"]
        say(f"{split}: {links:,} links and {five_way:,} five-way rows")
        if share and not links:
            say(f"Warning: no thread fell to {split}. Add inputs, or try other shares or another --seed.")
    folder.announce("{train,dev,test}.jsonl.gz", "links-{train,dev,test}.jsonl.gz", "summary.json")
    return summary

"""`argray search`. It imports no Ray."""

import re
import shutil
import sys
import textwrap
from typing import Any

import pandas as pd
import pyarrow as pa

from argray.claims.search import CorpusIndex
from argray.config import SearchConfig
from argray.files import FORMAT_VERSION, locate, write_table
from argray.models.settings import InferenceSettings
from argray.runtime.progress import say
from argray.runtime.run_record import NAMES, RunRecord, admitted
from argray.tasks.pairs.settings import LinkSettings

_LONGEST = 400
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""Control characters, and those that turn the direction of what follows."""


def _write(hits: pd.DataFrame, config: SearchConfig) -> None:
    """Store the hits in `--out`, in place of those of any earlier search."""
    out, names = locate(str(config.out)), ["_work", *NAMES["search"]]
    record = RunRecord(format_version=FORMAT_VERSION, command="search", settings={}, contents={}, names=names)
    with admitted(out, record):
        write_table(out / "hits" / "all.parquet", pa.Table.from_pandas(hits, preserve_index=False))
    say(f"Wrote hits/ in {out}")


def find(config: SearchConfig) -> pd.DataFrame:
    """Run the search, store its hits if `--out` is given, and return them."""
    runtime = LinkSettings(**config.model_dump(include=set(InferenceSettings.model_fields)))
    hits = CorpusIndex(config.index, runtime, config.pairs).search(config.text, config.top, config.stance)
    if config.out:
        _write(hits, config)
    return hits


def _printable(text: str) -> str:
    """Shorten a forum's text, and remove what could steer a terminal or fail in its encoding."""
    text = " ".join(_STEERING.sub(" ", text).split())
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


def table(hits: pd.DataFrame) -> str:
    """Lay the hits out as text for the terminal."""
    width, replies = max(40, shutil.get_terminal_size((110, 0)).columns - 13), "reply" in hits
    lines = ["  Strength   Reply, and what it answers" if replies else "Similarity   Sentence"]
    alike = hits["like"].value_counts() if replies else None
    for hit in (hits.drop_duplicates("like") if replies else hits).to_dict("records"):
        where = f"in {hit['thread_id']}" + (f": {hit['title']}" if hit["title"] else "")
        if alike is not None and alike[hit["like"]] > 1:
            where = f"and {alike[hit['like']] - 1} more like it; {where}"
        answered = f"{hit.get('comment_id')} answers ({hit['similarity']:.2f}): {hit['text']}"
        first, *rest = (hit["reply"], answered, where) if replies else (hit["text"], where)
        cell = textwrap.wrap(_printable(first), width) or [""]
        cell += [f"  {line}" for text in rest for line in textwrap.wrap(_printable(text), width - 2)]
        lines += [f"{hit['strength' if replies else 'similarity']:10.2f}   {cell[0]}"]
        lines += [f"{'':13}{line}" for line in cell[1:]]
    return "\n".join(lines)


def run(config: SearchConfig) -> dict[str, Any]:
    if len(hits := find(config)):
        print(table(hits))
    else:
        say(f"No reply near that text takes the stance {config.stance}.")
    return {"hits": len(hits)}

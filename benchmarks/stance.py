"""How the light stance model does on a source that it has not seen, and what it adds to scoring.

python -m benchmarks.stance sources runs/builtin-stance $DATA
python -m benchmarks.stance time $DATA/aita [THREADS]

The first takes the folder that scripts/stance/build.py wrote. Each source in turn is left out of the labels,
which are then its test. The weak labels keep all forums, so only masks is wholly unseen.
"""

import sys
import tempfile
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

from argray.commands.score import stages
from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.shards import units_to_table
from argray.corpus.store.threads import threads_of
from argray.files import locate
from argray.pairs.loading import PairModel
from argray.pairs.settings import LinkSettings
from argray.stages.base import Batch
from argray.stance.data.rows import question_of, read_rows
from argray.stance.judge import columns_of
from argray.stance.loading import StanceModel
from argray.stance.metrics import stance_marks, stance_scores
from scripts.stance.build import ON_LABELS, data_files, trained


def leave_each_source_out(built: Path, data: Path) -> None:
    files = [built / "unquoted.jsonl", built / "short.jsonl", *data_files(data, "train")]
    sources: dict[str, list[Path]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files):
            rows = read_rows(locate(file))
            for forum in {row.forum for row in rows}:
                name = (forum or file.name).split("-")[0]
                sources.setdefault(name, []).append(path := Path(scratch, f"{name}-{number}.jsonl"))
                path.write_text("".join(row.model_dump_json() + "\n" for row in rows if row.forum == forum))
        for name, own in sorted(sources.items()):
            others = [path for other, paths in sources.items() if other != name for path in paths]
            model = trained(
                Path(scratch, f"without {name}"), start=built / "words", train=others, **ON_LABELS
            )
            rows = [row for path in own for row in read_rows(locate(path))]
            said = StanceModel.at(str(model)).open(LinkSettings())([question_of(row) for row in rows])
            scores = stance_scores(stance_marks(rows, list(map(columns_of, said))))
            print(f"  on {name}, {len(rows):,} rows: {scores}")


def time_stages(dump: str, count: int | None) -> None:
    """CPU seconds on one thread, with the models open. Reading and Ray would add to the rest."""
    threads = list(islice(threads_of(read_messages(CorpusSettings(inputs=[dump]))), count))
    pairs, seconds = PairModel.at(None), defaultdict[str, float](float)
    chain = stages(pairs, StanceModel.at(None, pairs), None, LinkSettings(threads=1))
    for number, some in enumerate([threads[:1], *(threads[n : n + 8] for n in range(0, len(threads), 8))]):
        batch = Batch({"messages": units_to_table(some)})
        for stage in chain:
            start = time.process_time()
            batch.tables[stage.name] = stage(batch)
            seconds[stage.name] += (time.process_time() - start) * bool(number)
    comments, own = sum(len(each.replies) for each in threads), seconds["stance"]
    print(f"{comments:,} comments: stance takes {1000 * own / comments:.2f} ms each, ", end="")
    print(f"and adds {own / (sum(seconds.values()) - own):.1%} to the other stages")


if __name__ == "__main__":
    if sys.argv[1] == "sources":
        leave_each_source_out(*map(Path, sys.argv[2:]))
    else:
        time_stages(sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else None)

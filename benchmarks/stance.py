"""How the light stance model does on a source that it has not seen.

python -m benchmarks.stance runs/stance $DATA

It takes the folder that `python -m recipes.stance` wrote. Each source in turn is left out of the labels,
which are then its test. The weak labels keep all forums, so only masks is wholly unseen.
"""

import sys
import tempfile
from pathlib import Path

from argray.files import locate
from argray.tasks.pairs.data.stances import read_rows
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.classifier import columns_of
from argray.tasks.stance.data.examples import question_of
from argray.tasks.stance.metrics import stance_marks, stance_scores
from argray.tasks.stance.model import StanceModel
from recipes.steps import config_of, trained


def leave_each_source_out(built: Path, data: Path) -> None:
    config, words = config_of("stance"), built / "words" / "model"
    files = [built / "data" / f"{kind}.jsonl" for kind in ("unquoted", "short")]
    files += [data / name for name in config["public_train"]]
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
                "stance", Path(scratch, f"without {name}"), start=words, train=others, **config["on_labels"]
            )
            rows = [row for path in own for row in read_rows(locate(path))]
            said = StanceModel.at(str(model)).open(LinkSettings())([question_of(row) for row in rows])
            scores = stance_scores(stance_marks(rows, list(map(columns_of, said))))
            print(f"  on {name}, {len(rows):,} rows: {scores}")


if __name__ == "__main__":
    leave_each_source_out(*map(Path, sys.argv[1:]))

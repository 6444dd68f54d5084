"""The codes model: its F1 by the number of labels, codes that a rule decides, and its times.

python -m benchmarks.codes TRAIN HELD_OUT FORUM --out FOLDER [--steps curve rules …]

TRAIN and HELD_OUT are files that `recipes.labels.join` wrote, and FORUM is under 1 MiB of threads.
A rerun skips the steps that are done. Only the step `training` starts Ray.
"""

import argparse
import functools
import json
import re
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import LogisticRegression

import argray
from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.codebook import Codebook
from argray.files import locate
from argray.models.encoder import Encoder
from argray.models.labels import NLI_LABELS, label_order
from argray.models.settings import InferenceSettings
from argray.models.tokens import LONGEST_INPUT, Pair
from argray.tasks.codes.evaluation import CodesBenchmark
from argray.tasks.codes.features import FeatureEncoder
from argray.tasks.codes.metrics import codes_scores, labels_of
from argray.tasks.codes.model import CodesClassifier, CodesModel
from argray.tasks.codes.rows import read_rows
from argray.tasks.codes.settings import WORKED_CODEBOOK, TrainCodesConfig
from argray.tasks.codes.task import CodesTask
from argray.tasks.pairs.reader.reader import BUILTIN
from argray.training.export import export_model
from argray.training.loop import Trainer
from recipes.codes.join import coded_rows

CODES, RUNTIME = Codebook.read(WORKED_CODEBOOK), InferenceSettings(threads=1)
DRAWS = {100: 5, 300: 5, 1000: 3}
"""How many runs of the training rows are tried at each size. They overlap only at 1,000."""
NLI = "cross-encoder/nli-deberta-v3-xsmall"
HYPOTHESES = {
    "concession": ["The reply agrees.", "The reply partly agrees, but objects.", "The reply does not agree."],
    "attack": ["The reply insults the other person.", "The reply is civil."],
    "experience": ["The reply tells of a personal experience.", "The reply states an opinion."],
}
RULES = {"number": r"\b\d", "you": r"(?i)\byou", "asks": r"\?", "but": r"(?i)\bbut\b", "long": r"(?s).{200}"}


class Run:
    def __init__(self, given: argparse.Namespace) -> None:
        self.given, self.out, self.known = given, given.out, dict[Pair, np.ndarray]()
        self.rows = coded_rows(given.train)
        self.held = CodesBenchmark(read_rows(locate(self.file("held-out", coded_rows(given.held_out)))))
        self.held.codes = CODES

    def file(self, name: str, rows: Sequence[Any]) -> Path:
        (path := self.out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def draw(self, size: int, number: int = 0) -> Path:
        start = number * len(self.rows) // DRAWS[size]
        return self.file(f"train-{size}-{number}", (self.rows * 2)[start : start + size])

    @functools.cached_property
    def encoder(self) -> FeatureEncoder:
        return FeatureEncoder(BUILTIN, RUNTIME, LONGEST_INPUT)

    def features(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Run the frozen encoder once for each row, however many trainings read it."""
        if new := [pair for pair in pairs if pair not in self.known]:
            self.known |= zip(new, self.encoder.features(new), strict=True)
        return np.array([self.known[pair] for pair in pairs])

    def fit(self, train: Path, codebook: Path = WORKED_CODEBOOK, **settings: Any) -> Any:
        """Train as `train codes` does, in this process."""
        task = CodesTask(TrainCodesConfig.parse({"train": train, "codebook": codebook} | settings))
        mapper: Any = lambda _, shards: ((s, self.features(s[1]).astype(np.float16)) for s in shards)  # noqa: E731
        trainer = Trainer(task, task.prepare(mapper, self.out))
        trainer.fit()
        return trainer

    def saved(self, trainer: Trainer, name: str) -> Path:
        export_model(trainer, trainer.task.inventory(), locate(self.out / name))
        return self.out / name

    def tested(self, model: CodesClassifier) -> dict[str, float]:
        return self.held.statistic(self.held.marks(self.held.predict(model)))

    def marked(self, said: Sequence[np.ndarray]) -> dict[str, float]:
        labels = labels_of((row.codes for row in self.held.rows), CODES)
        return codes_scores(np.dstack([labels, np.transpose(said)]), CODES)

    def curve(self) -> Any:
        def one(file: Path) -> dict[str, float]:
            trainer = self.fit(file)
            calibration, _ = trainer.task.calibrated(trainer.state.best_outputs, trainer.prepared)
            frozen: Any = SimpleNamespace(features=self.features)
            return self.tested(CodesClassifier(CODES, frozen, trainer.model.arrays() | calibration._asdict()))

        return {size: _mean([one(self.draw(size, n)) for n in range(DRAWS[size])]) for size in DRAWS}

    def vectors(self) -> Any:
        """Logistic regression with balanced classes. Its C and its input are chosen on the held-out rows."""
        embedder = Embedder(EmbedderSettings(), RUNTIME)
        vector = functools.cache(lambda text: embedder([text])[0])

        def one(file: Path, strength: float, sides: Sequence[str]) -> dict[str, float]:
            rows = list(read_rows(locate(file)).values())
            train, test = (
                [np.hstack([vector(getattr(row, side)) for side in sides]) for row in some]
                for some in (rows, self.held.rows)
            )
            regression = LogisticRegression(C=strength, class_weight="balanced", max_iter=500)
            labels = labels_of((row.codes for row in rows), CODES)
            return self.marked([regression.fit(train, own).predict(test) for own in labels.T])

        return {
            size: _best(
                _mean([one(self.draw(size, n), strength, sides) for n in range(DRAWS[size])])
                for strength in (0.1, 1, 10, 100)
                for sides in (["reply"], ["quotation", "reply"])
            )
            for size in DRAWS
        }

    def nli(self) -> Any:
        """The answer that is most entailed: as it is, or after each hypothesis's mean is taken off."""
        encoder = Encoder(NLI, "logits", RUNTIME)
        entails, _, contradicts = label_order(encoder.checkpoint, NLI_LABELS) or range(3)
        premises = [f"Comment: {row.quotation} Reply: {row.reply}" for row in self.held.rows]
        logits = [np.stack([encoder([(p, h) for p in premises]) for h in HYPOTHESES[c]], 1) for c in CODES]
        odds = [own[:, :, entails] - own[:, :, contradicts] for own in logits]
        return _best(self.marked([(own - less * own.mean(0)).argmax(1) for own in odds]) for less in (0, 1))

    def adapters(self) -> Any:
        trainer = self.fit(self.draw(1000), lora_rank=8)
        return self.tested(CodesModel.at(self.saved(trainer, "adapters")).open(RUNTIME))

    def training(self) -> Any:
        """Time the command on 1,000 labels, and evaluate its model."""
        shutil.rmtree(out := self.out / "training", ignore_errors=True)
        start = time.monotonic()
        summary = argray.train(
            "codes", train=self.draw(1000), codebook=WORKED_CODEBOOK, workers=1, threads=1, out=out
        )
        seconds = time.monotonic() - start
        figures = self.tested(CodesModel.at(summary["model"]).open(RUNTIME))
        return {"seconds": seconds, "timings": summary["timings"], **figures}

    def rules(self) -> Any:
        """Label 300 links by rule, train, score, and correct by 200 others. Then time five codes and one."""
        shutil.rmtree(out := self.out / "rules", ignore_errors=True)
        score = functools.partial(argray.score, self.given.forum, pairs="builtin-fast", threads=1)
        score(out=out / "scored")
        replies = pd.read_parquet(out / "scored/links").set_index("id")["reply"]
        truth = pd.DataFrame({name: replies.map(_rule(pattern)) for name, pattern in RULES.items()})

        def audited(scored: Path, codebook: Path, size: int, seed: int) -> tuple[Path, Any]:
            folder = out / f"audit-{codebook.stem}-{seed}"
            argray.audit(scored, codebook=codebook, sample=size, seed=seed, out=folder)
            sheet = pd.read_csv(folder / "sample.csv", dtype=str).set_index("id")
            sheet.assign(**truth[list(Codebook.read(codebook))]).to_csv(filled := folder.with_suffix(".csv"))
            return folder, argray.audit(scored, labels=filled, out=folder)["metrics"]

        found: dict[str, Any] = {"links": len(replies), "true shares": (truth == "yes").mean().to_dict()}
        for name, codes in (("one", ["number"]), ("five", list(RULES))):
            book = {
                code: {"question": f"Does it match {RULES[code]}?", "answers": ["yes", "no"]}
                for code in codes
            }
            (codebook := out / f"{name}.yaml").write_text(yaml.safe_dump(book))
            labels = audited(out / "scored", codebook, 300, 0)[0] / "labels.jsonl.gz"
            model = self.saved(self.fit(labels, codebook), f"rules/model-{name}")
            argray.load(model)  # the conversion to int8 is made once, and is not timed
            scored, start = shutil.copytree(out / "scored", out / name), time.process_time()
            score(codes=model, out=scored)
            found[f"CPU seconds with {name}"] = time.process_time() - start
        said = pd.read_parquet(scored / "codes").pivot(index="link_id", columns="code", values="answer")
        right = said.reindex_like(truth) == truth
        found["accuracy"] = (
            right.drop([row.id for row in read_rows(locate(labels)).values()]).mean().to_dict()
        )
        shares = [audited(scored, codebook, 200, seed)[1]["share_number_yes"] for seed in range(1, 6)]
        return found | {"corrected shares of number": shares}


def _rule(pattern: str) -> Callable[[str], str]:
    return lambda reply: "yes" if re.search(pattern, reply) else "no"


def _mean(runs: Sequence[dict[str, float]]) -> dict[str, Any]:
    return pd.DataFrame(runs).mean().to_dict() | {"each": [run["codes_f1"] for run in runs]}


def _best(runs: Any) -> Any:
    return max(runs, key=lambda run: run["codes_f1"])


def main() -> None:
    steps = ["curve", "vectors", "rules", "training", "nli", "adapters"]
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "held_out", "forum"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    run = Run(given)
    for step in given.steps:
        if not (file := given.out / f"{step}.json").exists():
            start, figures = time.process_time(), getattr(run, step)()
            file.write_text(json.dumps(figures | {"CPU seconds": time.process_time() - start}))
        print(step, json.loads(file.read_text(), parse_float=lambda text: round(float(text), 3)), flush=True)


if __name__ == "__main__":
    main()

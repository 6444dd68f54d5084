"""`argray demo`: each command once, on the bundled sample and with tiny models."""

from collections.abc import Callable
from functools import partial
from typing import Any

from argray.commands import evaluate, index, mine, robustness, score, train, tune
from argray.config import COMMANDS, DemoConfig
from argray.errors import UserError
from argray.files import SAMPLE
from argray.report.demo import Entry, is_own_page, write_index
from argray.runtime.cluster import cluster
from argray.runtime.out_folder import out_folder
from argray.runtime.progress import say

_CLAIMS = "index/report.html"
_PAGES = [
    Entry("Recurring claims", "What people keep claiming, and what is said against it.", _CLAIMS),
    Entry("Scored threads", "Each reply beside the sentence that it answers.", "score/report.html"),
    Entry("The pair model", "A tiny model against the built-in ranker.", "evaluate-pairs/report.html"),
    Entry("Validity and novelty", "A tiny model on its own dev rows.", "evaluate-valnov/report.html"),
    Entry("Robustness", "The pair model on noisy copies of its test rows.", "robustness/report.html"),
    Entry("A sweep", "Two trials of the pair model's settings.", "tune/report.html"),
]


def run(config: DemoConfig) -> dict[str, Any]:
    out, results = out_folder("demo", config), {}
    if (out / "index.html").exists() and not is_own_page(out / "index.html"):
        raise UserError(f"{out} already holds an index.html that is not argray's. Choose another --out.")

    def step(name: str, command: str, pipeline: Callable[[Any], Any], **settings: Any) -> None:
        say(f"\n== argray {command}")
        shared = {"workers": config.workers, "seed": config.seed, "out": str(out / name)}
        results[name] = pipeline(COMMANDS[command].parse(shared | settings))

    threads, pairs, valnov = SAMPLE / "threads.jsonl", str(out / "pairs/model"), str(out / "valnov/model")
    forum = [threads, SAMPLE / "debates.jsonl"]
    mined = {split: str(out / "mine" / f"{split}.jsonl.gz") for split in ("train", "dev", "test")}
    tiny = {"preset": "tiny", "workers": config.workers or 1}  # more would take longer to start than to train
    learnt = tiny | {"train": mined["train"], "dev": mined["dev"]}
    tested = {"model": pairs, "data": mined["test"]}
    measure, stress = partial(evaluate.run, sample=True), partial(robustness.run, sample=True)
    with cluster():
        step("mine", "mine", mine.run, inputs=threads, dev_share=0.2, test_share=0.2, seed=0)  # none empty
        step("pairs", "train pairs", train.run, **learnt)
        step("valnov", "train valnov", train.run, **tiny)
        step("evaluate-pairs", "evaluate", measure, **tested, against="builtin")
        step("evaluate-valnov", "evaluate", measure, model=valnov, data=SAMPLE / "valnov-dev.csv")
        step("robustness", "robustness", stress, **tested, noise=["least-similar@1", "keyboard"])
        step("tune", "tune pairs", tune.run, **tiny, trials=2)
        step("score", "score", score.run, inputs=forum, pairs=pairs, valnov=valnov)
        step("index", "index", index.run, scored=str(out / "score"))
    write_index(out, _PAGES)
    say("\nThe sample is model-written, so no figure here is a benchmark.")
    say(f"Every report is listed in {out / 'index.html'}\nFor the sample's claims, open {out / _CLAIMS}")
    return results

"""`argray demo`: each command once, on the bundled sample and with tiny models."""

from typing import Any

from argray.config import COMMANDS, DemoConfig
from argray.pipelines import evaluate, mine, score, train
from argray.pipelines.cluster import cluster
from argray.pipelines.folder import out_folder
from argray.pipelines.progress import say
from argray.report.index import Entry, write_index
from argray.storage import SAMPLE

_PAGES = [
    Entry("Scored threads", "Each reply beside the sentence that it answers.", "score/report.html"),
    Entry(
        "The pair model",
        "A tiny model against the built-in ranker, on mined rows.",
        "evaluate-pairs/report.html",
    ),
]


def run(config: DemoConfig) -> dict[str, Any]:
    out, results = out_folder("demo", config), {}
    threads, pairs = str(SAMPLE / "threads.jsonl"), str(out / "pairs" / "model")
    mined = {split: str(out / "mine" / f"{split}.jsonl.gz") for split in ("train", "dev", "test")}

    def step(name: str, command: str, **settings: Any) -> Any:
        say(f"\n== argray {command}")
        return COMMANDS[command].parse(
            {"workers": config.workers, "seed": config.seed, "out": str(out / name)} | settings
        )

    with cluster():
        results["mine"] = mine.run(step("mine", "mine", inputs=threads, dev_share=0.2, test_share=0.2))
        results["pairs"] = train.run(
            step("pairs", "train pairs", train=mined["train"], dev=mined["dev"], preset="tiny")
        )
        results["evaluate-pairs"] = evaluate.run(
            step("evaluate-pairs", "evaluate", model=pairs, data=mined["test"], against="builtin"),
            sample=True,
        )
        results["score"] = score.run(step("score", "score", inputs=threads, pairs=pairs))
    write_index(out, _PAGES)
    say(f"\nThe sample is model-written, so no figure here is a benchmark. Open {out / 'index.html'}")
    return results

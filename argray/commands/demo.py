"""`argray demo`: each command once, on the bundled sample and with tiny models."""

import shlex
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from upath import UPath

from argray.commands import evaluate, index, mine, robustness, score, train, tune
from argray.config import COMMANDS, DemoConfig
from argray.errors import UserError
from argray.files import SAMPLE
from argray.report.demo import Step, is_own_page, write_index
from argray.report.page import TOUR
from argray.runtime.cluster import cluster
from argray.runtime.out_folder import out_folder
from argray.runtime.progress import say
from argray.settings import Role, flag

_PIPELINES: dict[str, Callable[[Any], Any]] = {
    "mine": mine.run,
    "train": train.run,
    "evaluate": partial(evaluate.run, sample=True),
    "robustness": partial(robustness.run, sample=True),
    "tune": tune.run,
    "score": score.run,
    "index": index.run,
}


def _command_line(command: str, settings: Mapping[str, Any], out: UPath) -> str:
    """Return the shell command that repeats a step from the demo's folder. It names no local folder."""
    words = ["argray", command]
    for name, values in settings.items():
        for value in values if isinstance(values, list) else [values]:
            if not COMMANDS[command].has_role(name, Role.POSITIONAL):
                words.append(flag(name))
            if isinstance(value, Path) and value.parent == SAMPLE:
                words.append(f'"$SAMPLE/{value.name}"')
            else:
                words.append(shlex.quote(str(value).removeprefix(f"{out}/")))
    return " ".join(words)


def tour(config: DemoConfig, out: UPath) -> list[Step]:
    """Return the demo's steps in order."""
    steps, shared = list[Step](), config.model_dump(include={"workers", "seed"}, exclude_defaults=True)

    def step(name: str, title: str, about: str, command: str, **settings: Any) -> None:
        settings |= {key: value for key, value in shared.items() if key not in settings}
        settings["out"] = str(out / name)
        steps.append(Step(name, title, about, command, settings, _command_line(command, settings, out)))

    threads, pairs, valnov = SAMPLE / "threads.jsonl", str(out / "pairs/model"), str(out / "valnov/model")
    mined = {split: str(out / "mine" / f"{split}.jsonl.gz") for split in ("train", "dev", "test")}
    tiny = {"preset": "tiny", "workers": config.workers or 1}  # more would take longer to start than to train
    of_pairs = tiny | {"reads": "pairs"}  # the paper's cross-encoder, which the sample's five-way rows test
    tested = {"model": pairs, "data": mined["test"]}

    about = "A commenter who quotes a passage shows what they answer, so quotes are labels that cost nothing."
    shares = {"dev_share": 0.2, "test_share": 0.2, "seed": 0}  # no split is empty
    step("mine", "Turn quotes into labels", about, "mine", inputs=threads, **shares)
    about = "It learns from those labels to find what a reply answers where nothing is quoted."
    step(
        "pairs",
        "Train a pair model",
        about,
        "train pairs",
        train=mined["train"],
        dev=mined["dev"],
        **of_pairs,
    )
    about = "It learns from the sample's labelled premises and conclusions."
    step("valnov", "Train a model of validity and novelty", about, "train valnov", **tiny)
    about = "The model of step 2 meets threads that it has not seen, and is compared with the built-in one."
    step("evaluate-pairs", "Test the pair model", about, "evaluate", **tested, against="builtin")
    about, dev = (
        "The model of step 3 is measured on its own dev rows, which flatters it.",
        SAMPLE / "valnov-dev.csv",
    )
    step("evaluate-valnov", "Test validity and novelty", about, "evaluate", model=valnov, data=dev)
    about = "The pair model is tested again with typing errors, and with the least relevant context."
    step("robustness", "Add noise", about, "robustness", **tested, noise=["least-similar@1", "keyboard"])
    about = "Two trials train the pair model with different settings."
    step("tune", "Search for better settings", about, "tune pairs", **of_pairs, trials=2)
    about = "Each reply gets its links and their stances. On your own forum, this is the step to start with."
    forum = [threads, SAMPLE / "debates.jsonl"]
    step("score", "Score a forum", about, "score", inputs=forum, pairs=pairs, valnov=valnov)
    about = "Sentences that say the same thing are grouped, with what is said for and against them."
    step("index", "Find the claims that recur", about, "index", scored=str(out / "score"))
    return steps


def run(config: DemoConfig) -> dict[str, Any]:
    out, results = out_folder("demo", config), {}
    if (out / "index.html").exists() and not is_own_page(out / "index.html"):
        raise UserError(f"{out} already holds an index.html that is not argray's. Choose another --out.")

    steps = tour(config, out)
    with cluster():
        for step in steps:
            say(f"\n== argray {step.command}")
            pipeline, place = _PIPELINES[step.command.split()[0]], TOUR.set(f"../index.html#step-{step.name}")
            try:
                results[step.name] = pipeline(COMMANDS[step.command].parse(step.settings))
            finally:
                TOUR.reset(place)
            write_index(out, steps, results)
    say("\nThe sample is model-written, so no figure here is a benchmark.")
    say(f"Every step and report is listed in {out / 'index.html'}")
    say(f"For the sample's claims, open {out / 'index/report.html'}")
    return results

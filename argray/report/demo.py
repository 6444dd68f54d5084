"""The demo's index: what ran, in order, with each command and how it came out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from upath import UPath

from argray.report.elements.glossary import meanings, metric_title
from argray.report.elements.tables import Estimate, counted, percent
from argray.report.methods import sweep_outcome
from argray.report.page import write_page

Result = Mapping[str, Any]

_TRAINED_FOR = {"pairs": "p_at_1", "valnov": "valnov_f1"}


class Step(NamedTuple):
    name: str
    """Its folder, inside the demo's."""
    title: str
    about: str
    command: str
    settings: Mapping[str, Any]
    line: str
    """The same as a shell command."""


def is_own_page(path: UPath) -> bool:
    """Whether a file is an HTML page that argray wrote."""
    return path.is_file() and b'<p class="brand">argray ' in path.read_bytes()


def _points(difference: Estimate, more: str, less: str) -> str:
    return f"{percent(abs(difference.value))} points {less if difference.value < 0 else more}"


def _outcome(command: str, result: Result) -> str:
    """Say in a sentence how a step came out."""
    match command.split()[0]:
        case "mine":
            rows = [result["rows"][f"{split}.jsonl.gz"] for split in ("train", "dev", "test")]
            splits = "{:,} to train on, {:,} for dev and {:,} for test".format(*rows)
            return (
                f"{counted(result['kept'], 'message')} gave {counted(sum(rows), 'five-way row')}: {splits}."
            )
        case "train":
            metric = _TRAINED_FOR[result["task"]]
            examples = counted(result["examples"]["train"], "example")
            score = percent(result["dev"][metric])
            return f"After training on {examples}, {metric_title(metric)} on dev is {score}%."
        case "evaluate":
            metric, figure = next(iter(result["metrics"].items()))
            said = f"{metric_title(metric)} is {percent(figure['value'])}% on {counted(result['n'], 'row')}"
            if "against" not in result:
                return f"{said} (95% interval {percent(figure['low'])} to {percent(figure['high'])})."
            gain = Estimate.of(result["against"]["difference"][metric])
            chance = "could be" if gain.holds_zero else "is unlikely to be"
            return f"{said}, {_points(gain, 'above', 'below')} the built-in model, which {chance} chance."
        case "robustness":
            metric = next(iter(result["conditions"]["clean"]["metrics"]))
            noisy = {
                name: each["drop"][metric] for name, each in result["conditions"].items() if "drop" in each
            }
            worst = max(noisy, key=lambda name: noisy[name]["value"])
            drop = Estimate.of(noisy[worst])
            return (
                f"Under the worst of {counted(len(noisy), 'condition')}, {worst}, {metric_title(metric)} is "
                f"{_points(drop, 'lower', 'higher')}{', which could be chance' * drop.holds_zero}."
            )
        case "tune":
            return sweep_outcome(result)
        case "score":
            stances = "{agree:,} agree, {disagree:,} disagree and {neutral:,} are neutral".format(
                **result["stance"]
            )
            links = counted(sum(result["links"].values()), "link")
            return f"{counted(result['kept'], 'message')} gave {links}, of which {stances}."
    return f"{counted(result['sentences'], 'sentence')} gave {counted(result['claims'], 'recurring claim')}."


def write_index(out: UPath, steps: Sequence[Step], results: Mapping[str, Result]) -> None:
    """Write the demo's `index.html`. `results` has what each finished step returned, under its name."""
    entries = [
        step._asdict()
        | {
            "outcome": _outcome(step.command, results[step.name]) if step.name in results else None,
            "has_report": (out / step.name / "report.html").exists(),
        }
        for step in steps
    ]
    context = {"run": {"sample": True}, "steps": entries, "meanings": meanings(_TRAINED_FOR.values())}
    write_page(out / "index.html", "demo.html", context)

"""`argray audit`. It needs no Ray and no model."""

from contextlib import suppress
from itertools import combinations
from typing import Any

from upath import UPath

from argray.audit.agreement import agreement
from argray.audit.draw import Draw
from argray.audit.filled_sheet import read_labels
from argray.audit.labels import training_file
from argray.audit.measure import measure
from argray.audit.scored import ScoredLinks
from argray.audit.settings import DEFAULT_SAMPLE, AuditConfig
from argray.audit.sheet import sheet
from argray.errors import UserError
from argray.files import digest_value, locate_input, read_bytes, read_json, write_bytes, write_json
from argray.report.audit import forget_report, write_audit_report
from argray.report.elements.tables import counted
from argray.report.labelling import write_labelling_page
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import say
from argray.runtime.run_record import read_record

Json = dict[str, Any]

_DRAWN = ("sample.csv", "audit.html", "summary.json")
_MEASURED = ("metrics.json", "labels.jsonl.gz", "report.html", "tables", "plots")
_FEW_THREADS = 10
_MOST_WARNINGS = 20


def _earlier(out: UPath, name: str) -> Json:
    record = read_record(out)
    with suppress(FileNotFoundError):
        if record and record.command == "audit" and name in record.names:
            return read_json(out / name)
    return {}


def _as_drawn(config: AuditConfig, out: UPath) -> AuditConfig:
    """Labels belong to the draw in their folder, so its flags need not be given again."""
    drawn = _earlier(out, "summary.json").get("draw", {}) if config.labels else {}
    unsaid = {"seed", "balance"} - config.model_fields_set
    return config.model_copy(update={name: drawn[name] for name in unsaid & drawn.keys()})


def _write_sheet(folder: Folder, content: bytes) -> bool:
    """Write `sample.csv`, but never over a copy that someone has edited. Returns whether it was written."""
    path, note = folder.path / "sample.csv", folder.work / "sheets.json"
    own, new = read_json(note) if note.exists() else [], digest_value(content.hex())
    if path.exists() and digest_value(read_bytes(path).hex()) not in own:
        if own[-1:] == [new]:
            return False
        raise UserError(
            f"{path} has been edited, and is from another draw. Rename it to keep its labels for --labels, "
            "or choose another --out."
        )
    write_json(note, [*own, new])  # first, so that after a kill either sheet is known as ours
    write_bytes(path, content)
    return True


def _draw(config: AuditConfig, scored: ScoredLinks, draw: Draw, about: Json, folder: Folder) -> Json:
    rows = draw.order[: config.sample or DEFAULT_SAMPLE]
    chances, exchanges = draw.chances(rows), scored.exchanges(scored.links.index[rows])
    written = _write_sheet(folder, sheet(exchanges))
    write_labelling_page(folder.path, exchanges)
    summary = folder.save("summary.json", {"n": len(rows), "draw": about | {"probabilities": chances}})
    kept = "" if written else " Kept your sample.csv."
    say(f"Drew {len(rows):,} of {counted(len(scored.links), 'link')}.{kept}")
    folder.announce(*(name for name in _DRAWN if written or name != "sample.csv"))
    if not config.labels:
        say("Label them in audit.html or a spreadsheet, then run this command again with --labels FILE.")
    return summary


def _measure(config: AuditConfig, scored: ScoredLinks, draw: Draw) -> tuple[Json, bytes]:
    """The figures, and the labels as training data."""
    paths, warnings = list(map(locate_input, config.labels)), list[str]()
    if len(set(paths)) < len(paths):
        raise UserError("--labels names one file twice")
    groupings = {each: scored.groups(each, "--by") for each in config.by}
    people = [read_labels(path, scored, config.encoding, warnings.append) for path in paths]
    result = measure(scored.links, draw, people, groupings)
    result["agreement"] = [
        {"files": [config.labels[a], config.labels[b]], "on": found}
        for a, b in combinations(range(len(people)), 2)
        if (found := agreement(people[a], people[b], config.seed))
    ]
    labels = [label for each in people for label in each.values()]
    rows = scored.links.index.get_indexer(list({label.exchange.id for label in labels}))
    if passed := draw.passed_over(rows):
        warnings.insert(
            0,
            f"The labels pass over {counted(passed, 'link')} of the draw. The figures hold only if chance "
            "decided which were labelled: fill in rows that were skipped, give --seed and --balance as they "
            "were for the draw, or draw again if the corpus has grown.",
        )
    if result["groups"] < _FEW_THREADS:
        threads = counted(result["groups"], "thread")
        warnings.insert(0, f"The labels are from {threads}, and say little of others.")
    first = {label.exchange.id: label for label in reversed(labels) if label.scope}
    result["warnings"] = warnings[:_MOST_WARNINGS]
    return result, training_file(first[name] for name in sorted(first))


def _tell(result: Json) -> None:
    links, threads = counted(result["links"], "link is", "links are"), counted(result["groups"], "thread")
    say(f"{result['n']:,} of {links} labelled, in {threads}.")
    for name, figure in result["metrics"].items():
        raw = f"; the model alone says {result['model_shares'][name]:.3f}" if name.startswith("share") else ""
        say(f"{name} {figure['value']:.3f} (95%: {figure['low']:.3f} to {figure['high']:.3f}){raw}")
    for warning in result["warnings"]:
        say(f"Warning: {warning}")


def run(config: AuditConfig) -> Json:
    out, scored = out_folder("audit", config), ScoredLinks.at(config.scored)
    config, drawing = _as_drawn(config, out), bool(config.sample or not config.labels)
    strata = scored.groups(config.balance, "--balance") if config.balance else None
    draw = Draw.of(scored.links.index, config.seed, strata)
    balance = config.balance if len(draw.strata.categories) > 1 else None
    if config.balance and not balance:
        say(f"--balance {config.balance} finds only one group, so every link has the same chance.")
    about = {"links": len(scored.links), "seed": config.seed, "balance": balance}
    measured = _measure(config, scored, draw) if config.labels else None

    with open_folder("audit", config, {}, exports=_DRAWN * drawing + _MEASURED * bool(measured)) as folder:
        summary = _draw(config, scored, draw, about, folder) if drawing else {}
        if not measured:
            return summary
        figures, training = measured
        if earlier := _earlier(out, "metrics.json"):
            forget_report(out, earlier)
        write_bytes(out / "labels.jsonl.gz", training)
        made_from = {"draw": about, "sample": scored.summary["sample"], "scored": scored.summary}
        result = folder.save("metrics.json", figures | made_from)
        write_audit_report(out, result)
    _tell(result)
    folder.announce("metrics.json", "labels.jsonl.gz", "report.html")
    return result

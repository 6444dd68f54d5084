"""`argray audit`. It needs no Ray and no model."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

from upath import UPath

from argray.audit.agreement import agreement
from argray.audit.analysis import regression, study_of
from argray.audit.draw import Draw
from argray.audit.exchange import LinkToLabel
from argray.audit.filled_sheet import FilledSheet, is_sheet_of, read_labels
from argray.audit.labellers import one_for_each_person
from argray.audit.labels import training_file
from argray.audit.measure import measure, predictions
from argray.audit.sample_size import labels_needed
from argray.audit.scored import ScoredLinks
from argray.audit.scored_codes import scored_codes
from argray.audit.settings import DEFAULT_SAMPLE, AuditConfig
from argray.audit.sheet import sheet
from argray.audit.study import Study
from argray.audit.trained_on import TrainingOverlap, training_overlap
from argray.checksums import damage_error, damaged_files, json_if_intact
from argray.codebook import Codebook
from argray.corpus.store.export import export_names
from argray.errors import UserError
from argray.files import digest_value, locate_input, read_bytes, read_json, write_bytes, write_json
from argray.migrations.format_1.scored import bring_up_to_date
from argray.report.audit import forget_report, write_audit_report
from argray.report.deposit.writing import write_audit_deposit
from argray.report.elements.tables import counted
from argray.report.labelling import write_labelling_page
from argray.report.methods import whose_labels
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import say
from argray.runtime.run_record import exported_before, read_record

Json = dict[str, Any]

_DRAWN = ("sample.csv", "audit.html", "summary.json")
_MEASURED = ("metrics.json", "labels.jsonl.gz", "report.html", "tables", "plots")
_FEW_THREADS = 10
_MOST_WARNINGS = 20


def _earlier(out: UPath, name: str) -> Json:
    """Read a JSON file that an earlier audit left in the folder, or return an empty dict."""
    record = read_record(out)
    with suppress(FileNotFoundError):
        if record and record.command == "audit" and name in record.names:
            return read_json(out / name)
    return {}


def _stored_draw(config: AuditConfig, out: UPath) -> Json:
    """Return the summary of the draw that the labels belong to, if it is in their folder."""
    record, path = read_record(out), out / "summary.json"
    if not config.labels or not record or record.command != "audit" or path.name not in record.names:
        return {}
    if path.exists() and not damaged_files(out, [path.name]):
        return read_json(path)
    if config.sample:
        return {}
    remedy = "Run the command that drew the sample again, which keeps a filled sample.csv, and then this one."
    raise damage_error(path, remedy)


def _as_drawn(config: AuditConfig, drawn: Json) -> AuditConfig:
    """Fill in `--seed` and `--balance` from the folder's draw, unless the user gave them."""
    unsaid = {"seed", "balance"} - config.model_fields_set
    return config.model_copy(update={name: drawn[name] for name in unsaid & drawn.keys()})


def _codebook(config: AuditConfig, stored: Json) -> Codebook:
    """Return the codebook that the user names, or else that of the folder's draw, which may be empty."""
    if config.codebook:
        return Codebook.read(config.codebook, config.encoding)
    return Codebook.from_dict(stored.get("codebook", {}).get("codes", {}))


def _is_remnant(found: bytes, whole: bytes) -> bool:
    """Whether a file is the whole one cut short or with zeroed bytes, and so holds nobody's work."""
    return len(found) <= len(whole) and all(byte in (0, own) for byte, own in zip(found, whole, strict=False))


def _write_sheet(folder: Folder, exchanges: list[LinkToLabel], codebook: Codebook) -> bool:
    """Write `sample.csv`, but never over a copy that someone has edited. Returns whether it was written."""
    path, note, content = folder.path / "sample.csv", folder.work / "sheets.json", sheet(exchanges, codebook)
    own, new = read_json(note) if note.exists() else [], digest_value(content.hex())
    found = read_bytes(path) if path.exists() else b""
    if digest_value(found.hex()) not in own and not _is_remnant(found, content):
        if own[-1:] == [new] or is_sheet_of(path, exchanges, folder.config.encoding, codebook):
            return False
        raise UserError(
            f"{path} has been edited, and is from another draw. Rename it to keep its labels for --labels, "
            "or choose another --out."
        )
    write_json(note, [*own, new])  # first, so that after a kill either sheet is known as ours
    write_bytes(path, content)
    return True


def _draw(
    config: AuditConfig, scored: ScoredLinks, draw: Draw, about: Json, folder: Folder, codebook: Codebook
) -> Json:
    """Draw a sample of links, and write the sheet and the page on which it is labelled."""
    rows = draw.order[: config.sample or DEFAULT_SAMPLE]
    probabilities, exchanges = draw.probabilities(rows), scored.exchanges(scored.links.index[rows])
    written = _write_sheet(folder, exchanges, codebook)
    write_labelling_page(folder.path, exchanges, codebook)
    drawn = {"n": len(rows), "draw": about | {"probabilities": probabilities}} | codebook.record()
    summary = folder.save("summary.json", drawn | {"checks": {link.id: link.check for link in exchanges}})
    kept = "" if written else " Kept your sample.csv."
    say(f"Drew {len(rows):,} of {counted(len(scored.links), 'link')}.{kept}")
    folder.announce(*(name for name in _DRAWN if written or name != "sample.csv"))
    if not config.labels:
        say("Label them in audit.html or a spreadsheet, then run this command again with --labels FILE.")
    return summary


def _read_sheets(
    config: AuditConfig,
    whole: ScoredLinks,
    learned: TrainingOverlap,
    checks: Json,
    warnings: list[str],
    codebook: Codebook,
) -> tuple[list[FilledSheet], int]:
    """Return each labeller's labels, and the number of links whose labels are left out."""
    paths = list(map(locate_input, config.labels))
    if len(set(paths)) < len(paths):
        raise UserError("--labels names one file twice")
    sheets = [
        replace(read_labels(path, whole, config.encoding, warnings.append, checks, codebook), name=name)
        for path, name in zip(paths, config.labels, strict=True)
    ]
    spent = {link for filled in sheets for link in filled.labels} & set(whole.links.index[learned.links])
    people = [
        replace(person, labels=labels)
        for person in one_for_each_person(sheets, warnings.append)
        if (labels := {link: label for link, label in person.labels.items() if link not in spent})
    ]
    by_hand = [filled.name for filled in sheets if not filled.model]
    if not people or (by_hand and all(person.model for person in people)):
        raise UserError(
            f"{(by_hand or config.labels)[0]}: all {counted(len(spent), 'label')} are of links that the "
            f"model of {config.scored} was trained on, so they cannot show its errors. Draw a new sample "
            "from that folder: it leaves those links out."
        )
    return people, len(spent)


def _labeller(filled: FilledSheet) -> Json:
    """Say who filled a sheet. How a model was asked is known if its sheet still lies where `label` put it."""
    about: Json = {"file": filled.name, "model": filled.model}
    summary = json_if_intact(locate_input(filled.name).parent / "summary.json") if filled.model else {}
    llm = summary.get("provenance", {}).get("llm")
    return about | {"llm": llm} if llm and llm["model"] == filled.model else about


def _measure(
    config: AuditConfig,
    whole: ScoredLinks,
    scored: ScoredLinks,
    draw: Draw,
    learned: TrainingOverlap,
    checks: Json,
    codebook: Codebook,
) -> tuple[Json, bytes, Study]:
    """Return the audit's figures, its labels as a training file, and what the figures rest on."""
    groupings, warnings = {column: scored.groups(column, "--by") for column in config.by}, [*learned.warnings]
    sheets, spent = _read_sheets(config, whole, learned, checks, warnings, codebook)
    correcting = [filled for filled in sheets if not filled.model] or sheets
    people, coded = [filled.labels for filled in correcting], scored_codes(scored, codebook)
    result = measure(scored.links, draw, people, groupings, learned.threads, codebook, coded)
    study = study_of(scored.links, draw, people, predictions(scored.links, codebook, coded))
    result |= codebook.record() | {
        "unit": config.unit,
        "regressions": [
            regression(one, config.family, study, scored, warnings.append) for one in config.formula
        ],
        "labels_needed": labels_needed(study, result, groupings, config.width),
    }
    result["labellers"] = [_labeller(filled) | {"corrects": filled in correcting} for filled in sheets]
    result["left_out"] |= {"links": int(learned.links.sum()), "labels": spent}
    result["agreement"] = [
        {"files": [first.name, second.name], "on": found}
        for first, second in combinations(sheets, 2)
        if (found := agreement(first.labels, second.labels, config.seed))
    ]
    labels = [label for person in people for label in person.values()]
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
    result["warnings"] = warnings[:_MOST_WARNINGS]
    return result, training_file(labels, scored.links, codebook), study


def _tell(result: Json) -> None:
    """Print the audit's main figures."""
    links, threads = counted(result["links"], "link is", "links are"), counted(result["groups"], "thread")
    say(f"{result['n']:,} of {links} labelled, in {threads}.")
    if any(labeller["model"] for labeller in result["labellers"]):
        say(whose_labels(result))
    if rows := result["left_out"]["rows"]:
        say(f"Left out of the accuracy: {counted(rows, 'label')} in threads that a model was trained on.")
    if spent := result["left_out"]["labels"]:
        say(f"Left out of every figure: {counted(spent, 'label')} that may have trained a model.")
    for name, figure in result["metrics"].items():
        raw = (
            f"; the model alone says {result['model_shares'][name]:.3f}"
            if name in result["model_shares"]
            else ""
        )
        say(f"{name} {figure['value']:.3f} (95%: {figure['low']:.3f} to {figure['high']:.3f}){raw}")
    needed = {name: share["more"] for name, share in result["labels_needed"]["shares"].items()}
    more = (f"{name} {'more threads' if n is None else f'{n:,}'}" for name, n in needed.items() if n != 0)
    if listed := ", ".join(more):
        say(f"More labels for an interval {result['labels_needed']['width']:g} wide: {listed}.")
    for found in result["regressions"]:
        say(f"{found['formula']} ({found['family']})")
        for term, figures in found["terms"].items():
            fixed = figures["corrected"] and "{value:.3g} (95%: {low:.3g} to {high:.3g})".format(
                **figures["corrected"]
            )
            naive = figures["naive"] and f"; naive {figures['naive']['value']:.3g}"
            say(f"  {term} {fixed or 'has too few labels'}{naive or ''}")
    for warning in result["warnings"]:
        say(f"Warning: {warning}")


def _without_learned(whole: ScoredLinks, learned: TrainingOverlap) -> ScoredLinks:
    """Leave out the links that the model was trained on, and refuse if none is left."""
    if learned.links.all():
        raise UserError(
            f"{whole.path}: its model was trained on labels that may be of any of these links, so none is "
            "left to audit. Audit a corpus of other threads, or this one as scored by the built-in models."
        )
    if count := int(learned.links.sum()):
        say(f"Left out {counted(count, 'link')} whose labels may have trained a model.")
    return replace(whole, links=whole.links[~learned.links]) if count else whole


def run(config: AuditConfig) -> Json:
    bring_up_to_date(config.scored)
    out, whole = out_folder("audit", config), ScoredLinks.at(config.scored)
    stored, learned = _stored_draw(config, out), training_overlap(whole)
    config, drawing = _as_drawn(config, stored.get("draw", {})), bool(config.sample or not config.labels)
    scored, codebook = _without_learned(whole, learned), _codebook(config, stored)
    scored = scored.by_comment() if config.unit == "comment" else scored
    strata = scored.groups(config.balance, "--balance") if config.balance else None
    draw = Draw.of(scored.links.index, config.seed, strata)
    balance = config.balance if len(draw.strata.categories) > 1 else None
    if config.balance and not balance:
        say(f"--balance {config.balance} finds only one group, so every link has the same chance.")
    about = {"links": len(scored.links), "seed": config.seed, "balance": balance}
    measured = (
        _measure(config, whole, scored, draw, learned, stored.get("checks", {}), codebook)
        if config.labels
        else None
    )

    exports = export_names({*config.export, *exported_before(out, "messages")}, []) * bool(measured)
    names = [*_DRAWN * drawing, *_MEASURED * bool(measured), *exports]
    with open_folder("audit", config, {}, exports=names) as folder:
        summary = _draw(config, scored, draw, about, folder, codebook) if drawing else {}
        if not measured:
            return summary
        figures, training, study = measured
        if earlier := _earlier(out, "metrics.json"):
            forget_report(out, earlier)
        write_bytes(out / "labels.jsonl.gz", training)
        made_from = {"draw": about, "sample": scored.summary["sample"], "scored": scored.summary}
        result = folder.save("metrics.json", figures | made_from)
        write_audit_report(out, result)
        if exports:
            say(write_audit_deposit(out, result, scored, study))
    _tell(result)
    folder.announce("metrics.json", "labels.jsonl.gz", "report.html", *(f"{name}/" for name in exports))
    return result

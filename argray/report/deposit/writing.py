"""The files of a deposit. Each is built from a list of what may go in, never by taking things out."""

from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

import pandas as pd
import yaml
from upath import UPath

from argray.audit.scored import ScoredLinks
from argray.audit.study import Study
from argray.corpus.store.export import no_formula
from argray.files import remove, write_bytes, write_json, writing
from argray.report.deposit.anonymous import AnonymousTables
from argray.report.elements.paths import without_folders
from argray.report.methods import methods_paragraph

Json = dict[str, Any]

_TEMPLATES = files("argray.report") / "templates" / "deposit"
_ESTIMATORS = ("shares", "study", "formula", "regression")
"""The modules of `argray.audit` that the script runs. They import nothing else of argray."""
_SETTINGS = ("subreddit", "since", "until", "sample", "seed", "precision", "doubt", "balance", "unit")
_MADE_WITH = ("command", "argray", "platform", "libraries", "device", "precision", "thresholds")
_COUNTS = ("read", "kept", "dropped", "noted", "language", "hashes", "codebook", "draw", "left_out")
_LISTED_VALUES = 200


def _provenance(summary: Mapping[str, Any]) -> Json:
    """Describe a run without naming its files, since a file may be named after a thread."""
    made, config = summary.get("provenance", {}), summary.get("config", {})
    found = {name: made[name] for name in _MADE_WITH if name in made}
    found["date"], found["models"] = made.get("date", "")[:10], without_folders(made.get("models", {}))
    found["inputs"] = [{"size": file["size"], "hash": file["hash"]} for file in made.get("inputs", ())]
    found["settings"] = {name: config[name] for name in _SETTINGS if name in config}
    found |= {name: summary[name] for name in _COUNTS if name in summary}
    return found | ({"scored": _provenance(summary["scored"])} if "scored" in summary else {})


def _codebook(tables: Mapping[str, pd.DataFrame], own: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Describe every column. `own` has the meanings of those that only this study has."""
    meanings = yaml.safe_load((_TEMPLATES / "columns.yaml").read_text("utf-8"))
    for name, table in tables.items():
        known = {**own, **meanings["any"], **meanings[name]}
        for column, cells in table.items():
            is_number = pd.api.types.is_numeric_dtype(cells)
            values = [] if is_number else sorted(map(str, cells.dropna().unique()))[:_LISTED_VALUES]
            meaning = known.get(column, "A column of the forum's data or of the researcher's own.")
            about = {"table": name, "column": column, "type": "number" if is_number else "category"}
            yield about | {"meaning": meaning, "values": " | ".join(values)}


def _write_csv(path: UPath, table: pd.DataFrame) -> None:
    texts = (name for name in table if not pd.api.types.is_numeric_dtype(table[name]))
    safe = table.assign(**{name: table[name].astype("category").map(no_formula, "ignore") for name in texts})
    with writing(path) as file:
        safe.rename(columns=no_formula).to_csv(file, index=False, lineterminator="\n")


def _write(out: UPath, summary: Json, found: AnonymousTables, own: Mapping[str, str]) -> str:
    folder = out / "export" / "deposit"
    for name in {"codes", "arguments", "claims", "members", "answers"} - found.tables.keys():
        remove(folder / f"{name}.csv")
    for name, table in (found.tables | {"codebook": pd.DataFrame(_codebook(found.tables, own))}).items():
        _write_csv(folder / f"{name}.csv", table)
    write_json(folder / "provenance.json", _provenance(summary) | {"columns_left_out": found.withheld})
    write_bytes(folder / "methods.txt", methods_paragraph(summary).encode() + b"\n")
    for name in ("README.md", "tables.py"):
        write_bytes(folder / name, (_TEMPLATES / name).read_bytes())
    withheld = f"The deposit leaves out {', '.join(found.withheld)}, which may hold text, ids or times. "
    return withheld * bool(found.withheld) + "Read the deposit's codebook.csv before you share it."


def write_deposit(out: UPath, summary: Json) -> str:
    """Write a scored folder's `export/deposit/`, and return what the user should know of it."""
    return _write(out, summary, AnonymousTables.of(out, summary), {})


def write_audit_deposit(out: UPath, result: Json, scored: ScoredLinks, study: Study) -> str:
    """Write the same for an audit, with its labels and all that its shares and regressions need."""
    found, folder = AnonymousTables.of(scored.path, scored.summary), out / "export" / "deposit"
    usable = {*found.tables["messages"], *found.tables["comments"]} - {
        "id",
        "thread_id",
        "parent_id",
        "author",
    }
    by = [asked for asked in result["by"] if scored.split(asked)[0] in usable]
    fitted = [one for one in result["regressions"] if usable.issuperset(one["columns"])]
    numbers = found.link_numbers[scored.links.index].to_numpy(int)
    groups = {f"by {asked}": scored.groups(asked, "--by") for asked in by}
    audit = pd.concat([pd.DataFrame({"link_id": numbers}), study.links.drop(columns="thread")], axis=1)
    audit = audit.join(study.predicted.add_prefix("model ")).assign(**groups)
    labels = study.labels.add_prefix("label ")
    labels.insert(0, "link_id", numbers[labels.index])
    for name, table in {"audit": audit, "labels": labels}.items():
        found.tables[name] = table.sort_values("link_id", kind="stable")

    own = {name: f"The link's group by the reply's {name[3:]}." for name in groups}
    codes = result.get("codebook", {}).get("codes", {})
    for name, indicators in study.indicators.items():
        question = f" {codes[name]['question']}" if name in codes else ""
        own[f"model {name}"] = f"The model's answer for {name}.{question}"
        own[f"label {name}"] = f"One labeller's answer for {name}.{question}"
        own |= {
            f"p_{key}": f"The probability taken for {name} being {said}." for key, said in indicators.items()
        }
    formulas = [{key: one[key] for key in ("formula", "family", "columns")} for one in fitted]
    write_json(folder / "audit.json", {"indicators": study.indicators, "regressions": formulas})
    for name in _ESTIMATORS:
        source = (files("argray.audit") / f"{name}.py").read_text("utf-8")
        write_bytes(folder / f"{name}.py", source.replace("from argray.audit.", "from ").encode())
    lacking = [asked for asked in result["by"] if asked not in by]
    lacking += [one["formula"] for one in result["regressions"] if one not in fitted]
    note = f" Its script cannot give the tables for {', '.join(lacking)}, whose columns it lacks."
    return _write(out, result | {"regressions": fitted}, found, own) + note * bool(lacking)

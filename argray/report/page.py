"""One HTML file that needs nothing else, with its tables and plots as files beside it."""

import json
import re
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from upath import UPath

from argray.files import write_bytes
from argray.report.elements.paths import sentences_without_folders, without_folders
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Estimate, ReportTable, counted, percent, shown
from argray.report.methods import left_out_sentence, methods_paragraph
from argray.version import VERSION

TOUR = ContextVar("tour", default="")
"""The address of the demo's index while its steps run, so that each of their reports links back to it."""


def slug(name: str) -> str:
    """Turn a name into lower-case letters, digits and hyphens, for use in a file's name."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def script_json(value: Any) -> str:
    """Serialise a value as JSON that cannot close the script element that holds it."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, separators=(",", ":"))


def _brief(value: Any) -> str:
    """Return a setting's value as short text, since it may be a list of a million files."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 500 else text[:500] + "…"


def _for_sending(run: Mapping[str, Any]) -> dict[str, Any]:
    """Return a run's summary without the local folders that its settings and warnings name."""
    own = {name: run[name] for name in ("config", "provenance", "inputs", "out") if name in run}
    return {
        **run,
        **without_folders(own),
        "warnings": sentences_without_folders(run.get("warnings", []), own),
    }


def write_page(path: UPath, template: str, context: Mapping[str, Any], pdf: bool = False) -> None:
    """Render a template, and write each table and plot that it shows to `tables/` or `plots/`."""

    def export(item: ReportTable | Plot) -> str:
        if isinstance(item, Plot):
            write_bytes(path.parent / "plots" / f"{item.name}.svg", item.svg)
            if pdf:
                write_bytes(path.parent / "plots" / f"{item.name}.pdf", item.pdf())
        else:
            write_bytes(path.parent / "tables" / f"{item.name}.csv", item.csv())
            write_bytes(path.parent / "tables" / f"{item.name}.tex", item.latex())
        return ""

    environment = Environment(
        loader=PackageLoader("argray.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "percent": percent, "script_json": script_json, "brief": _brief}
    environment.filters["counted"] = counted
    environment.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    environment.globals |= {"export": export, "version": VERSION, "methods_paragraph": methods_paragraph}
    environment.globals["left_out_sentence"] = left_out_sentence
    environment.globals |= {"tour": TOUR.get(), "pdf": pdf}
    page = environment.get_template(template).render({**context, "run": _for_sending(context["run"])})
    write_bytes(path, page.encode(errors="replace"))

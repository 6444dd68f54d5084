"""A scored folder's links as graphs: GraphML, and the JSON of the Argument Interchange Format.

Each writer yields its file piece by piece, so that no text is held in memory.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from xml.sax.saxutils import escape, quoteattr

from upath import UPath

from argray.corpus.store.tables import Lookup, Row, file_rows, study_columns, table_files

Key = tuple[str, str]
"""A thread and a message."""

_STANCES = ("agree", "disagree", "neutral")
_MESSAGE = dict.fromkeys(["label", "thread_id", "kind", "author", "created", "text"], "string")
_STUDY = {"score": "long", "deltas": "long"}
"""The GraphML types of the numeric study columns. The others are text."""
_AUTHOR = {"label": "string", "messages": "int"}
_EDGE = {"weight": "double", "signed_weight": "double", "sign": "int"} | dict.fromkeys(_STANCES, "int")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SCHEMES = {"agree": ("RA", "Default Inference"), "disagree": ("CA", "Default Conflict")}


def _rows(scored: UPath, table: str, *columns: str) -> Iterator[Row]:
    for path in table_files(scored, table):
        yield from file_rows(path, ["thread_id", *columns])


def _links(scored: UPath, *columns: str) -> Iterator[Row]:
    """Yield a scored folder's links with their `codes`, without those that answer nothing."""
    codes, named = Lookup(table_files(scored, "codes")), ["id", "thread_id", "comment_id", "parent_id"]
    for path in table_files(scored, "links"):
        rows = list(file_rows(path, [*named, "scope", "stance", "confidence", *columns]))
        coded = codes.of({row["thread_id"] for row in rows}, "link_id") if rows else {}
        for row in rows:
            if row["scope"] != "none":
                yield row | {"codes": coded.get((row["thread_id"], row["id"]), [])}


def _count_name(code: Row) -> str:
    return f"code_{code['code']}_{code['answer']}"


def _edge_types(scored: UPath) -> Row:
    """Return the GraphML type of each of an edge's values, with a count for each answer that was given."""
    return _EDGE | dict.fromkeys(
        sorted(set(map(_count_name, _rows(scored, "codes", "code", "answer")))), "int"
    )


def _edges(scored: UPath, names: Mapping[Key, str], types: Row) -> Iterator[tuple[str, str, Row]]:
    """Sum the links into an edge for each two nodes. Layouts need positive weights, so `sign` is apart."""
    sums: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: dict.fromkeys(types, 0))
    for link in _links(scored):
        source, target = (names.get((link["thread_id"], link[end])) for end in ("comment_id", "parent_id"))
        if source and target:
            edge = sums[source, target]
            for count in (link["stance"], *map(_count_name, link["codes"])):
                edge[count] += 1
            edge["weight"] += link["confidence"]
            edge["signed_weight"] += link["confidence"] * {"agree": 1, "disagree": -1}.get(link["stance"], 0)
    for ends, edge in sums.items():
        sign = (edge["signed_weight"] > 0) - (edge["signed_weight"] < 0)
        yield *ends, {name: round(value, 6) for name, value in edge.items()} | {"sign": sign}


def _element(tag: str, attributes: Mapping[str, str], types: Iterable[str], values: Row) -> str:
    named = "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())
    data = (
        f"<data key={quoteattr(name)}>{escape(str(values[name]))}</data>"
        for name in types
        if values[name] is not None
    )
    return _NOT_XML.sub("\ufffd", f"<{tag}{named}>{''.join(data)}</{tag}>\n")


def _graphml(
    types: Row, nodes: Iterable[tuple[str, Row]], edge_types: Row, edges: Iterable[tuple[str, str, Row]]
) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for owner, declared in (("node", types), ("edge", edge_types)):
        for name, kind in declared.items():
            key = quoteattr(name)
            yield f'<key id={key} for="{owner}" attr.name={key} attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    yield from (_element("node", {"id": name}, types, values) for name, values in nodes)
    yield from (_element("edge", {"source": a, "target": b}, edge_types, values) for a, b, values in edges)
    yield "</graph>\n</graphml>\n"


def _message_graph(scored: UPath) -> Iterator[str]:
    """Yield the GraphML of the messages. A node's id includes its thread's if ids repeat in the forum."""
    names = {(row["thread_id"], row["id"]): row["id"] for row in _rows(scored, "messages", "id")}
    if len(set(names.values())) < len(names):
        names = {key: "/".join(key) for key in names}
    edge = _edge_types(scored)
    # A kept column may have a name that the graph needs.
    study = {f"source_{name}" if name in _MESSAGE | edge else name: name for name in study_columns(scored)}

    def node(row: Row) -> tuple[str, Row]:
        shown = {"label": row["text"][:60], "created": row["created"] and row["created"].isoformat()}
        return names[row["thread_id"], row["id"]], row | shown | {new: row[old] for new, old in study.items()}

    rows = _rows(scored, "messages", "id", "kind", "author", "created", "text", *study.values())
    types = _MESSAGE | {name: _STUDY.get(name, "string") for name in study}
    return _graphml(types, map(node, rows), edge, _edges(scored, names, edge))


def _author_graph(scored: UPath) -> Iterator[str]:
    rows = _rows(scored, "messages", "id", "author")
    names = {(row["thread_id"], row["id"]): row["author"] for row in rows if row["author"]}
    nodes = ((name, {"label": name, "messages": count}) for name, count in Counter(names.values()).items())
    edge = _edge_types(scored)
    return _graphml(_AUTHOR, nodes, edge, _edges(scored, names, edge))


def _listed(rows: Iterable[Row]) -> Iterator[str]:
    """Yield the rows as the comma-separated items of a JSON array."""
    return (f"{',' if place else ''}\n{json.dumps(row)}" for place, row in enumerate(rows))


def _aif(scored: UPath) -> Iterator[str]:
    """Yield the AIF JSON: a passage is an I node, and a link leads to it through an RA or a CA node."""
    numbers: dict[object, str] = {}
    edges: list[tuple[str, str]] = []
    study = study_columns(scored)
    rows = _rows(scored, "messages", "id", *study)
    about = {(row["thread_id"], row["id"]): tuple(row[name] for name in study) for row in rows}

    def nodes() -> Iterator[Row]:
        spans = (f"{side}_{end}" for side in ("reply", "parent") for end in ("start", "end"))
        for link in _links(scored, "reply", "quotation", *spans):
            if link["stance"] not in _SCHEMES:
                continue
            ends = []
            for side, message, text in (
                ("reply", "comment_id", "reply"),
                ("parent", "parent_id", "quotation"),
            ):
                place = {"thread_id": link["thread_id"], "message_id": link[message]}
                place |= {end: link[f"{side}_{end}"] for end in ("start", "end")}
                if (key := tuple(place.values())) not in numbers:
                    numbers[key] = str(len(numbers) + 1)
                    values = dict(zip(study, about[link["thread_id"], link[message]], strict=True))
                    passage = {"nodeID": numbers[key], "text": link[text], "type": "I"}
                    yield passage | place | {"message": values}
                ends.append(numbers[key])
            numbers[link["id"]] = number = str(len(numbers) + 1)
            kind, scheme = _SCHEMES[link["stance"]]
            codes = {"codes": link["codes"]} if link["codes"] else {}
            yield {"nodeID": number, "text": scheme, "type": kind, "confidence": link["confidence"]} | codes
            edges.extend([(ends[0], number), (number, ends[1])])

    yield '{"nodes": ['
    yield from _listed(nodes())
    yield '\n], "edges": ['
    yield from _listed(
        {"edgeID": str(place), "fromID": source, "toID": target, "formEdgeID": None}
        for place, (source, target) in enumerate(edges, 1)
    )
    yield '\n], "locutions": []}\n'


GRAPHS: dict[str, dict[str, Callable[[UPath], Iterator[str]]]] = {
    "graphml": {"messages.graphml": _message_graph, "authors.graphml": _author_graph},
    "aif": {"aif.json": _aif},
}
"""For each format, its files and their writers."""

import json

import networkx
import pyarrow as pa
import pytest

from argray.corpus.store.export import export, export_names
from argray.files import locate, read_table, write_table

ODD = 'a <b> & "c" ]]> \x0b 😀'


def link(comment, parent, start, stance, confidence, scope="sentence", thread="t"):
    return {
        **{
            "id": f"{thread}/{comment}@{start}",
            "thread_id": thread,
            "comment_id": comment,
            "parent_id": parent,
        },
        **{"reply_start": start, "reply_end": start + 4, "reply": f"{comment} {start}", "quotation": ODD},
        **{"parent_start": 0, "parent_end": 9, "scope": scope, "stance": stance, "confidence": confidence},
    }


@pytest.fixture
def scored(tmp_path):
    out = locate(tmp_path)
    messages = [
        {"id": name, "thread_id": "t", "kind": "comment", "author": author, "created": None, "text": ODD}
        for name, author in (("p", "x&y"), ("a", "z"), ("b", "z"), ("c", None))
    ]
    links = [
        *(link("a", "p", 0, "disagree", 0.9), link("a", "p", 6, "agree", 0.5, "message")),
        *(link("b", "p", 0, "disagree", 0.25), link("b", "p", 6, "agree", 0.8, "none")),
        link("c", "a", 0, "neutral", 1.0),
    ]
    write_table(out / "messages" / "0.parquet", pa.Table.from_pylist(messages))
    write_table(out / "links" / "0.parquet", pa.Table.from_pylist(links))
    return out


def test_networkx_reads_signed_edges_between_messages_and_between_authors(scored):
    assert export(scored, ["graphml"], []) == export_names(["graphml"], [])
    messages, authors = (
        networkx.read_graphml(scored / "export" / f"{n}.graphml") for n in ("messages", "authors")
    )
    assert messages.nodes["p"]["text"] == ODD.replace("\x0b", "\ufffd")
    assert sorted(messages.edges(data="sign")) == [("a", "p", -1), ("b", "p", -1), ("c", "a", 0)]
    sums = {"weight": 1.65, "signed_weight": -0.65, "sign": -1, "agree": 1, "disagree": 2, "neutral": 0}
    assert list(authors.edges(data=True)) == [("z", "x&y", sums)]
    assert dict(authors.nodes(data="messages")) == {"x&y": 1, "z": 2}


def test_messages_that_share_an_id_are_two_nodes(scored):
    again = {"id": "p", "thread_id": "u", "kind": "post", "author": None, "created": None, "text": "Again."}
    write_table(scored / "messages" / "1.parquet", pa.Table.from_pylist([again]))
    export(scored, ["graphml"], [])
    graph = networkx.read_graphml(scored / "export" / "messages.graphml")
    assert (len(graph), graph.nodes["u/p"]["text"], graph.in_degree("t/p")) == (5, "Again.", 2)


def test_aif_leads_from_each_reply_through_a_scheme_to_its_passage(scored):
    export(scored, ["aif"], [])
    aif = json.loads((scored / "export" / "aif.json").read_text())
    nodes = {node["nodeID"]: node for node in aif["nodes"]}
    graph = networkx.DiGraph([(edge["fromID"], edge["toID"]) for edge in aif["edges"]])
    found = [
        (node["type"], *(nodes[end]["text"] for end in (*graph.pred[name], *graph.succ[name])))
        for name, node in nodes.items()
        if node["type"] != "I"
    ]
    assert found == [("CA", "a 0", ODD), ("RA", "a 6", ODD), ("CA", "b 0", ODD)]
    assert len(nodes) == len(aif["nodes"]) == 7


def test_both_graphs_have_the_columns_of_a_study(scored):
    path, study = scored / "messages" / "0.parquet", {"community": "town", "score": -3, "deltas": 2}
    kept = {"label": "x", 'a "b"': "y", "flair": None}
    write_table(path, pa.Table.from_pylist([row | study | kept for row in read_table(path).to_pylist()]))
    export(scored, ["graphml", "aif"], [])
    node = networkx.read_graphml(scored / "export" / "messages.graphml").nodes["p"]
    assert node.items() >= (study | {"source_label": "x", 'a "b"': "y"}).items()
    assert node["label"].startswith("a <b>")
    assert json.loads((scored / "export" / "aif.json").read_text())["nodes"][0]["message"] == study | kept


def test_edges_count_each_answer_of_a_code_and_schemes_list_theirs(scored):
    given = {"a@0": "a <lot>", "a@6": "no", "b@0": "a <lot>", "b@6": "no", "c@0": "no"}
    said = {link: {"code": "heat", "answer": answer, "probability": 0.5} for link, answer in given.items()}
    rows = [code | {"link_id": f"t/{link}", "thread_id": "t"} for link, code in said.items()]
    write_table(scored / "codes" / "0.parquet", pa.Table.from_pylist(rows))
    export(scored, ["graphml", "aif"], [])
    for name, ends, counts in (("messages", ("b", "p"), (1, 0)), ("authors", ("z", "x&y"), (2, 1))):
        edge = networkx.read_graphml(scored / "export" / f"{name}.graphml").edges[ends]
        assert (edge["code_heat_a <lot>"], edge["code_heat_no"]) == counts
    nodes = json.loads((scored / "export" / "aif.json").read_text())["nodes"]
    assert [node["codes"] for node in nodes if node["type"] != "I"] == [
        [said[n]] for n in ("a@0", "a@6", "b@0")
    ]

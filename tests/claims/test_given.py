import shutil

import pandas as pd
import pytest

import argray
from argray.commands import score
from argray.files import SAMPLE

OWN = ["The death penalty deters murder.", "=The moon is made of cheese."]
DENIAL = "The death penalty does not deter murder."


def texts_by_claim(out, scored):
    sentences = pd.read_parquet(scored / "sentences").set_index("id").text
    members = pd.read_parquet(out / "members")
    return members.sentence_id.map(sentences).groupby(members.claim_id).agg(set)


def test_own_claims_get_members_denials_and_replies_and_stay_for_the_next_run(debates, tmp_path, monkeypatch):
    monkeypatch.setattr(score, "has_cluster", lambda: False)
    scored, own = shutil.copytree(debates, tmp_path / "scored"), tmp_path / "own.txt"
    scoring = {"inputs": SAMPLE / "debates.jsonl", "pairs": "builtin-fast", "out": scored}
    own.write_text("\n".join(OWN))
    argray.score(**scoring, claims=own)
    claims = pd.read_parquet((out := scored / "index") / "claims").set_index("id")
    assert list(claims.text[claims.given]) == OWN and list(claims.index[:3]) == ["g1", "g2", "c1"]
    said, denial = texts_by_claim(out, scored), claims.denial_id["g1"]
    assert {OWN[0], "Capital punishment deters murder."} <= said["g1"] and claims.disagree["g1"] > 0
    assert DENIAL in said[denial] and claims.denial_id[denial] == "g1"
    assert claims.loc["g2", ["sentences", "authors", "replies"]].tolist() == [0, 0, 0]
    assert pd.read_csv(out / "tables" / "claims.csv").Claim[1] == f"'{OWN[1]}"

    own.unlink()
    argray.score(**scoring, export="deposit")
    deposit = {name: pd.read_csv(scored / f"export/deposit/{name}.csv") for name in ("claims", "members")}
    assert list(deposit["claims"].id) == list(claims.index) and "text" not in deposit["claims"]
    authors = pd.read_csv(scored / "export/deposit/messages.csv").set_index("id").author
    people = deposit["members"].message_id.map(authors).groupby(deposit["members"].claim_id).nunique()
    assert people.to_dict() == claims.authors.drop("g2").to_dict()

    own.write_text(f"{OWN[0]}\n{DENIAL}")
    argray.index(scored, out=out, claims=own)
    assert list(pd.read_parquet(out / "claims").denial_id[:2]) == ["g2", "g1"]
    assert DENIAL in texts_by_claim(out, scored)["g2"]


def test_a_fault_in_the_file_stops_score_before_it_starts(tmp_path):
    with pytest.raises(argray.UserError, match=r"own\.txt"):
        argray.score(SAMPLE / "debates.jsonl", claims=tmp_path / "own.txt", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()

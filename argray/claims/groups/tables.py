"""The `claims`, `members` and `answers` tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from argray.claims.groups.answers import ANSWERS, confident, one_a_person
from argray.claims.groups.candidates import fitness, vectors_in
from argray.claims.groups.given import DENIED, GivenClaims
from argray.claims.reading.reader import ClaimReader

CLAIMS = pa.schema(
    {"id": pa.string(), "text": pa.string()}
    | dict.fromkeys(["sentences", "threads", "authors", "replies", "agree", "disagree"], pa.int64())
    | {"contested": pa.float64(), "denial_id": pa.string(), "given": pa.bool_()}
)
MEMBERS = pa.schema(
    dict.fromkeys(["claim_id", "sentence_id", "message_id", "thread_id"], pa.string())
    | dict.fromkeys(["similarity", "probability"], pa.float64())
    | {"created": pa.timestamp("us", "UTC"), "row": pa.int64()}
)
SCHEMAS = {"claims": CLAIMS, "members": MEMBERS, "answers": ANSWERS}
QUIET_REPLIES = 5
"""`contested` adds this many neutral replies to a claim's own, so that a single dispute counts little."""
_AT_ONCE = 50_000


def _ranked(members: pd.DataFrame) -> pd.DataFrame:
    """Count each key point's members, and put those of most people first."""
    counts = members.groupby("key").agg(
        authors=("person", "nunique"), threads=("thread_id", "nunique"), sentences=("row", "size")
    )
    return counts.sort_values(list(counts), ascending=False, kind="stable")


def key_points(members: pd.DataFrame) -> pd.DataFrame:
    """Return the members that are key points, numbered from the largest."""
    keys = members[members["key"] == members["sentence_id"]]
    return _ranked(members).index.to_frame(index=False).merge(keys, on="key")


def merged(keys: pd.DataFrame, relations: pd.DataFrame) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Map near-duplicate key points to a larger one, never through a third. List the denials too."""
    ranks, into = pd.Series(keys.index, keys["key"]), dict[str, str]()
    ranked = relations.sort_values(["one", "other"], key=lambda ids: ids.map(ranks))
    for one, other, _ in ranked[~ranked["is_denial"]].itertuples(index=False):
        if other not in into:
            into.setdefault(one, other)
    denials = ranked[ranked["is_denial"]].itertuples(index=False)
    return into, [(into.get(one, one), into.get(other, other)) for one, other, _ in denials]


def given_denials(given: GivenClaims, reader: ClaimReader) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the same for the user's claims. Where they gave both sides, to deny one is to make the other."""
    ids, found = given.ids, given.matches(given.texts, given.vectors, reader, own=True)["key"]
    into = {denial: ids[at] for at, denial in zip(found.index, found, strict=True)}
    return into, [(claim, into.get(DENIED + claim, DENIED + claim)) for claim in ids]


def _paired(denials: Iterable[tuple[str, str]], ids: pd.Series) -> dict[str, str]:
    """Give each claim one denial at most, and the largest claims theirs first."""
    ranks, pairs = {key: rank for rank, key in enumerate(ids.index)}, dict[str, str]()
    known = [pair for pair in denials if len(ranks.keys() & pair) == 2]
    for one, other in sorted(known, key=lambda pair: sorted(ranks[key] for key in pair)):
        if one not in pairs and other not in pairs:
            pairs |= {one: ids[other], other: ids[one]}
    return pairs


def named(
    members: pd.DataFrame, denials: Iterable[tuple[str, str]], given: GivenClaims
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the claims, the user's first and then those of most people, and their members."""
    counts = _ranked(members).drop(given.ids, errors="ignore")
    found = counts.index[(counts["authors"] > 1) | counts.index.str.startswith(DENIED)]
    claims = _ranked(members).reindex([*given.ids, *found], fill_value=0)
    claims["id"] = pd.array([*given.ids, *(f"c{rank + 1}" for rank in range(len(found)))], "str")
    members = members.assign(claim_id=members["key"].map(claims["id"])).dropna(subset="claim_id")
    # The denial of a user's claim has no key point, and is named by its best sentence.
    merit = (members["key"] == members["sentence_id"]) + fitness(members) * members["probability"]
    best = members.assign(merit=merit.round(4)).sort_values(["merit", "sentence_id"], ascending=[False, True])
    best = best.drop_duplicates("key").set_index("key").loc[found]
    claims["text"] = [*given.texts, *best["text"]]
    claims["denial_id"] = pd.Series(_paired(denials, claims["id"]), dtype="str")
    claims["given"] = claims.index.isin(given.ids)

    centres = np.concatenate([given.vectors, vectors_in(best)] if len(best) else [given.vectors])
    parts = (members[at : at + _AT_ONCE] for at in range(0, len(members), _AT_ONCE))
    cosines = [(vectors_in(part) * centres[claims.index.get_indexer(part["key"])]).sum(1) for part in parts]
    members["similarity"] = np.concatenate([np.empty(0), *cosines]).clip(max=1)
    return claims, members.drop(columns="vector").sort_values("sentence_id")


def answers_to(members: pd.DataFrame, replies: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return a reply for each claim and person who answers it, the strongest first."""
    targets = members.set_index("sentence_id")[["claim_id", "person"]].rename(columns={"person": "target"})
    found = pd.concat(
        confident(some[targets.index.get_indexer(pd.Index(some["sentence_id"])) >= 0]) for some in replies
    ).merge(targets.reset_index())
    return one_a_person(found[found["person"] != found["target"]], members)


def claim_tables(claims: pd.DataFrame, members: pd.DataFrame, answers: pd.DataFrame) -> dict[str, pa.Table]:
    """Count each claim's answers, and return the three tables."""
    sides = {"replies": answers} | {
        side: answers[answers["stance"] == side] for side in ("agree", "disagree")
    }
    claims = claims.set_index("id", drop=False)
    for name, some in sides.items():
        claims[name] = some["claim_id"].value_counts().reindex(claims.index, fill_value=0)
    claims["contested"] = claims["disagree"] / (claims["replies"] + QUIET_REPLIES)
    answers = answers.iloc[claims.index.get_indexer(pd.Index(answers["claim_id"])).argsort(kind="stable")]
    return {
        name: pa.Table.from_pandas(rows, schema, preserve_index=False).replace_schema_metadata()
        for (name, schema), rows in zip(SCHEMAS.items(), (claims, members, answers), strict=True)
    }

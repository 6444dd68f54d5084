"""The grouping's rules, with a reader whose answers are known."""

import numpy as np
import pandas as pd
import pytest

from argray.claims.groups import key_points, tables
from argray.claims.groups.answers import likes, reranked
from argray.claims.groups.candidates import statements, without_copies
from argray.claims.groups.given import read_claims
from argray.claims.groups.key_points import KeyPoints, Relation, breadth_of, widened
from argray.claims.index import nearest
from argray.claims.wording import is_statement
from argray.errors import UserError


class Reader:
    """A text is a number. Near ones are the same claim, and one's negative is its denial."""

    same = merge = denial = 0.5

    def __init__(self, reach):
        self.reach, self.read = reach, []

    def relations(self, pairs):
        self.read += pairs
        one, other = np.array(pairs, float).reshape(-1, 2).T
        same, denial = abs(one - other) <= self.reach, abs(one + other) <= self.reach
        return np.stack([same, denial, ~same & ~denial], 1).astype(float)


def points(numbers, reach, degrees=0.1):
    """A claim and its denial have the same vector."""
    angles = np.radians(degrees * np.abs(numbers))
    vectors = np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)
    return KeyPoints(list(map(str, numbers)), vectors, Reader(reach), nearest.among)


def match(found, fitness=1.0):
    return found.match(np.ones(len(found.texts)) * fitness, np.ones(len(found.texts)))[0]


def test_a_chain_of_paraphrases_is_no_claim_and_each_is_read_a_few_times_at_most():
    numbers = np.arange(100, 300)
    keys = match(found := points(numbers, reach=3))
    assert abs(numbers - numbers[keys]).max() <= 3
    assert (keys[keys] == keys).all() and len(set(keys)) < len(numbers) / 2
    assert len(set(found.reader.read)) == len(found.reader.read)
    assert pd.Series([one for one, _ in found.reader.read]).value_counts().max() <= key_points.ROUNDS


def test_a_claim_its_denial_and_its_topic_stay_apart():
    keys = match(points([100, 101, 102, -100, -101, 130, 160], reach=3)).tolist()
    assert [keys.index(key) for key in keys] == [0, 0, 0, 3, 3, 5, 6]


def test_nothing_is_read_without_a_near_neighbour_or_a_fit_key_point():
    for found, fitness in ((points([10, 100, 190], 500, degrees=1), 1), (points([10, 11, 12], 500), 0)):
        assert match(found, fitness).tolist() == [0, 1, 2] and not found.reader.read


def test_a_corpus_is_broad_only_if_its_distant_neighbours_match():
    same = np.full(500, 0.3)
    assert breadth_of(same, np.full(500, 0.65)) > 2
    assert breadth_of(same, np.full(500, 0.9)) == breadth_of(same / 5, np.full(500, 0.65)) == 0
    assert breadth_of(same[:2], np.full(2, 0.65)) < 0.5


def test_breadth_lets_a_doubtful_match_count_but_never_a_likelier_denial():
    relations = np.array([[0.3, 0.0, 0.7], [0.3, 0.4, 0.3]])
    assert widened(relations, 0) == pytest.approx(0.3)
    assert (widened(relations, 2.5) > 0.5).tolist() == [True, False]


def test_key_points_merge_into_a_larger_one_and_never_through_a_third():
    found = points([100, 103, 106, -100], reach=3)
    assert list(found.relations(np.zeros(4, bool), 0)) == [Relation(1, 0, False), Relation(3, 0, True)]
    assert not list(found.relations(np.ones(4, bool), 0))
    from_cells = [("c", "b", False), ("b", "a", False), ("d", "b", True)]
    relations = pd.DataFrame(from_cells, columns=Relation._fields)
    assert tables.merged(pd.DataFrame({"key": list("abcd")}), relations) == ({"b": "a"}, [("d", "a")])


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "God exists.": True,
        "死刑不能阻止犯罪。": True,
        '"Free" trade is not "fair".': True,
        "Context": False,
        "NTA.": False,
        "Does it deter murder?": False,
        "My three main reasons:": False,
        "“The death penalty deters murder.”": False,
        "See https://example.org/it-deters-murder": False,
    }.items(),
)
def test_the_form_of_a_statement(text, expected):
    assert is_statement(text) == expected


def test_quoted_and_pasted_sentences_are_left_out_and_the_first_stays():
    long, short = "A tax on land cannot be passed on to the tenants who live there.", "Land is scarce."
    notice = "Personal attacks on other users always lead to a permanent ban."
    said = {"a/1": [long], "a/2": [long], "b/1": [long, notice], "c/1": [long, notice], "d/1": [long]}
    said |= {"e/1": [short], "e/2": [short]}
    rows = [
        (f"{name}:{start}", *name.split("/"), start, text, None, None)
        for name, texts in said.items()
        for start, text in enumerate(texts)
    ]
    columns = ["sentence_id", "thread_id", "message_id", "start", "text", "author", "created"]
    kept = without_copies(statements(pd.DataFrame(rows[::-1], columns=columns)))
    assert list(kept.sentence_id) == ["a/1:0", "b/1:0", "b/1:1", "d/1:0", "e/1:0", "e/2:0"]
    assert kept.person.nunique() == 5


def test_a_counter_is_a_confident_direct_reply_by_someone_who_does_not_make_the_claim():
    members = pd.DataFrame({"sentence_id": ["s", "t"], "claim_id": "c1", "person": ["ann", "bob"]})
    usual = {"sentence_id": "s", "thread_id": "x", "reply": "", "stance": "disagree", "is_direct": True}
    usual |= {"confidence": 0.9, "probability": 0.9, "strength": 0.5}
    replies = {
        "quarrel": {"author": "cy"},
        "strongest of the quarrel": {"author": "cy", "strength": 0.8, "sentence_id": "t"},
        "aside in the quarrel": {"author": "cy", "strength": 0.9, "stance": "agree"},
        "no author": {},
        "no author either": {"strength": 0.4},
        "unsure of the stance": {"probability": 0.4, "strength": 0.1},
        "unsure of the link": {"confidence": 0.3},
        "to another point of the message": {"is_direct": False},
        "to another sentence": {"sentence_id": "u"},
        "makes the claim": {"author": "bob"},
        "agrees with herself": {"author": "ann", "stance": "agree"},
    }
    rows = pd.DataFrame([usual | {"comment_id": name} | more for name, more in replies.items()])
    found = tables.answers_to(members, [rows[:4], rows[4:]])
    assert found[["comment_id", "stance"]].values.tolist() == [
        ["strongest of the quarrel", "disagree"],
        ["no author", "disagree"],
        ["no author either", "disagree"],
        ["unsure of the stance", "neutral"],
    ]


def test_a_counter_that_argues_comes_before_a_surer_one_that_does_not():
    answers = pd.DataFrame({"stance": ["disagree", "disagree", "agree"], "strength": [0.9, 0.8, 0.5]})
    found = reranked(answers, np.array([[0.1, 0.9, 0], [1, 0, 0]]))
    assert found.strength.to_dict() == pytest.approx({1: 0.8, 2: 0.5, 0: 0.09})
    assert list(found.index) == [1, 2, 0]


def test_like_counters_follow_the_first():
    assert likes(list("01021"), lambda texts: np.eye(3)[list(map(int, texts))]) == [0, 1, 0, 3, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_of_claims_is_read_as_editors_save_it(tmp_path, encoding, ending):
    lines = ["Cafés pay tax. ", "", "Rents\xa0rise.", "Cafés pay tax."]
    (path := tmp_path / "claims.txt").write_bytes(ending.join(lines).encode(encoding))
    assert read_claims(str(path), "cp1252") == ["Cafés pay tax.", "Rents rise."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "claims.txt: No such file"),
        (b" \n", "holds no claim"),
        (b"Rents rise.\nCaf\xe9s pay.", "line 2: not UTF-8"),
        (b"R\0e\0", "line 1: not UTF-8 text"),
        (b"Rents rise.\n---", "line 2: a claim is one sentence"),
        (b"rent " * 200, "line 1: a claim is one sentence"),
    ],
)
def test_a_fault_in_a_file_of_claims_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "claims.txt").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_claims(str(tmp_path / "claims.txt"), "utf-8")

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from argray.corpus.ancestry import find_threads, in_cycles
from argray.corpus.messages import Message
from argray.corpus.store.threads import UNIT_CHARACTERS, UNIT_MESSAGES, threads_of


def message(name, parent, text="Words."):
    return Message(str(name), "0", None if parent is None else str(parent), "comment", None, None, "", text)


def threads_found(links, known=()):
    def table(pairs, second):
        schema = pa.schema({"id": pa.string(), second: pa.string()})
        return pa.Table.from_pylist([dict(zip(schema.names, pair, strict=True)) for pair in pairs], schema)

    found = find_threads(table(links, "parent_id"), table(known, "thread_id"))
    return dict(zip(*found.to_pydict().values(), strict=True))


def ancestors(name, parents):
    found = []
    while (name := parents.get(name)) is not None and name not in found:
        found.append(name)
    return found


@given(st.dictionaries(st.sampled_from("abcdefgh"), st.none() | st.sampled_from("abcdefghi"), min_size=1))
def test_cycles_and_threads_against_climbing_from_each_message(parents):
    cyclic = {name for name in parents if name in ancestors(name, parents)}
    assert in_cycles(parents) == cyclic
    for name, thread in threads_found(parents.items()).items():
        above = [name, *ancestors(name, parents)]
        assert thread == min(cyclic.intersection(above), default=above[-1])


def test_known_threads_absent_parents_and_copies_that_disagree():
    links = [("a", "x"), ("b", "NULL"), ("c", "gone"), ("d", None), ("d", "a"), ("e", "d"), ("f", "0")]
    expected = {"a": "t", "b": "b", "c": "gone", "d": "t", "e": "t", "f": "zero"}
    for each in (links, links[::-1]):
        assert threads_found(each, [("x", "t"), ("d", "other"), ("0", "zero")]) == expected


def test_a_chain_ten_thousand_deep():
    parents = {f"m{n}": f"m{n - 1}" if n else None for n in reversed(range(10_001))}
    assert set(threads_found(parents.items()).values()) == {"m0"}
    units = threads_of(message(*link) for link in parents.items())
    assert sum(len(unit.replies) for unit in units) == 10_000


def test_a_hundred_thousand_comments_come_in_bounded_units():
    messages = [message(0, None), *(message(n, 0 if n % 2 else n // 7) for n in range(1, 100_001))]
    units = list(threads_of(messages))
    assert max(len(unit.messages) for unit in units) <= UNIT_MESSAGES + 1
    assert sum(len(unit.messages) for unit in units) < 1.01 * len(messages)  # few are held twice
    assert sorted(int(reply.id) for unit in units for _, reply in unit.replies) == list(range(1, 100_001))
    assert sorted(int(each.id) for unit in units for each in unit.new) == list(range(100_001))


def test_long_comments_make_smaller_units():
    units = list(threads_of([message(0, None), *(message(n, 0, "x" * 100_000) for n in range(1, 21))]))
    assert [sum(len(reply.text) for _, reply in unit.replies) for unit in units] == [UNIT_CHARACTERS] * 4

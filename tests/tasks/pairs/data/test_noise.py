import pytest
from upath import UPath

from argray.errors import UserError
from argray.evaluation.noise_settings import NOISES, Condition
from argray.tasks.pairs.data.noise import FiveWayNoiser, LinksNoiser, training_rows
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import Candidate, FiveWay, Link

QUOTED, REPLY = "Shops gain trade when streets close.", "Mine lost half of its trade, sadly."
PARENT, COMMENT = (
    f"Cars should go. {QUOTED} Air clears too.",
    f"I run a bakery.\n\n{REPLY}\n\nAsk around first.",
)


def five_way(id):
    candidates = (Candidate(reply=REPLY, context=COMMENT), Candidate(reply="No."), Candidate(reply=""))
    return FiveWay(
        id=id, thread="t", quotation=QUOTED, quotation_context=PARENT, candidates=candidates, answer=0
    )


def link(id):
    spans = {"reply_span": (17, 17 + len(REPLY)), "quoted_span": (16, 16 + len(QUOTED))}
    return Link(id=id, thread="t", parent=PARENT, comment=COMMENT, **spans)


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize(("noiser", "make"), [(FiveWayNoiser(), five_way), (LinksNoiser(), link)])
def test_a_set_reads_back_and_does_not_depend_on_its_other_rows(tmp_path, kind, noiser, make):
    rows = [make(id) for id in range(8)]
    noisy, _ = noiser.test_set(rows, Condition(kind, 0.6), seed=0)
    (tmp_path / "set.jsonl").write_bytes(noiser.file(noisy))
    assert read_rows(UPath(tmp_path / "set.jsonl")) == noisy
    assert (noisy != rows) == (kind not in noiser.skipped)
    assert noiser.test_set(rows[::-2], Condition(kind, 0.6), seed=0)[0] == noisy[::-2]


@pytest.mark.parametrize("kind", ["swap", "crop", "delete", "keyboard"])
def test_a_noisy_argument_stands_in_its_noisy_context(kind):
    (row,), changed = FiveWayNoiser().test_set([five_way("a")], Condition(kind, 0.5), seed=0)
    assert row.quotation != QUOTED and row.quotation in row.quotation_context
    assert row.candidates[0].context.split("\n\n")[1] == row.candidates[0].reply != REPLY
    assert [each.reply for each in row.candidates[1:]] == ["No.", ""]
    assert 0.2 < changed < 0.7


def test_a_link_keeps_its_parent_and_its_span_moves():
    (row,), changed = LinksNoiser().test_set([link("a")], Condition("lowercase", 1), seed=0)
    assert (row.reply, row.parent, row.quotation) == ("mine lost half of its trade sadly", PARENT, QUOTED)
    assert changed == 7 / 14


def test_a_block_selection_is_a_field_and_changes_no_word():
    (row,), changed = FiveWayNoiser().test_set([five_way("a")], Condition("least-similar", 1), seed=0)
    assert (row, changed) == (five_way("a").model_copy(update={"selection": "least"}), 0)


def test_half_of_the_training_rows_take_noise():
    rows = [make(id) for id in range(200) for make in (link, five_way)]
    noisy = training_rows(rows, ["no-context@1"], seed=0)
    assert 160 < sum(old != new for old, new in zip(rows, noisy, strict=True)) < 240
    assert training_rows(rows, [], seed=0) == rows
    with pytest.raises(UserError, match="--selection least"):
        training_rows([five_way("a")], ["least-similar"], seed=0)


def test_a_quotation_shares_no_chatter_with_a_reply():
    rows, _ = FiveWayNoiser().test_set([five_way(id) for id in range(50)], Condition("off-topic", 1), seed=0)
    for row in rows:
        chatter = row.quotation_context.replace(PARENT, "").strip()
        assert chatter and chatter[:30] not in row.candidates[0].context


def test_an_example_is_a_text_that_the_noise_changed():
    noiser, rows = LinksNoiser(), [link("a"), link("b")]
    noisy, _ = noiser.test_set(rows, Condition("lowercase", 1), seed=0)
    assert noiser.example(rows, [rows[0], noisy[1]]) == (rows[1].comment, noisy[1].comment)
    assert noiser.example(rows, rows) is None

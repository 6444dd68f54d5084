from collections import Counter
from dataclasses import replace

import pytest

from argray.corpus.messages import Message
from argray.corpus.text.markups import own_words
from argray.tasks.pairs.data.mining import five_way_rows, mine_links, split_of

POINTS = [
    f"The point about {topic} is plainly true." for topic in ("rent", "tax", "trains", "cats", "rain", "tea")
]


def message(name, markdown):
    return Message(name, "t", None, "comment", None, None, "", *own_words(markdown, "markdown"))


def links_of(*comments, skipped=None):
    parent = message("p", " ".join(POINTS))
    pairs = [(parent, message(f"c{number}", text)) for number, text in enumerate(comments)]
    return list(mine_links(pairs, Counter() if skipped is None else skipped))


def test_the_paragraph_after_a_quote_answers_it_and_the_quote_is_gone():
    (link,) = links_of(f"Hello.\n\n> {POINTS[1]}\n\nNobody believes that. Really.")
    assert (link.quotation, link.reply) == (POINTS[1], "Nobody believes that.")
    assert link.comment == "Hello.\n\nNobody believes that. Really."


def test_unfair_labels_are_counted_and_left_out():
    skipped = Counter()
    unfair = ["> Something from a newspaper\n\nThat is a lie, of course.", f"> {POINTS[0]}\n\nNo."]
    unfair.append(f"> {POINTS[0]}\n\nYou wrote '{POINTS[0].upper()}' and I laughed.")
    assert links_of(*unfair, skipped=skipped) == []
    assert list(skipped.values()) == [1, 1, 1]


def test_pasted_and_run_on_words_are_a_quote_and_never_a_reply():
    answer = "Nobody believes that."
    run_on, pasted = links_of(f"> {POINTS[1]}\n\n{POINTS[2]}\n\n{answer}", f"{POINTS[3]}\n\n{answer}")
    assert (run_on.quotation, run_on.comment) == (f"{POINTS[1]} {POINTS[2]}", answer)
    assert (pasted.quotation, pasted.comment) == (POINTS[3], answer)
    assert links_of(f"> {POINTS[1]}\n\n{POINTS[2]}") == []


def test_a_quote_of_an_earlier_message_makes_that_the_parent():
    comment = message("c", f"> {POINTS[1]}\n\nNobody believes that.")
    comment = replace(comment, quotes=(comment.quotes[0]._replace(of="e"),))
    (link,) = mine_links([(message("p", "Hello."), comment, message("e", POINTS[1]))], Counter())
    assert link.parent == link.quotation == POINTS[1]


def test_a_wrong_reply_neither_holds_nor_answers_the_quotation():
    comments = [f"> {point}\n\nThis is my answer number {n}." for n, point in enumerate(POINTS)]
    comments[1] += f"\n\nAlso you said: {POINTS[0]}"
    links = links_of(*comments, f"> {POINTS[0]}\n\nA second answer to the first.")
    rows = [row for seed in range(8) for row in five_way_rows(links, seed) if row.id.startswith("c0")]
    assert len(rows) == 8
    for row in rows:
        assert row.candidates[row.answer].reply == "This is my answer number 0."
        assert sorted(each.reply[-2] for each in row.candidates) == list("02345")
    assert len({row.answer for row in rows}) > 1


def test_rows_do_not_depend_on_the_order_of_links():
    links = links_of(*(f"> {point}\n\nThis is my answer number {n}." for n, point in enumerate(POINTS)))
    assert list(five_way_rows(links, 0)) == list(five_way_rows(links[::-1], 0)) != []


def test_threads_are_split_by_their_shares_and_the_seed():
    def splits(*settings):
        return [split_of(str(thread), *settings) for thread in range(4000)]

    shares = {split: count / 4000 for split, count in Counter(splits(0.2, 0.4, 0)).items()}
    assert shares == pytest.approx({"train": 0.4, "dev": 0.2, "test": 0.4}, abs=0.02)
    assert splits(0, 0.4, 0) == [split.replace("dev", "train") for split in splits(0.2, 0.4, 0)]
    assert splits(0, 0.4, 0) != splits(0, 0.4, 1)
    assert set(splits(0, 0, 0)) == {"train"}


def test_wrong_replies_can_be_kept_to_other_comments(sample_rows):
    def sharing(other_comments):
        links = [link.model_copy(update={"thread": "one"}) for link in sample_rows[0]]
        rows = list(five_way_rows(links, 0, other_comments))
        assert len(rows) == len(links)
        contexts = ([candidate.context for candidate in row.candidates] for row in rows)
        return sum(own.count(own[row.answer]) > 1 for row, own in zip(rows, contexts, strict=True))

    assert sharing(False) > sharing(True) == 0
